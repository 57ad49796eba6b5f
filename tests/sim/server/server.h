/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A scripted RPC-over-RDMA server on the simulated verbs. It places data as
 * Linux's server does, and counts any breach of RFC 8166 as a violation.
 *
 * A test supplies a handler, which decodes call->args and encodes
 * call->results. The hooks run inside the client's ibv_post_send(), on any
 * thread, or inside sim_server_release(). They may use the simulator's
 * controls, but neither the client nor cmocka's assertions.
 */
#ifndef TESTS_SIM_SERVER_SERVER_H
#define TESTS_SIM_SERVER_SERVER_H

#include <stdatomic.h>
#include <stdio.h>
#include <urcu/list.h>

#include "tests/sim/server/wire.h"
#include "tests/sim/verbs/sim.h"

#define SIM_PORT 20049

struct sim_call {
	struct sim_peer *peer;
	struct wire_header header;
	struct rpc_msg rpc; /* the call's header; rm_call.cb_proc and so on */
	uint8_t *message; /* the whole RPC call, with its Read chunk put back */
	size_t message_len;
	XDR args;

	/* The reply starts as a plain success, which a handler may alter. */
	struct rpc_msg reply;
	XDR results; /* it grows as needed */
	uint32_t rdma_error; /* if not 0, RDMA_ERROR is the reply */

	/* The server's own. */
	struct cds_list_head node;
	bool executed;
	char *results_data;
	size_t results_len;
	FILE *results_stream;
	size_t placed_at, placed_len;
	char auth[2 * MAX_AUTH_BYTES];
};

/* A reply whose chunks have been written, just before it is sent. */
struct sim_reply {
	struct wire_header header;
	uint8_t *body; /* what follows the header inline */
	size_t body_len;
	uint32_t invalidate;
	size_t truncate_to; /* of the whole message, if not 0 */
	bool drop;
};

enum sim_verdict {
	SIM_REPLY,
	SIM_HOLD, /* the reply waits for sim_server_release() */
	SIM_DROP, /* there is no reply, and its credit is lost */
};

/* Zero gives what Linux does: 64 credits, and thresholds of 4 KiB. */
struct sim_server_config {
	/* Without one, every call succeeds with no results. */
	enum sim_verdict (*handle)(struct sim_call *call, void *context);
	/* Makes a hostile server, and turns off the checks that it could trip.
	 */
	void (*tamper)(const struct sim_call *call, struct sim_reply *reply,
		       void *context);
	/* Sees each Send first, and returns true if it has dealt with it. */
	bool (*intercept)(struct sim_peer *peer, const uint8_t *message,
			  size_t len, void *context);
	void *context;

	unsigned int credits;
	unsigned int send_size;
	unsigned int recv_size;
	bool no_private_data;
	unsigned int private_data_offset;
	bool never_invalidate;
	bool prefer_inline; /* leaves a Reply chunk unused if the reply fits */
	/* As Ganesha does; other NFSv3 results stay in the message. */
	bool places_only_reads;
};

struct sim_server_stats {
	atomic_uint connections;
	atomic_uint calls; /* NULL calls apart */
	atomic_uint nulls;
	atomic_uint read_chunks;
	atomic_uint write_chunks;
	atomic_uint reply_chunks;
	atomic_uint long_calls;
	atomic_uint invalidations;
	atomic_uint oversized_replies;
	/* From the latest connection's private data. */
	atomic_uint client_send_size;
	atomic_uint client_recv_size;
	atomic_bool client_invalidates;
};

extern struct sim_server_stats sim_server_stats;

/* There is one server at a time. Stop it after the clients have closed. */
void sim_server_start(const struct sim_server_config *config);
void sim_server_stop(void);
/* Opens or closes the port; connections stay. */
void sim_server_listen(bool listening);
void sim_server_grant(unsigned int credits);

enum sim_pause {
	SIM_PAUSE_NONE,
	SIM_PAUSE_CALLS, /* all but NULL calls */
	SIM_PAUSE_ALL,
};

/* Calls that arrive from now on wait, unread, for sim_server_release(). */
void sim_server_pause(enum sim_pause pause);
unsigned int sim_server_waiting(void);
/* Serves the waiting call at this place, modulo their number, if any. */
bool sim_server_release(unsigned int place);
/* Ends a pause, and serves the calls that wait now, oldest first. */
void sim_server_resume(void);

/* Encodes an opaque into the results, to go by Write chunk if there is one. */
void sim_call_place(struct sim_call *call, const void *data, uint32_t len);
/* Encodes and sends a message, outside the credit accounts. */
int sim_reply_send(struct sim_peer *peer, const struct sim_reply *reply);

#endif
