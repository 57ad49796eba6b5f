/* SPDX-License-Identifier: BSD-3-Clause */
/* Tells the application, and a thread that is opening, how connections fare. */
#ifndef RPC_EVENTS_H
#define RPC_EVENTS_H

#include "rpc/client.h"

/* With the connection's lock. */
void events_connection_up(struct connection *connection);
void events_attempt_ended(struct connection *connection,
			  const struct endpoint *ep, const struct cause *cause);

#endif
