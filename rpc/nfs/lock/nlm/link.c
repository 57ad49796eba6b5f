// SPDX-License-Identifier: BSD-3-Clause
#include "rpc/nfs/lock/nlm/link.h"

#include <string.h>
#include <urcu/compiler.h>

#include "rpc/nfs/core/clock.h"

#define OPEN_TIMEOUT_MS 3000
#define SLICE_MS 100

struct exchange {
	struct nlm_link *link;
	int ended;
	int status;
};

static struct nfs3_service service_for(const struct nlm_link *link,
				       uint32_t program, uint32_t version)
{
	const struct nlm_identity *identity = link->identity;
	const struct rpcrdma_config config = {
		.size = sizeof(config),
		.server = identity->server,
		.localports = *identity->source ? identity->source : NULL,
		.program = program,
		.version = version,
		.proto = RPCRDMA_PROTO_TCP,
		.wait = RPCRDMA_WAIT_EVENT,
		.resvport = program == NLM_PROGRAM ? link->resvport :
						     RPCRDMA_RESVPORT_NEVER,
		.open_timeout_ms = OPEN_TIMEOUT_MS,
	};

	return (struct nfs3_service){ .config = config };
}

void nlm_link_read_state(struct nlm_link *link)
{
	struct nfs3_service statd = service_for(link, NSM_PROGRAM, NSM_VERSION);
	uint32_t state = 0;
	struct rpcrdma_request request = { .procedure = NSM_STAT,
					   .encode = nsm_encode_stat,
					   .decode = nsm_decode_stat,
					   .result = &state };
	int rc = nfs3_service_locate(&statd) ?: nfs3_service_open(&statd);

	link->unmonitored = rc == -ECONNREFUSED;
	rc = rc ?: nfs3_service_call(&statd, &request);
	nfs3_service_close(&statd);
	link->incarnation.state = rc ? 0 : state;
}

static void note_break(struct rpcrdma_listener *listener,
		       const struct rpcrdma_event *event)
{
	struct nlm_link *link =
		caa_container_of(listener, struct nlm_link, listener);

	(void)event;
	link->broken = true;
	if (link->on_break)
		sem_post(link->on_break);
}

int nlm_link_open(struct nlm_link *link)
{
	struct rpcrdma_connection_info info = { .size = sizeof(info) };
	struct nfs3_service *service = &link->service;
	int rc;

	*service = service_for(link, NLM_PROGRAM, NLM_VERSION);
	rc = nfs3_service_locate(service) ?: nfs3_service_open(service);
	if (rc)
		return rc;
	link->opened_at = nfs_now_ns();
	link->broken = false;
	link->timed_out = false;
	link->incarnation.port = service->config.port;
	link->listener.notify = note_break;
	rpcrdma_listener_add(service->stream, &link->listener);
	rpcrdma_connection_info(service->stream, 0, &info);
	if (!*link->identity->source)
		memcpy(link->identity->source, info.local_address,
		       sizeof(link->identity->source));
	return 0;
}

void nlm_link_close(struct nlm_link *link)
{
	nfs3_service_close(&link->service);
}

static int is_first_connection(void *context, uint64_t connected_ns)
{
	const struct exchange *exchange = context;

	return connected_ns <= exchange->link->opened_at ? 0 : -ENOTCONN;
}

static void ended(void *context, int status)
{
	struct exchange *exchange = context;

	exchange->status = status;
	rpcrdma_wake(exchange->link->service.stream, &exchange->ended);
}

static int errno_of(uint32_t status)
{
	static const int errors[] = {
		[NLM_GRANTED] = 0,
		[NLM_DENIED] = -EAGAIN,
		[NLM_DENIED_NOLOCKS] = -ENOLCK,
		[NLM_BLOCKED] = -EBADMSG, /* we never ask to wait */
		[NLM_DENIED_GRACE_PERIOD] = -EINPROGRESS,
		[NLM_DEADLOCK] = -EAGAIN,
		[NLM_ROFS] = -EROFS,
		[NLM_STALE_FH] = -ESTALE,
		[NLM_FBIG] = -EOVERFLOW,
		[NLM_FAILED] = -ENOLCK,
	};

	return status < CAA_ARRAY_SIZE(errors) ? errors[status] : -EREMOTEIO;
}

static int call_once(struct nlm_link *link, struct nlm_message *message)
{
	struct rpcrdma_client *client = link->service.stream;
	struct exchange exchange = { .link = link };
	const struct rpcrdma_request request = {
		.size = sizeof(request),
		.procedure = message->procedure,
		.flags = RPCRDMA_CALL_PINNED,
		.cred = &message->cred,
		.encode = nlm_encode,
		.args = message,
		.decode = nlm_decode,
		.result = message,
		.reply_max = NLM_REPLY_BYTES,
		.timeout_ms = link->timeout_ms,
		.done = ended,
		.context = &exchange,
		.may_send = is_first_connection,
	};
	int rc;

	message->identity = link->identity;
	message->status = NLM_GRANTED;
	rc = rpcrdma_submit(client, &request);
	while (!rc && rpcrdma_wait(client, &exchange.ended, SLICE_MS))
		if (link->gives_up(link->context))
			rpcrdma_shutdown(client);
	rc = rc ?: exchange.status;
	if (rc == -ENOTCONN || rc == -ETIMEDOUT || rc == -ESHUTDOWN) {
		link->timed_out = rc == -ETIMEDOUT;
		link->broken = true;
		return -ENOTCONN;
	}
	rc = rc ?: errno_of(message->status);
	link->nr_served += !rc || rc == -EAGAIN;
	return rc;
}

static int lock_once(struct nlm_link *link, struct nlm_message *message,
		     bool unmonitored)
{
	int rc;

	message->procedure = unmonitored ? NLM_UNMONITORED_LOCK : NLM_LOCK;
	rc = call_once(link, message);
	if (!rc || rc == -EAGAIN)
		link->unmonitored = unmonitored;
	if (rc != -ENOSYS)
		return rc;
	message->status = NLM_DENIED_NOLOCKS;
	return -ENOLCK;
}

/*
 * We need no notices from the server's statd, so either kind of LOCK will do.
 * Without one, Linux's lockd stalls for half a minute over the usual kind.
 */
int nlm_link_call(struct nlm_link *link, struct nlm_message *message)
{
	int rc;

	if (message->procedure != NLM_LOCK)
		return call_once(link, message);
	rc = lock_once(link, message, link->unmonitored);
	if (rc == -ENOLCK && message->status == NLM_DENIED_NOLOCKS)
		rc = lock_once(link, message, !link->unmonitored);
	return rc;
}
