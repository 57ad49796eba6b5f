/* SPDX-License-Identifier: BSD-3-Clause */
/* The opening NULL, the probe and deadlines. With the connection's lock. */
#ifndef RPC_HEALTH_H
#define RPC_HEALTH_H

#include "rpc/client.h"

void health_send_null(struct connection *connection);
void health_null_answered(struct connection *connection, int status);

/* The handler of connection->tick; it takes the lock itself. */
void health_tick(struct loop_timer *timer);

#endif
