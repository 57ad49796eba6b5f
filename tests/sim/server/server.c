// SPDX-License-Identifier: BSD-3-Clause
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "tests/sim/server/call.h"

#define DEFAULT_CREDITS 64
#define DEFAULT_SIZE 4096
#define KIB 1024U
#define NFS3_READ 6

/* RFC 8797 4: the magic, then version, flags, send size and receive size. */
static const uint8_t private_magic[] = { 0xf6, 0xab, 0x0e, 0x18, 1 };

struct connection {
	size_t call_limit;
	size_t reply_limit;
	bool invalidate;
	atomic_uint outstanding;
	/* Calls sent under an older, larger grant may still be on their way. */
	atomic_uint largest_grant;
};

struct sim_server_stats sim_server_stats;

static struct sim_server_config script;
static atomic_uint grant;

static pthread_mutex_t waiting_lock = PTHREAD_MUTEX_INITIALIZER;
static CDS_LIST_HEAD(waiting);
static unsigned int nr_waiting;
static enum sim_pause paused;

static void on_accept(struct sim_listener *listener, struct sim_peer *peer,
		      const uint8_t *offer, size_t len,
		      uint8_t answer[SIM_PRIVATE_DATA])
{
	struct connection *connection = sim_zalloc(sizeof(*connection));
	struct sim_server_stats *stats = &sim_server_stats;

	(void)listener;
	peer->context = connection;
	connection->call_limit = KIB;
	connection->reply_limit = KIB;
	connection->largest_grant = 1;
	stats->connections++;
	if (script.no_private_data || len < 8 ||
	    memcmp(offer, private_magic, sizeof(private_magic)) != 0)
		return;

	stats->client_invalidates = offer[5] & 1;
	stats->client_send_size = (offer[6] + 1) * KIB;
	stats->client_recv_size = (offer[7] + 1) * KIB;
	/* Like Linux, it invalidates without setting the flag itself. */
	connection->invalidate = offer[5] & 1 && !script.never_invalidate;
	connection->call_limit = MIN((offer[6] + 1) * KIB, script.recv_size);
	connection->reply_limit = MIN((offer[7] + 1) * KIB, script.send_size);
	answer += script.private_data_offset;
	memcpy(answer, private_magic, sizeof(private_magic));
	answer[6] = (uint8_t)(script.send_size / KIB - 1);
	answer[7] = (uint8_t)(script.recv_size / KIB - 1);
}

/* The call's handle if it has exactly one, else 0. */
static uint32_t sole_handle(const struct wire_header *header)
{
	const struct wire_chunk *chunks[] = { &header->reads, &header->write,
					      &header->reply };
	uint32_t handle = 0;

	for (size_t i = 0; i < 3; i++) {
		for (uint32_t j = 0; j < chunks[i]->count; j++) {
			if (handle && handle != chunks[i]->segments[j].handle)
				return 0;
			handle = chunks[i]->segments[j].handle;
		}
	}
	return handle;
}

static void send_reply(const struct sim_call *call, struct sim_reply *reply)
{
	struct connection *connection = call->peer->context;
	int rc;

	reply->header.credits = grant;
	if (connection->invalidate && reply->header.type != WIRE_ERROR)
		reply->invalidate = sole_handle(&call->header);
	/* Like Linux, it sends such a reply all the same. */
	if (sim_reply_length(reply) > connection->reply_limit)
		sim_server_stats.oversized_replies++;
	if (script.tamper)
		script.tamper(call, reply, script.context);
	if (reply->header.credits > connection->largest_grant)
		connection->largest_grant = reply->header.credits;
	connection->outstanding--;
	if (reply->drop)
		return;
	if (reply->invalidate)
		sim_server_stats.invalidations++;
	rc = sim_reply_send(call->peer, reply);
	if (rc == -ENOBUFS && !script.tamper)
		sim_violation("receive overrun: none was posted for a reply");
	if (rc == -EACCES && !script.tamper)
		sim_violation("a handle could not be invalidated remotely");
}

static void put_aside(struct sim_call *call)
{
	cds_list_add_tail(&call->node, &waiting);
	nr_waiting++;
}

static bool is_nfs3_read(const struct sim_call *call)
{
	const struct call_body *body = &call->rpc.rm_call;

	return body->cb_vers == 3 && body->cb_proc == NFS3_READ;
}

static void serve(struct sim_call *call)
{
	const struct connection *connection = call->peer->context;
	enum sim_verdict verdict = SIM_REPLY;
	struct sim_reply reply = { 0 };

	if (!call->executed) {
		call->executed = true;
		if (!sim_call_pull(call))
			verdict = SIM_DROP;
		else if (script.handle)
			verdict = script.handle(call, script.context);
	}
	if (verdict == SIM_HOLD) {
		pthread_mutex_lock(&waiting_lock);
		put_aside(call);
		pthread_mutex_unlock(&waiting_lock);
		return;
	}
	if (script.places_only_reads && !is_nfs3_read(call))
		call->placed_len = 0;
	if (verdict == SIM_REPLY &&
	    sim_call_push(call,
			  script.prefer_inline ? connection->reply_limit : 0,
			  &reply))
		send_reply(call, &reply);
	free(reply.body);
	sim_call_destroy(call);
}

static void account(const struct sim_call *call, size_t len)
{
	struct connection *connection = call->peer->context;
	struct sim_server_stats *stats = &sim_server_stats;
	const struct wire_header *header = &call->header;

	if (len > connection->call_limit)
		sim_violation("a call of %zu bytes, over the threshold of %zu",
			      len, connection->call_limit);
	if (++connection->outstanding > connection->largest_grant)
		sim_violation("receive overrun: more calls than credits");
	if (sim_call_is_null(call))
		stats->nulls++;
	else
		stats->calls++;
	if (header->type == WIRE_NOMSG)
		stats->long_calls++;
	else if (header->reads.count)
		stats->read_chunks++;
	stats->write_chunks += header->write.count != 0;
	stats->reply_chunks += header->reply.count != 0;
}

static void on_receive(struct sim_listener *listener, struct sim_peer *peer,
		       const uint8_t *message, size_t len)
{
	struct sim_call *call;
	bool wait;

	(void)listener;
	if (script.intercept &&
	    script.intercept(peer, message, len, script.context))
		return;
	call = sim_call_create(peer, message, len);
	if (!call)
		return;
	account(call, len);
	pthread_mutex_lock(&waiting_lock);
	wait = paused == SIM_PAUSE_ALL || (paused && !sim_call_is_null(call));
	if (wait)
		put_aside(call);
	pthread_mutex_unlock(&waiting_lock);
	if (!wait)
		serve(call);
}

void sim_server_listen(bool listening)
{
	static struct sim_listener listener = { SIM_PORT, on_accept,
						on_receive };

	sim_listen(listening ? &listener : NULL);
}

void sim_server_start(const struct sim_server_config *config)
{
	script = *config;
	script.send_size = script.send_size ? script.send_size : DEFAULT_SIZE;
	script.recv_size = script.recv_size ? script.recv_size : DEFAULT_SIZE;
	grant = script.credits ? script.credits : DEFAULT_CREDITS;
	memset(&sim_server_stats, 0, sizeof(sim_server_stats));
	sim_server_listen(true);
}

static struct sim_call *take_waiting(unsigned int place)
{
	struct sim_call *call = NULL;

	pthread_mutex_lock(&waiting_lock);
	if (nr_waiting) {
		struct cds_list_head *node = waiting.next;

		for (place %= nr_waiting--; place; place--)
			node = node->next;
		cds_list_del(node);
		call = cds_list_entry(node, struct sim_call, node);
	}
	pthread_mutex_unlock(&waiting_lock);
	return call;
}

void sim_server_stop(void)
{
	struct sim_call *call;

	sim_server_listen(false);
	sim_server_pause(SIM_PAUSE_NONE);
	while ((call = take_waiting(0)))
		sim_call_destroy(call);
}

void sim_server_grant(unsigned int credits)
{
	grant = credits;
}

void sim_server_pause(enum sim_pause pause)
{
	pthread_mutex_lock(&waiting_lock);
	paused = pause;
	pthread_mutex_unlock(&waiting_lock);
}

unsigned int sim_server_waiting(void)
{
	unsigned int count;

	pthread_mutex_lock(&waiting_lock);
	count = nr_waiting;
	pthread_mutex_unlock(&waiting_lock);
	return count;
}

bool sim_server_release(unsigned int place)
{
	struct sim_call *call = take_waiting(place);

	if (!call)
		return false;
	serve(call);
	return true;
}

void sim_server_resume(void)
{
	sim_server_pause(SIM_PAUSE_NONE);
	for (unsigned int left = sim_server_waiting(); left; left--)
		sim_server_release(0);
}
