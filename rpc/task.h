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

/* Moves the context's own that are due to an empty list. */
void tasks_take(struct rpcrdma_context *context, struct cds_list_head *list);

/* The handler of context->delay_timer. */
void tasks_delay_expired(struct loop_timer *timer);
/* These cut delays short, now and from now on: one client's, or all. */
void tasks_shut_down(struct rpcrdma_client *client);
void tasks_end_context(struct rpcrdma_context *context);

#endif
