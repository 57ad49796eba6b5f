/* SPDX-License-Identifier: BSD-3-Clause */
/* ONC RPC calls and replies (RFC 5531 9). Only bytes go in and out. */
#ifndef RPC_MESSAGE_H
#define RPC_MESSAGE_H

#include <limits.h>

#include "rpc/call.h"

/* What all of a client's calls share. */
struct caller {
	uint32_t program;
	uint32_t version;
	/* A call's header, encoded as far as AUTH_SYS's machine name. */
	uint32_t header_len;
	uint32_t header[10 + HOST_NAME_MAX / 4];
};

void caller_init(struct caller *caller, uint32_t program, uint32_t version);

/*
 * Fills call->request, whose XID is set, as are call->tirpc and call->large.
 * The latter is to be freed even after an error.
 */
int message_encode(struct call *call, const struct caller *caller,
		   const struct rpcrdma_request *request);

/* Returns the call's status; adds to *copied the payload that came inline. */
int message_decode(struct call *call, const struct xprt_reply *reply,
		   uint64_t *copied);

#endif
