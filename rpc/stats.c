// SPDX-License-Identifier: BSD-3-Clause
/* What the API tells of connections and calls. */
#include <stdio.h>

#include "rpc/client.h"
#include "rpc/inherited.h"
#include "rpc/sized.h"

unsigned int rpcrdma_connection_count(const struct rpcrdma_client *client)
{
	return client->nr_connections;
}

const char *rpcrdma_proto_name(enum rpcrdma_proto proto)
{
	return proto == RPCRDMA_PROTO_TCP ? "tcp" : "rdma";
}

const char *rpcrdma_memreg_name(enum rpcrdma_memreg memreg)
{
	switch (memreg) {
	case RPCRDMA_MEMREG_WINDOW:
		return "window";
	case RPCRDMA_MEMREG_CALL:
		return "call";
	case RPCRDMA_MEMREG_POOL:
		return "pool";
	default:
		return "auto";
	}
}

static const char *state_name(const struct conn *conn)
{
	if (conn->ep)
		return ep_state_name(conn->ep->state);
	return conn->stopping ? ep_state_name(EP_CLOSED) : "backing-off";
}

static void describe_path(const struct conn *conn,
			  struct rpcrdma_connection_info *info)
{
	const struct endpoint_terms *terms = &conn->committed;
	const union address *server = terms->server.sa.sa_family ?
					      &terms->server :
					      &conn->path.servers->address;

	info->up = conn->live != NULL;
	info->credits = conn->live ? conn->live->credits : 0;
	info->memreg = (enum rpcrdma_memreg)terms->memreg;
	info->remote_invalidation = terms->remote_invalidation;
	info->inline_send = terms->inline_send;
	info->inline_recv = terms->inline_recv;
	info->local_port = address_port(&terms->source);
	info->remote_port = address_port(server);
	address_format(&terms->source, info->local_address);
	address_format(server, info->remote_address);
	snprintf(info->device, sizeof(info->device), "%s", terms->device);
	snprintf(info->state, sizeof(info->state), "%s", state_name(conn));
	snprintf(info->last_error, sizeof(info->last_error), "%s",
		 conn->last_failure.text);
}

static void describe_traffic(const struct connection *connection,
			     struct rpcrdma_connection_info *info)
{
	const struct conn_counters *counters = &connection->conn.counters;

	info->in_flight = connection->nr_sent;
	info->queued = connection->load - connection->nr_sent;
	info->calls = connection->calls;
	info->resends = connection->resends;
	info->timeouts = connection->timeouts;
	info->probes = connection->probes;
	info->reconnects = counters->reconnects;
	info->connect_attempts = counters->attempts;
	info->bad_replies = counters->bad_replies;
	info->inline_calls = counters->inline_calls;
	info->read_chunks = counters->read_chunks;
	info->write_chunks = counters->write_chunks;
	info->reply_chunks = counters->reply_chunks;
	info->long_calls = counters->long_calls;
	info->copied_bytes = counters->copied_bytes;
	info->registrations = counters->registrations;
	info->window_binds = counters->window_binds;
	info->local_invalidations = counters->local_invalidations;
	info->remote_invalidations = counters->remote_invalidations;
	info->doorbells = counters->doorbells;
}

int rpcrdma_connection_info(struct rpcrdma_client *client,
			    unsigned int connection,
			    struct rpcrdma_connection_info *info)
{
	struct rpcrdma_connection_info ours = { .proto = client->proto };
	struct connection *chosen;
	int rc = check_connection(client, connection);

	if (rc)
		return rc;
	chosen = client->connections[connection];
	connection_lock(chosen);
	ours.admitted = chosen->admitted;
	describe_path(&chosen->conn, &ours);
	describe_traffic(chosen, &ours);
	connection_unlock(chosen);
	return sized_copy_out(info, &ours, sizeof(ours));
}

int rpcrdma_op_stats(struct rpcrdma_client *client, unsigned int stat_index,
		     struct rpcrdma_op_stats *stats)
{
	struct rpcrdma_op_stats sum = { 0 };

	if (client_is_inherited(client))
		return refuse_inherited();
	if (stat_index >= RPCRDMA_MAX_STATS)
		return -EINVAL;
	for (unsigned int i = 0; i < client->nr_connections; i++) {
		struct connection *connection = client->connections[i];
		const struct rpcrdma_op_stats *totals =
			&connection->totals[stat_index];

		connection_lock(connection);
		sum.ops += totals->ops;
		sum.transmissions += totals->transmissions;
		sum.timeouts += totals->timeouts;
		sum.bytes_sent += totals->bytes_sent;
		sum.bytes_received += totals->bytes_received;
		sum.queue_ns += totals->queue_ns;
		sum.rtt_ns += totals->rtt_ns;
		sum.execute_ns += totals->execute_ns;
		sum.errors += totals->errors;
		connection_unlock(connection);
	}
	return sized_copy_out(stats, &sum, sizeof(sum));
}
