// SPDX-License-Identifier: BSD-3-Clause
/* The options in effect: as values, text, and a client's configuration. */
#include "rpc/nfs/options/options.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <urcu/compiler.h>

#include "rpc/nfs/core/error.h"
#include "rpc/nfs/options/dns.h"
#include "rpc/nfs/options/table.h"

#define NFS_TCP_PORT 2049
#define BG_RETRY_MINUTES 10000 /* nfs(5) */
#define MS_PER_TENTH 100

int rdmanfs_options_copy(const struct rdmanfs_options *options,
			 struct rdmanfs_options **copy)
{
	*copy = malloc(sizeof(**copy));
	if (!*copy)
		return nfs_fail(-ENOMEM, "out of memory");
	**copy = *options;
	return 0;
}

int rdmanfs_options_create(unsigned int flags, struct rdmanfs_options **options)
{
	struct rdmanfs_options defaults = { .flags = flags };

	if (flags & ~(RDMANFS_OPTIONS_MOUNT | RDMANFS_OPTIONS_SLOPPY |
		      RDMANFS_OPTIONS_CACHES))
		return nfs_fail(-EINVAL, "unknown option flags %#x", flags);
	for (int id = 0; id < NR_OPTIONS; id++)
		defaults.values[id] = option_specs[id].preset;
	defaults.values[OPT_SLOPPY] = !!(flags & RDMANFS_OPTIONS_SLOPPY);
	return rdmanfs_options_copy(&defaults, options);
}

void rdmanfs_options_destroy(struct rdmanfs_options *options)
{
	free(options);
}

static bool uses_tcp(const struct rdmanfs_options *options)
{
	return options->values[OPT_PROTO] >= PROTO_TCP;
}

/* The value, once other options have had their say. */
static uint32_t effective(const struct rdmanfs_options *options, int id)
{
	const uint32_t *values = options->values;

	if (values[OPT_NOAC] && id >= OPT_ACREGMIN && id <= OPT_ACDIRMAX)
		return 0;
	if (values[OPT_NOAC] && id == OPT_SYNC &&
	    options->flags & RDMANFS_OPTIONS_MOUNT)
		return 1;
	if (values[OPT_NOOPEN] && (id == OPT_NOCTO || id == OPT_NOLOCK ||
				   id == OPT_DEFAULT_PERMISSIONS))
		return 1;
	if (id == OPT_PORT && !values[id])
		return uses_tcp(options) ? NFS_TCP_PORT : RPCRDMA_PORT;
	if (id == OPT_RETRY && !options->given[id] && values[OPT_BG])
		return BG_RETRY_MINUTES;
	return values[id];
}

static const char *text_of(const struct rdmanfs_options *options, int id)
{
	switch (option_specs[id].kind) {
	case OPTION_KEYWORD:
	case OPTION_WORD:
		return option_specs[id].words[effective(options, id)];
	case OPTION_TEXT:
		return options->given[id] ?
			       options->texts[id - FIRST_TEXT_OPTION] :
			       NULL;
	default:
		return NULL;
	}
}

int64_t rdmanfs_options_number(const struct rdmanfs_options *options,
			       const char *name)
{
	uint32_t value;
	int id = option_by_keyword(name, &value);

	if (id >= 0)
		return effective(options, id) == value;
	if (!strcasecmp(name, "tcp"))
		return uses_tcp(options);
	if (!strcasecmp(name, "rdma"))
		return !uses_tcp(options);

	id = option_by_name(name);
	if (id < 0)
		return id;
	if (option_specs[id].kind != OPTION_NUMBER &&
	    option_specs[id].kind != OPTION_BYTES)
		return -EINVAL;
	return effective(options, id);
}

const char *rdmanfs_options_text(const struct rdmanfs_options *options,
				 const char *name)
{
	int id = option_by_name(name);

	return id < 0 ? NULL : text_of(options, id);
}

int rdmanfs_options_given(const struct rdmanfs_options *options,
			  const char *name)
{
	int id = option_by_name(name);
	uint32_t value;

	if (id < 0)
		id = option_by_keyword(name, &value);
	return id >= 0 && options->given[id];
}

int rdmanfs_options_format(const struct rdmanfs_options *options, char *text,
			   size_t size)
{
	size_t length = 0;

	for (int id = 0; id < NR_OPTIONS; id++) {
		const struct option_spec *spec = &option_specs[id];
		const char *value = text_of(options, id);
		size_t room = length < size ? size - length : 0;
		char number[16];

		if (!options->given[id] && !spec->always_shown)
			continue;
		if (!value) {
			snprintf(number, sizeof(number), "%u",
				 effective(options, id));
			value = number;
		}
		length += (size_t)snprintf(room ? text + length : NULL, room,
					   "%s%s%s%s", length ? "," : "",
					   spec->name ? spec->name : "",
					   spec->name ? "=" : "", value);
	}
	return (int)length;
}

static void record(struct rdmanfs_options *options, int id, uint32_t value)
{
	options->values[id] = value;
	options->given[id] = true;
}

void nfs_options_set_version(struct rdmanfs_options *options, uint32_t version,
			     uint32_t minor_version)
{
	if (version == 3)
		record(options, OPT_VERS, VERS_3);
	else
		record(options, OPT_VERS,
		       minor_version == 1 ? VERS_4_1 : VERS_4_2);
}

void nfs_options_set_sizes(struct rdmanfs_options *options, uint32_t rsize,
			   uint32_t wsize)
{
	record(options, OPT_RSIZE, rsize);
	record(options, OPT_WSIZE, wsize);
}

/* 0 leaves the choice to librpcrdma. */
static uint32_t if_given(const struct rdmanfs_options *options, int id)
{
	return options->given[id] ? options->values[id] : 0;
}

static int check_transport(const struct rdmanfs_options *options)
{
	static const int rdma_only[] = { OPT_MEMREG, OPT_INLINE,
					 OPT_ACK_TIMEOUT };

	for (size_t i = 0; i < CAA_ARRAY_SIZE(rdma_only); i++)
		if (uses_tcp(options) && if_given(options, rdma_only[i]))
			return nfs_fail(-EINVAL, "option '%s' needs proto=rdma",
					option_specs[rdma_only[i]].name);
	return 0;
}

int nfs_options_config(struct rdmanfs_options *options,
		       const struct rdmanfs_target *target,
		       struct rpcrdma_config *config)
{
	const uint32_t *values = options->values;
	unsigned int port = rdmanfs_target_port(target);
	bool ipv6 = values[OPT_PROTO] == PROTO_RDMA6 ||
		    values[OPT_PROTO] == PROTO_TCP6;

	if (port && values[OPT_PORT] && port != values[OPT_PORT])
		return nfs_fail(
			-EINVAL,
			"the URL has port %u, but the options have port=%u",
			port, values[OPT_PORT]);
	if (port)
		record(options, OPT_PORT, port);

	*config = (struct rpcrdma_config){
		.size = sizeof(*config),
		.server = rdmanfs_target_server(target),
		.remoteports = text_of(options, OPT_REMOTEPORTS),
		.localports = text_of(options, OPT_LOCALPORTS),
		.flags = values[OPT_FAILOVER] ? RPCRDMA_FAILOVER_UNSAFE : 0,
		.proto = uses_tcp(options) ? RPCRDMA_PROTO_TCP :
					     RPCRDMA_PROTO_RDMA,
		.family = ipv6 ? AF_INET6 : AF_UNSPEC,
		.port = effective(options, OPT_PORT),
		.nconnect = if_given(options, OPT_NCONNECT),
		.memreg = values[OPT_MEMREG],
		.wait = values[OPT_WAIT],
		.recovery = values[OPT_RECOVERY],
		.resvport = values[OPT_RESVPORT],
		.timeo_ms = values[OPT_TIMEO] * MS_PER_TENTH,
		.tries = values[OPT_RETRANS] + 1,
		.credits = if_given(options, OPT_CREDITS),
		.inline_size = if_given(options, OPT_INLINE),
		.tos = values[OPT_TOS],
		.ack_timeout = values[OPT_ACK_TIMEOUT],
	};
	return check_transport(options) ?:
		       nfs_options_resolve(options, config->server,
					   config->family);
}
