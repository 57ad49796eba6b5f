/* SPDX-License-Identifier: BSD-3-Clause */
/* Every option that is known, as data. mount.rdmanfs(8) describes them. */
#ifndef RPC_NFS_OPTIONS_TABLE_H
#define RPC_NFS_OPTIONS_TABLE_H

#include <stdbool.h>
#include <stdint.h>

/* In the order in which they are printed. */
enum option_id {
	OPT_RO,
	OPT_SYNC,
	OPT_DIRSYNC,
	OPT_NOSUID,
	OPT_NODEV,
	OPT_NOEXEC,
	OPT_NOATIME,
	OPT_VERS,
	OPT_RSIZE,
	OPT_WSIZE,
	OPT_ACREGMIN,
	OPT_ACREGMAX,
	OPT_ACDIRMIN,
	OPT_ACDIRMAX,
	OPT_RECOVERY,
	OPT_NOCTO,
	OPT_NOAC,
	OPT_WRITEBACK,
	OPT_READAHEAD,
	OPT_UNCOMMITTED,
	OPT_NOLOCK,
	OPT_NOACL,
	OPT_NORDIRPLUS,
	OPT_RESVPORT,
	OPT_PROTO,
	OPT_NCONNECT,
	OPT_MAX_CONNECT,
	OPT_PORT,
	OPT_TIMEO,
	OPT_RETRANS,
	OPT_SEC,
	OPT_MOUNTPORT,
	OPT_MOUNTPROTO,
	OPT_LOOKUPCACHE,
	OPT_NAMECACHE,
	OPT_DELEGATIONS,
	OPT_LOCAL_LOCK,
	OPT_MEMREG,
	OPT_WAIT,
	OPT_CREDITS,
	OPT_INLINE,
	OPT_TOS,
	OPT_ACK_TIMEOUT,
	OPT_FAILOVER,
	OPT_RETRY,
	OPT_BG,
	OPT_FOREGROUND,
	OPT_ALLOW_OTHER,
	OPT_DEFAULT_PERMISSIONS,
	OPT_NOOPEN,
	OPT_WORKERS,
	OPT_REMOUNT,
	OPT_SLOPPY,
	/* Those of kind OPTION_TEXT come last. */
	OPT_MOUNTHOST,
	OPT_REMOTEPORTS,
	OPT_LOCALPORTS,
	NR_OPTIONS,
	FIRST_TEXT_OPTION = OPT_MOUNTHOST,
};

/* Places in the lists of words. */
enum {
	VERS_ANY,
	VERS_3,
	VERS_4,
	VERS_4_1,
	VERS_4_2
};
enum {
	PROTO_RDMA,
	PROTO_RDMA6,
	PROTO_TCP,
	PROTO_TCP6
};

enum option_kind {
	OPTION_KEYWORD, /* one of the words, alone: "nocto" */
	OPTION_WORD, /* name=word */
	OPTION_NUMBER,
	OPTION_BYTES, /* a number that may end in k, M or G */
	OPTION_TEXT,
};

#define MAX_OPTION_WORDS 5

/* The value of a keyword or a word is its place in the list. */
struct option_spec {
	const char *name;
	const char *words[MAX_OPTION_WORDS];
	/* Makes the value that takes effect from the one that was given. */
	uint32_t (*round)(uint32_t value);
	enum option_kind kind;
	uint32_t min, max, preset;
	/* Without a mount, only the value "unmounted" is honoured. */
	uint32_t unmounted;
	bool mount_only;
	bool of_caches; /* which the path API has too */
	bool always_shown;
};

extern const struct option_spec option_specs[NR_OPTIONS];

/* Holds an IPv6 address for each of RPCRDMA_MAX_CONNECTIONS. */
#define OPTION_TEXT_SIZE 3072

/* It owns no pointer, so it is copied by assignment. */
struct rdmanfs_options {
	unsigned int flags;
	bool given[NR_OPTIONS];
	uint32_t values[NR_OPTIONS];
	char texts[NR_OPTIONS - FIRST_TEXT_OPTION][OPTION_TEXT_SIZE];
	bool minor_given; /* by minorversion=, which a later vers=4 leaves be */
};

/* The option called "name=", in any case; or -ENOENT. */
int option_by_name(const char *name);
/* The option that a keyword sets, and to what; or -ENOENT. */
int option_by_keyword(const char *keyword, uint32_t *value);
/* A word's place in an option's list; or -ENOENT. */
int option_word_index(const struct option_spec *spec, const char *word);

/* Each of these takes one option, "name" or "name=value", in any case. */

/* The usual spelling, which may be the argument. */
const char *option_unalias(const char *option);
/* Whether it asks for nothing that we would not do anyway. */
bool option_has_no_effect(const char *option);
/* Why it is refused, even with "sloppy"; or NULL. */
const char *option_refusal(const char *option);
/* Whether it is the kernel's, for a feature that we lack. */
bool option_is_unsupported(const char *option);

#endif
