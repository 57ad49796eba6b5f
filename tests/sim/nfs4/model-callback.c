// SPDX-License-Identifier: BSD-3-Clause
/* The model's back channel, and the calls that a test makes on it. */
#include <arpa/inet.h>
#include <errno.h>

#include "tests/sim/nfs4/message.h"

#define CALLBACK_PROGRAM 0x40000000
#define HEADERS 13 /* words of a reply, up to its results */
#define MAX_WORDS 256

static uint32_t last_xid, last_sequence;

void model_bind(const struct message *message, uint32_t session)
{
	if (session != model.back_session)
		last_sequence = 0;
	model.back_session = session;
	model.back_peer = message->call->peer;
}

bool model_take_answer(struct sim_peer *peer, const uint8_t *bytes, size_t len,
		       void *context)
{
	uint32_t words[MAX_WORDS] = { 0 };
	size_t count = len / sizeof(*words);

	(void)peer;
	(void)context;
	if (count < HEADERS || count > MAX_WORDS)
		return false;
	memcpy(words, bytes, count * sizeof(*words));
	if (words[4] || words[5] || words[6] || words[8] != htonl(REPLY))
		return false;
	model.answer_words = count - HEADERS;
	for (size_t i = HEADERS; i < count; i++)
		model.answer[i - HEADERS] = ntohl(words[i]);
	model.accept_status = ntohl(words[HEADERS - 1]);
	model.answers++;
	return true;
}

int model_call(uint32_t procedure, const uint32_t *args, size_t count)
{
	uint32_t xid = ++last_xid;
	uint32_t words[MAX_WORDS] = {
		xid, 1,	   2, WIRE_MSG,		0, 0,	     0,
		xid, CALL, 2, CALLBACK_PROGRAM, 1, procedure
	};
	const size_t start = 17; /* after two of AUTH_NONE */
	struct sim_peer *peer = model.back_peer;

	for (size_t i = 0; i < count; i++)
		words[start + i] = args[i];
	for (size_t i = 0; i < start + count; i++)
		words[i] = htonl(words[i]);
	return peer ? sim_peer_send(peer, words,
				    (start + count) * sizeof(*words), 0) :
		      -ENOTCONN;
}

int model_call_op(const uint32_t *op, size_t count)
{
	uint32_t words[MAX_WORDS] = { MODEL_CB_COMPOUND(2),
				      MODEL_CB_SEQUENCE(0), 0 };
	const size_t start = 14, sequence_at = 9;

	model_lock();
	words[sequence_at] = ++last_sequence;
	model_unlock();
	memcpy(words + start, op, count * sizeof(*op));
	return model_call(CB_COMPOUND, words, start + count);
}
