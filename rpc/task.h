/* SPDX-License-Identifier: BSD-3-Clause */
/* Callbacks that complete no call, and their delays. */
#ifndef RPC_TASK_H
#define RPC_TASK_H

#include "rpc/client.h"

/* With the connection's lock. */
void task_post_locked(struct connection *connection, struct rpcrdma_task *task,
		      bool internal);
/* Runs and empties a list that is no longer shared; returns how many. */
int tasks_run(struct cds_list_head *list);

/* The handler of client->delay_timer. */
void tasks_delay_expired(struct loop_timer *timer);
/* Cuts every delay short, now and from now on. */
void tasks_shut_down(struct rpcrdma_client *client);

#endif
