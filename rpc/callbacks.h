/* SPDX-License-Identifier: BSD-3-Clause */
/* Runs a connection's callbacks. These take its lock themselves. */
#ifndef RPC_CALLBACKS_H
#define RPC_CALLBACKS_H

#include "rpc/client.h"

/* On the application's thread: polls, and returns how many callbacks ran. */
int connection_progress(struct connection *connection, bool rearm);

/* Background calls' callbacks, and moves between connections. */
int connection_run_background(struct connection *connection);
/* The handler of connection->background. */
void connection_background_due(struct loop_timer *timer);

/* The context's own tasks; returns how many ran. */
int context_run_tasks(struct rpcrdma_context *context);

#endif
