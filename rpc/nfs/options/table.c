// SPDX-License-Identifier: BSD-3-Clause
#include "rpc/nfs/options/table.h"

#include <errno.h>
#include <fnmatch.h>
#include <strings.h>
#include <urcu/compiler.h>

#include "rpc/nfs/core/ops.h"

#define KIB 1024U
#define MIB (KIB * KIB)
#define NAME_CACHE (128 * MIB)
#define MAX_TIMEO 6000 /* nfs(5): 600 seconds */
#define MAX_WORKERS 256
#define MAX_CONNECT 128 /* as the kernel takes it */
#define MAX_INLINE (256 * KIB) /* RFC 8797 4.2 */

/* nfs(5) */
static uint32_t round_io_size(uint32_t size)
{
	if (size && size < KIB)
		return 4 * KIB;
	return size > NFS_MAX_IO ? NFS_MAX_IO : size - size % KIB;
}

static uint32_t round_inline(uint32_t size)
{
	return size - size % KIB;
}

static uint32_t round_timeo(uint32_t tenths)
{
	return tenths > MAX_TIMEO ? MAX_TIMEO : tenths;
}

#define KEYWORD(...) .kind = OPTION_KEYWORD, .words = { __VA_ARGS__ }
#define WORD(key, ...)                                                         \
	.kind = OPTION_WORD, .name = key, .words = { __VA_ARGS__ }
#define RANGE(key, low, high) .name = (key), .min = (low), .max = (high)
#define NUMBER(key, low, high) .kind = OPTION_NUMBER, RANGE(key, low, high)
#define BYTES(key, low, high) .kind = OPTION_BYTES, RANGE(key, low, high)
#define TEXT(key) .kind = OPTION_TEXT, .name = key
#define MOUNT_ONLY_BUT(value) .mount_only = true, .unmounted = (value)
#define CACHES_ONLY_BUT(value) MOUNT_ONLY_BUT(value), .of_caches = true
#define CACHE_TIME(key, seconds)                                               \
	NUMBER(key, 0, UINT32_MAX), .preset = (seconds), CACHES_ONLY_BUT(0)

/* Words that stand for an enum of <rpcrdma.h> are in its order. */
const struct option_spec option_specs[NR_OPTIONS] = {
	[OPT_RO] = { KEYWORD("rw", "ro"), MOUNT_ONLY_BUT(0) },
	[OPT_SYNC] = { KEYWORD("async", "sync"), MOUNT_ONLY_BUT(0) },
	[OPT_DIRSYNC] = { KEYWORD(NULL, "dirsync") },
	[OPT_NOSUID] = { KEYWORD("suid", "nosuid") },
	[OPT_NODEV] = { KEYWORD("dev", "nodev") },
	[OPT_NOEXEC] = { KEYWORD("exec", "noexec") },
	[OPT_NOATIME] = { KEYWORD("atime", "noatime") },
	[OPT_VERS] = { WORD("vers", NULL, "3", "4", "4.1", "4.2") },
	[OPT_RSIZE] = { BYTES("rsize", 0, UINT32_MAX), .round = round_io_size },
	[OPT_WSIZE] = { BYTES("wsize", 0, UINT32_MAX), .round = round_io_size },
	[OPT_ACREGMIN] = { CACHE_TIME("acregmin", 3) },
	[OPT_ACREGMAX] = { CACHE_TIME("acregmax", 60) },
	[OPT_ACDIRMIN] = { CACHE_TIME("acdirmin", 30) },
	[OPT_ACDIRMAX] = { CACHE_TIME("acdirmax", 60) },
	[OPT_RECOVERY] = { KEYWORD("hard", "soft", "softerr"),
			   .always_shown = true },
	[OPT_NOCTO] = { KEYWORD("cto", "nocto"), CACHES_ONLY_BUT(0) },
	[OPT_NOAC] = { KEYWORD("ac", "noac"), CACHES_ONLY_BUT(1) },
	[OPT_WRITEBACK] = { KEYWORD("nowriteback", "writeback"),
			    MOUNT_ONLY_BUT(0) },
	[OPT_READAHEAD] = { BYTES("readahead", 0, 32 * MIB), .preset = 4 * MIB,
			    MOUNT_ONLY_BUT(0) },
	[OPT_UNCOMMITTED] = { BYTES("uncommitted", 4 * MIB, UINT32_MAX),
			      .preset = NFS_BUDGET_BYTES },
	[OPT_NOLOCK] = { KEYWORD("lock", "nolock") },
	[OPT_NOACL] = { KEYWORD("acl", "noacl") },
	[OPT_NORDIRPLUS] = { KEYWORD("rdirplus", "nordirplus") },
	[OPT_RESVPORT] = { KEYWORD(NULL, "resvport", "noresvport") },
	[OPT_PROTO] = { WORD("proto", "rdma", "rdma6", "tcp", "tcp6"),
			.always_shown = true },
	[OPT_NCONNECT] = { NUMBER("nconnect", 1, RPCRDMA_MAX_CONNECTIONS),
			   .preset = 1 },
	[OPT_MAX_CONNECT] = { NUMBER("max_connect", 1, MAX_CONNECT),
			      .preset = MAX_CONNECT },
	[OPT_PORT] = { NUMBER("port", 0, UINT16_MAX), .always_shown = true },
	[OPT_TIMEO] = { NUMBER("timeo", 1, UINT32_MAX), .preset = 600,
			.round = round_timeo, .always_shown = true },
	[OPT_RETRANS] = { NUMBER("retrans", 0, INT32_MAX), .preset = 2,
			  .always_shown = true },
	[OPT_SEC] = { WORD("sec", "sys"), .always_shown = true },
	[OPT_MOUNTPORT] = { NUMBER("mountport", 0, UINT16_MAX) },
	[OPT_MOUNTPROTO] = { WORD("mountproto", "tcp", "udp") },
	[OPT_LOOKUPCACHE] = { WORD("lookupcache", "all", "positive", "none"),
			      CACHES_ONLY_BUT(2) },
	[OPT_NAMECACHE] = { BYTES("namecache", 256 * KIB, UINT32_MAX),
			    .preset = NAME_CACHE, CACHES_ONLY_BUT(NAME_CACHE) },
	[OPT_DELEGATIONS] = { NUMBER("delegations", 0, 1 << 20), .preset = 4096,
			      CACHES_ONLY_BUT(0) },
	[OPT_LOCAL_LOCK] = { WORD("local_lock", "none", "all", "flock",
				  "posix"),
			     MOUNT_ONLY_BUT(0) },
	[OPT_MEMREG] = { WORD("memreg", "auto", "window", "call", "pool") },
	[OPT_WAIT] = { WORD("wait", "adaptive", "event", "spin") },
	[OPT_CREDITS] = { NUMBER("credits", 1, RPCRDMA_MAX_CREDITS),
			  .preset = 128 },
	[OPT_INLINE] = { BYTES("inline", KIB, MAX_INLINE), .preset = 16 * KIB,
			 .round = round_inline },
	[OPT_TOS] = { NUMBER("tos", 0, UINT8_MAX) },
	[OPT_ACK_TIMEOUT] = { NUMBER("ack_timeout", 1, 31) },
	[OPT_FAILOVER] = { WORD("failover", "safe", "any") },
	[OPT_RETRY] = { NUMBER("retry", 0, INT32_MAX), .preset = 2,
			MOUNT_ONLY_BUT(0) },
	[OPT_BG] = { KEYWORD("fg", "bg"), MOUNT_ONLY_BUT(0) },
	[OPT_FOREGROUND] = { KEYWORD(NULL, "foreground") },
	[OPT_ALLOW_OTHER] = { KEYWORD(NULL, "allow_other"), MOUNT_ONLY_BUT(0) },
	[OPT_DEFAULT_PERMISSIONS] = { KEYWORD(NULL, "default_permissions"),
				      MOUNT_ONLY_BUT(0) },
	[OPT_NOOPEN] = { KEYWORD(NULL, "noopen"), MOUNT_ONLY_BUT(0) },
	[OPT_WORKERS] = { NUMBER("workers", 1, MAX_WORKERS),
			  MOUNT_ONLY_BUT(0) },
	[OPT_REMOUNT] = { KEYWORD(NULL, "remount"), MOUNT_ONLY_BUT(0) },
	[OPT_SLOPPY] = { KEYWORD(NULL, "sloppy") },
	[OPT_MOUNTHOST] = { TEXT("mounthost") },
	[OPT_REMOTEPORTS] = { TEXT("remoteports") },
	[OPT_LOCALPORTS] = { TEXT("localports") },
};

static const struct {
	const char *alias, *option;
} aliases[] = {
	{ "rdma", "proto=rdma" },
	{ "tcp", "proto=tcp" },
	{ "udp", "proto=udp" },
	{ "v2", "vers=2" },
	{ "v3", "vers=3" },
	{ "v4", "vers=4" },
	{ "v4.0", "vers=4.0" },
	{ "v4.1", "vers=4.1" },
	{ "v4.2", "vers=4.2" },
	{ "lookupcache=pos", "lookupcache=positive" },
	{ "mountproto=tcp6", "mountproto=tcp" },
	{ "mountproto=udp6", "mountproto=udp" },
	{ "forcerdirplus", "rdirplus" },
	/* Only "writeback" extends a write to whole pages. */
	{ "noextend", "nowriteback" },
};

/* The lists from here on hold shell patterns. */

static const char *const no_effect[] = {
	/* For mount(8) and systemd. */
	"defaults", "auto", "noauto", "user", "user=*", "nouser", "users",
	"nousers", "owner", "noowner", "group", "nogroup", "_netdev", "nofail",
	"x-*", "comment=*", "helper=*", "uhelper=*", "silent", "loud",
	/* Without effect on the kernel's client too. */
	"relatime", "norelatime", "strictatime", "nostrictatime", "diratime",
	"nodiratime", "lazytime", "nolazytime", "iversion", "noiversion",
	"intr", "nointr", "posix", "noposix", "bsize=*",
	/* /proc/mounts reports with these what was found out. */
	"addr=*", "clientaddr=*", "mountaddr=*", "namlen=*", "seclabel",
	"user_id=*", "group_id=*", "max_read=*",
	/* What we do in any case. */
	"nofsc", "nomand", "nomigration", "nosharecache", "notrunkdiscovery",
	"symfollow", "mountvers=3", "xprtsec=none", "write=lazy",
	"fatal_neterrors=none", "fatal_neterrors=default", "nosoftreval",
	"spread_reads", "spread_writes", "localports_failover", "noidlexprt",
	"nosharetransport",
	/* These tune vendors' clients. Each of our calls takes the best path.
	 */
	"nospread_reads", "nospread_writes", "nolocalports_failover",
	"idlexprt", "mdconnect=[0-9]*", "pconnect=[0-9]*", "extend", "relmtime",
	"optlockflush",
	/* Permits stale answers, and comes with softerr in /proc/mounts. */
	"softreval", NULL
};

static const char *const unsupported[] = { "fsc",	  "fsc=*",
					   "mand",	  "migration",
					   "sharecache",  "trunkdiscovery",
					   "nosymfollow", "mountvers=*",
					   "write=*",	  "fatal_neterrors=*",
					   "*context=*",  NULL };

static const struct {
	const char *pattern, *reason;
} refusals[] = {
	{ "sec=*krb5*", "Kerberos is not supported, only sec=sys" },
	{ "xprtsec=*", "TLS is not supported, only xprtsec=none" },
	{ "proto=udp*",
	  "NFS over UDP is not supported; use proto=rdma or proto=tcp" },
	{ "*vers=2", "version 2 is not supported; use vers=3, 4.1 or 4.2" },
	{ "*vers=4.0", "NFSv4.0 is not supported; use vers=3, 4.1 or 4.2" },
	{ "minorversion=0",
	  "NFSv4.0 is not supported; use vers=3, 4.1 or 4.2" },
};

int option_by_name(const char *name)
{
	if (!strcasecmp(name, "nfsvers"))
		return OPT_VERS;
	for (int id = 0; id < NR_OPTIONS; id++)
		if (option_specs[id].name &&
		    !strcasecmp(name, option_specs[id].name))
			return id;
	return -ENOENT;
}

int option_word_index(const struct option_spec *spec, const char *word)
{
	for (int i = 0; i < MAX_OPTION_WORDS; i++)
		if (spec->words[i] && !strcasecmp(word, spec->words[i]))
			return i;
	return -ENOENT;
}

int option_by_keyword(const char *keyword, uint32_t *value)
{
	for (int id = 0; id < NR_OPTIONS; id++) {
		int index = option_word_index(&option_specs[id], keyword);

		if (option_specs[id].kind == OPTION_KEYWORD && index >= 0) {
			*value = (uint32_t)index;
			return id;
		}
	}
	return -ENOENT;
}

static bool matches(const char *pattern, const char *option)
{
	return !fnmatch(pattern, option, FNM_CASEFOLD);
}

static bool matches_any(const char *const *patterns, const char *option)
{
	while (*patterns && !matches(*patterns, option))
		patterns++;
	return *patterns;
}

const char *option_unalias(const char *option)
{
	for (size_t i = 0; i < CAA_ARRAY_SIZE(aliases); i++)
		if (!strcasecmp(option, aliases[i].alias))
			return aliases[i].option;
	return option;
}

bool option_has_no_effect(const char *option)
{
	return matches_any(no_effect, option);
}

const char *option_refusal(const char *option)
{
	for (size_t i = 0; i < CAA_ARRAY_SIZE(refusals); i++)
		if (matches(refusals[i].pattern, option))
			return refusals[i].reason;
	return NULL;
}

bool option_is_unsupported(const char *option)
{
	return matches_any(unsupported, option);
}
