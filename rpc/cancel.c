// SPDX-License-Identifier: BSD-3-Clause
/*
 * A call that is still queued ends at once. One on the wire is only marked,
 * since the server can reach its memory: it ends with its reply, which is not
 * decoded, or with its endpoint. move_lock keeps calls from changing connection
 * meanwhile.
 */
#include "rpc/cancel.h"

#include <errno.h>

#include "rpc/connection.h"
#include "rpc/inherited.h"

struct withdrawal {
	const void *context;
	bool cancel;
	bool detach;
};

static int withdraw_from(struct connection *connection,
			 struct cds_list_head *list,
			 const struct withdrawal *withdrawal)
{
	struct call *call, *next;
	int count = 0;

	cds_list_for_each_entry_safe(call, next, list, link) {
		if (call->context != withdrawal->context || !call->done ||
		    call->cancelled)
			continue;
		count++;
		if (withdrawal->detach) {
			call->done = NULL;
			call->decode = NULL;
			call->tirpc = NULL;
		}
		if (!withdrawal->cancel || list == &connection->done)
			continue;
		call->cancelled = true;
		if (list != &connection->sent)
			connection_finish(connection, call, -ECANCELED,
					  clock_now());
	}
	return count;
}

static int withdraw(struct rpcrdma_client *client,
		    const struct withdrawal *withdrawal)
{
	int count = 0;

	pthread_mutex_lock(&client->move_lock);
	for (unsigned int i = 0; i < client->nr_connections; i++) {
		struct connection *connection = client->connections[i];

		connection_lock(connection);
		count += withdraw_from(connection, &connection->pinned,
				       withdrawal);
		count += withdraw_from(connection, &connection->queued,
				       withdrawal);
		count += withdraw_from(connection, &connection->held,
				       withdrawal);
		count += withdraw_from(connection, &connection->sent,
				       withdrawal);
		if (withdrawal->detach)
			count += withdraw_from(connection, &connection->done,
					       withdrawal);
		connection_unlock(connection);
	}
	pthread_mutex_unlock(&client->move_lock);
	return count;
}

int rpcrdma_cancel(struct rpcrdma_client *client, const void *context)
{
	struct withdrawal withdrawal = { .context = context, .cancel = true };

	if (client_is_inherited(client))
		return refuse_inherited();
	return withdraw(client, &withdrawal);
}

bool client_abandon(struct rpcrdma_client *client, const void *context,
		    bool cancel)
{
	struct withdrawal withdrawal = { .context = context,
					 .cancel = cancel,
					 .detach = true };

	return withdraw(client, &withdrawal);
}
