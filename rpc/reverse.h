/* SPDX-License-Identifier: BSD-3-Clause */
/* Calls from the server (RFC 8167), on the connections that we made. */
#ifndef RPC_REVERSE_H
#define RPC_REVERSE_H

#include "rpc/client.h"

/* The upcall "called". */
void reverse_call_arrived(struct conn *conn, uint32_t xid,
			  const uint8_t *message, size_t length);

#endif
