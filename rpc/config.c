// SPDX-License-Identifier: BSD-3-Clause
#include "rpc/config.h"

#include <assert.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>

#define NFS_TCP_PORT 2049
#define DEFAULT_TIMEO_MS 60000
#define DEFAULT_TRIES 3
#define DEFAULT_CREDITS 128
#define DEFAULT_INLINE_SIZE 16384
/* Private data gives thresholds in KiB, up to 256 (RFC 8797 4.2). */
#define INLINE_UNIT 1024U
#define MAX_INLINE_SIZE (256 * INLINE_UNIT)
#define MAX_ACK_TIMEOUT 31
#define CONFIG_FLAGS                                                           \
	(RPCRDMA_FAILOVER_UNSAFE | RPCRDMA_ADMIT_MANUALLY |                    \
	 RPCRDMA_REVERSE_CALLS | RPCRDMA_OPEN_UNCONNECTED)

static_assert((int)RPCRDMA_MEMREG_AUTO == MEMREG_AUTO &&
		      (int)RPCRDMA_MEMREG_WINDOW == MEMREG_WINDOW &&
		      (int)RPCRDMA_MEMREG_CALL == MEMREG_CALL &&
		      (int)RPCRDMA_MEMREG_POOL == MEMREG_POOL &&
		      (int)RPCRDMA_RESVPORT_ALWAYS == RESVPORT_ALWAYS &&
		      (int)RPCRDMA_RESVPORT_NEVER == RESVPORT_NEVER,
	      "the transport numbers these as the API does");

static unsigned int or_default(unsigned int value, unsigned int otherwise)
{
	return value ? value : otherwise;
}

static int check_limits(const struct rpcrdma_config *config,
			struct cause *cause)
{
	const struct {
		const char *name;
		unsigned int value;
		unsigned int most;
	} limits[] = {
		{ "flags", config->flags, CONFIG_FLAGS },
		{ "proto", config->proto, RPCRDMA_PROTO_TCP },
		{ "port", config->port, UINT16_MAX },
		{ "nconnect", config->nconnect, RPCRDMA_MAX_CONNECTIONS },
		{ "memreg", config->memreg, RPCRDMA_MEMREG_POOL },
		{ "wait", config->wait, RPCRDMA_WAIT_SPIN },
		{ "recovery", config->recovery, RPCRDMA_SOFTERR },
		{ "resvport", config->resvport, RPCRDMA_RESVPORT_NEVER },
		{ "credits", config->credits, RPCRDMA_MAX_CREDITS },
		{ "inline_size", config->inline_size, MAX_INLINE_SIZE },
		{ "tos", config->tos, UINT8_MAX },
		{ "ack_timeout", config->ack_timeout, MAX_ACK_TIMEOUT },
	};

	for (size_t i = 0; i < CAA_ARRAY_SIZE(limits); i++)
		if (limits[i].value > limits[i].most)
			return cause_set(cause, -EINVAL,
					 "%s is %u, but can be at most %u",
					 limits[i].name, limits[i].value,
					 limits[i].most);
	if (config->inline_size % INLINE_UNIT)
		return cause_set(cause, -EINVAL,
				 "inline_size is %u, not a multiple of %u",
				 config->inline_size, INLINE_UNIT);
	if (config->family && config->family != AF_INET &&
	    config->family != AF_INET6)
		return cause_set(cause, -EINVAL,
				 "family is %d, not AF_INET or AF_INET6",
				 config->family);
	return 0;
}

static int parse_list(const char *name, const char *text, bool allow_interfaces,
		      struct address_list *list, struct cause *cause)
{
	struct cause detail;

	if (address_list_parse(text, allow_interfaces, list, &detail))
		return cause_set(cause, detail.error, "%s: %s", name,
				 detail.text);
	return 0;
}

/*
 * A name is looked up once: a resend is safe only at the server that may have
 * run the call, and a reconnect must not depend on DNS.
 */
static int find_addresses(struct rpcrdma_client *client,
			  const struct rpcrdma_config *config,
			  struct cause *cause)
{
	int family = config->family;

	if (config->localports) {
		int rc = parse_list("localports", config->localports, true,
				    &client->locals, cause);

		if (rc)
			return rc;
		if (!family)
			family = client->locals.entries[0].address.sa.sa_family;
	}
	client->servers_are_paths = config->remoteports;
	if (config->remoteports)
		return parse_list("remoteports", config->remoteports, false,
				  &client->servers, cause);
	if (!config->server || !*config->server)
		return cause_set(cause, -EINVAL, "no server was named");
	return address_look_up(config->server, family, &client->servers, cause);
}

struct conn_path client_path(const struct rpcrdma_client *client,
			     unsigned int index)
{
	const struct address_list *servers = &client->servers;
	struct conn_path path = { .servers = servers->entries,
				  .nr_servers = servers->count };

	if (client->servers_are_paths) {
		path.servers += index % servers->count;
		path.nr_servers = 1;
	}
	if (client->locals.count)
		path.local =
			client->locals.entries[index % client->locals.count];
	return path;
}

static int check_paths(const struct rpcrdma_client *client, int family,
		       struct cause *cause)
{
	char text[ADDRESS_TEXT_SIZE];

	for (unsigned int i = 0; i < client->conn_config.nconnect; i++) {
		struct conn_path path = client_path(client, i);
		const union address *server = &path.servers->address;
		int local = path.local.address.sa.sa_family;

		if (address_is_wildcard(server))
			return cause_set(cause, -EINVAL,
					 "%s is not the address of a server",
					 address_format(server, text));
		if ((local && local != server->sa.sa_family) ||
		    (family && family != server->sa.sa_family))
			return cause_set(
				cause, -EINVAL,
				"%s is not of the IP version that proto or localports asks for",
				address_format(server, text));
	}
	return 0;
}

static void set_policy(struct rpcrdma_client *client,
		       const struct rpcrdma_config *config)
{
	uint64_t timeo = or_default(config->timeo_ms, DEFAULT_TIMEO_MS) * MSEC;
	uint64_t tries = or_default(config->tries, DEFAULT_TRIES);
	unsigned int paths =
		client->servers_are_paths ? client->servers.count : 1;

	client->conn_config = (struct conn_config){
		.transport = config->proto == RPCRDMA_PROTO_TCP ?
				     &tcp_transport :
				     &rdma_transport,
		.memory = &client->context->memory,
		.memreg = (enum xprt_memreg)config->memreg,
		.resvport = (enum xprt_resvport)config->resvport,
		.nconnect = or_default(config->nconnect,
				       MIN(MAX(paths, client->locals.count),
					   RPCRDMA_MAX_CONNECTIONS)),
		.credits = or_default(config->credits, DEFAULT_CREDITS),
		.reverse_credits = config->flags & RPCRDMA_REVERSE_CALLS ?
					   REVERSE_CREDITS :
					   0,
		.inline_size =
			or_default(config->inline_size, DEFAULT_INLINE_SIZE),
		.tos = (uint8_t)config->tos,
		.ack_timeout = (uint8_t)config->ack_timeout,
		.timeo = timeo,
		.trace = secure_getenv("RDMANFS_DEBUG"),
	};
	caller_init(&client->caller, config->program, config->version);
	client->proto = config->proto;
	client->wait = config->wait;
	client->flags = config->flags;
	client->give_up_after =
		config->recovery == RPCRDMA_HARD || tries > NEVER / 2 / timeo ?
			NEVER :
			timeo * tries;
	client->give_up_error =
		config->recovery == RPCRDMA_SOFTERR ? -ETIMEDOUT : -EIO;
}

int client_configure(struct rpcrdma_client *client,
		     const struct rpcrdma_config *config, struct cause *cause)
{
	unsigned int port;
	int rc;

	rc = check_limits(config, cause);
	if (!rc)
		rc = find_addresses(client, config, cause);
	if (rc)
		return rc;
	port = or_default(config->port, config->proto == RPCRDMA_PROTO_TCP ?
						NFS_TCP_PORT :
						RPCRDMA_PORT);
	for (unsigned int i = 0; i < client->servers.count; i++)
		address_set_port(&client->servers.entries[i].address, port);
	set_policy(client, config);
	return check_paths(client, config->family, cause);
}
