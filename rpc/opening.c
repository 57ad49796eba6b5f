// SPDX-License-Identifier: BSD-3-Clause
#include "rpc/opening.h"

#include <errno.h>

#define DEFAULT_OPEN_TIMEOUT_MS 6000
/* Tries at each address before a plain refusal is believed. */
#define REFUSALS 3

struct outcomes {
	unsigned int up;
	unsigned int failed;
	unsigned int refused;
	unsigned int first_failed;
	struct cause cause; /* of that one */
};

/* Whether waiting is unlikely to help. */
static bool is_refusal(int error)
{
	return error != -ETIMEDOUT && error != -EHOSTUNREACH &&
	       error != -EAGAIN && error != -ECONNRESET &&
	       error != -ECONNABORTED && error != -ENETRESET;
}

static struct outcomes count_outcomes(const struct rpcrdma_client *client)
{
	struct outcomes outcomes = { .cause = { -ETIMEDOUT, "no answer" } };

	for (unsigned int i = 0; i < client->nr_connections; i++) {
		const struct conn *conn = &client->connections[i]->conn;

		connection_lock(client->connections[i]);
		if (conn->live) {
			outcomes.up++;
		} else if (conn->failures) {
			if (!outcomes.failed++) {
				outcomes.first_failed = i;
				outcomes.cause = conn->last_failure;
			}
			outcomes.refused +=
				is_refusal(conn->last_failure.error) &&
				conn->failures >=
					REFUSALS * conn->path.nr_servers;
		}
		connection_unlock(client->connections[i]);
	}
	return outcomes;
}

static int explain(const struct rpcrdma_client *client,
		   const struct rpcrdma_config *config,
		   const struct outcomes *outcomes, struct cause *cause)
{
	const union address *server =
		&client->connections[outcomes->first_failed]
			 ->conn.path.servers->address;
	char text[ADDRESS_TEXT_SIZE];

	return cause_set(cause, outcomes->cause.error,
			 "cannot connect to %.64s port %u over %s: %s",
			 config->remoteports ? address_format(server, text) :
					       config->server,
			 address_port(server),
			 client->proto == RPCRDMA_PROTO_TCP ? "TCP" : "RDMA",
			 outcomes->cause.text);
}

/* One connection is enough, but each gets a try, for a benchmark needs all. */
int client_connect(struct rpcrdma_client *client,
		   const struct rpcrdma_config *config, struct cause *cause)
{
	unsigned int timeout_ms = config->open_timeout_ms ?
					  config->open_timeout_ms :
					  DEFAULT_OPEN_TIMEOUT_MS;
	uint64_t due = clock_now() + timeout_ms * MSEC;
	struct timespec until = clock_timespec(due);
	unsigned int count = client->nr_connections;
	struct outcomes outcomes;

	hint_set(client->opening, true);
	for (unsigned int i = 0; i < count; i++) {
		connection_lock(client->connections[i]);
		conn_start(&client->connections[i]->conn);
		connection_unlock(client->connections[i]);
	}
	do {
		sem_clockwait(&client->attempt_ended, CLOCK_MONOTONIC, &until);
		outcomes = count_outcomes(client);
	} while (!(outcomes.up && outcomes.up + outcomes.failed == count) &&
		 outcomes.refused < count && clock_now() < due);
	hint_set(client->opening, false);
	if (outcomes.up || (config->flags & RPCRDMA_OPEN_UNCONNECTED))
		return 0;
	return explain(client, config, &outcomes, cause);
}
