// SPDX-License-Identifier: BSD-3-Clause
/* An RPC reply whose results hold a directly placed item. */
#include "rpc/message.h"
#include "tests/fuzz/fuzz.h"

#define XID 1
#define ROOM 40

/*
 * The input's first byte. The second is the length that was placed, or that of
 * a gap, whose position is the third.
 */
#define PLACED 1
#define BY_CLIENT_HANDLE 2

struct result {
	char *data;
	u_int length;
	u_int after;
};

static bool_t decode_result(XDR *xdrs, void *object)
{
	struct result *result = object;

	/* Unbounded, as rpcgen has it: the stream must know the room. */
	return xdr_bytes(xdrs, &result->data, &result->length, ~0U) &&
	       xdr_setpos(xdrs, xdr_getpos(xdrs)) &&
	       xdr_u_int(xdrs, &result->after);
}

/* Bytes that went to the buffer on a guess must make no difference. */
static void check_with_gap(const uint8_t *data, struct call *call,
			   struct xprt_reply reply, int status)
{
	const struct result *plain = call->result;
	char buffer[ROOM];
	struct result result = { .data = buffer };
	uint64_t copied = 0;
	uint8_t *message;

	reply.gap_len = 1 + data[1] % ROOM;
	reply.gap_position = data[2];
	if (reply.gap_position + reply.gap_len > reply.message_len)
		return;
	message = malloc(reply.message_len);
	assert(message);
	reply.message = memcpy(message, reply.message, reply.message_len);
	memcpy(buffer, message + reply.gap_position, reply.gap_len);
	memset(message + reply.gap_position, 0xee, reply.gap_len);
	call->request.in = buffer;
	call->result = &result;
	if (message_decode(call, &reply, &copied) != status)
		abort();
	assert(status || (result.length == plain->length &&
			  result.after == plain->after &&
			  !memcmp(buffer, plain->data, plain->length)));
	call->request.in = call->result = NULL;
	free(message);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char buffer[ROOM];
	struct result result = { .data = buffer };
	struct tirpc_call tirpc = { .auth = authnone_create() };
	struct call call = {
		.request = { .xid = XID, .in = buffer, .in_len = ROOM },
		.decode = decode_result,
		.result = &result,
	};
	struct xprt_reply reply = { 0 };
	uint64_t copied = 0;
	int status;

	if (size < 4)
		return 0;
	reply.message = data + 4;
	reply.message_len = (uint32_t)size - 4;
	reply.placed = data[0] & PLACED;
	reply.placed_len = reply.placed ? data[1] % (ROOM + 1) : 0;
	call.tirpc = data[0] & BY_CLIENT_HANDLE ? &tirpc : NULL;

	status = message_decode(&call, &reply, &copied);
	assert(status <= 0);
	if (!status)
		assert(result.length <= ROOM &&
		       result.length <=
			       (reply.placed ? reply.placed_len : copied));
	if (!reply.placed)
		check_with_gap(data, &call, reply, status);
	return 0;
}
