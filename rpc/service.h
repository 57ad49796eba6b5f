/* SPDX-License-Identifier: BSD-3-Clause */
/* The RPC headers of a call from the server and of our reply (RFC 5531 9). */
#ifndef RPC_SERVICE_H
#define RPC_SERVICE_H

#include <rpcrdma.h>

/*
 * Has the service run an aligned message, and returns the length of the reply.
 * The caller sets the call's connection and waited_ms. -EAGAIN is the service's
 * own; -EBADMSG: it is not a call, and gets no reply.
 */
int service_run(const struct rpcrdma_service *service,
		struct rpcrdma_reverse_call call, const void *message,
		uint32_t length, uint32_t reply[RPCRDMA_MAX_REVERSE_REPLY / 4]);

#endif
