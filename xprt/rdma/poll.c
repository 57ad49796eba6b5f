// SPDX-License-Identifier: BSD-3-Clause
/*
 * Polls for completions. The CQ is always either armed or has an event waiting
 * in its channel, so anyone may sleep on the descriptor at any time: whoever
 * takes the event arms the CQ again, and then polls it.
 */
#include "xprt/rdma/rdma.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define POLL_BATCH 32
#define EVENTS_PER_ACK 1024

bool status_blames_calls(enum ibv_wc_status status)
{
	switch (status) {
	case IBV_WC_LOC_LEN_ERR:
	case IBV_WC_LOC_PROT_ERR:
	case IBV_WC_LOC_ACCESS_ERR:
	case IBV_WC_MW_BIND_ERR:
	case IBV_WC_REM_INV_REQ_ERR:
	case IBV_WC_REM_ACCESS_ERR:
	case IBV_WC_REM_OP_ERR:
		return true;
	default:
		return false;
	}
}

/* Only the id and the status of a failed completion mean anything. */
static void take_failure(struct rdma_endpoint *rep,
			 const struct ibv_wc *completion)
{
	enum ibv_wc_status status = completion->status;

	if (work_kind_of(completion->wr_id) == WORK_SELF_TEST &&
	    status != IBV_WC_WR_FLUSH_ERR)
		hint_set(rep->domain->memreg, MEMREG_CALL);
	rep->ep.blame_calls |= status_blames_calls(status);
	endpoint_fail(
		&rep->ep,
		status == IBV_WC_RETRY_EXC_ERR ? -EHOSTUNREACH : -ECONNABORTED,
		"%s: %s", rep->ep.terms.device, ibv_wc_status_str(status));
}

static uint32_t number_of(const struct ibv_wc *completion)
{
	return (uint32_t)(completion->wr_id >> WORK_KIND_BITS);
}

/* All but a Receive that succeeded on an endpoint that lives. */
static __attribute__((noinline)) void
take_other(struct rdma_endpoint *rep, const struct ibv_wc *completion)
{
	uint32_t number = number_of(completion);

	if (completion->status != IBV_WC_SUCCESS)
		take_failure(rep, completion);
	if (completion->status != IBV_WC_SUCCESS || !rep->ep.can_send)
		return;
	switch (work_kind_of(completion->wr_id)) {
	case WORK_PROBE:
		rep->ep.probe_delivered = true;
		/* fall through */
	case WORK_SEND:
		rep->ring_tail = number;
		break;
	case WORK_INVALIDATE:
		reply_deliver(rep, &rep->slots->each[number]);
		break;
	default:
		break;
	}
}

static __attribute__((noinline)) void take_event(struct rdma_endpoint *rep)
{
	struct ibv_cq *cq;
	void *context;
	int error;

	if (ibv_get_cq_event(rep->completions, &cq, &context)) {
		if (errno != EAGAIN && errno != EINTR)
			endpoint_fail(&rep->ep, -EIO, "ibv_get_cq_event: %s",
				      strerror(errno));
		return;
	}
	if (++rep->unacked_events == EVENTS_PER_ACK) {
		ibv_ack_cq_events(cq, rep->unacked_events);
		rep->unacked_events = 0;
	}
	error = abs(ibv_req_notify_cq(cq, 0));
	if (error)
		endpoint_fail(&rep->ep, -error, "ibv_req_notify_cq: %s",
			      strerror(error));
}

static void repost_receives(struct rdma_endpoint *rep)
{
	struct ibv_recv_wr *bad;
	int error = abs(ibv_post_recv(rep->qp, rep->to_repost, &bad));

	rep->to_repost = NULL;
	if (error)
		endpoint_fail(&rep->ep, -error, "ibv_post_recv: %s",
			      strerror(error));
}

/* It ends however much the server sends: receives are reposted only after. */
void rdma_poll(struct endpoint *ep, bool rearm)
{
	struct rdma_endpoint *rep = rdma_endpoint(ep);
	struct ibv_wc completions[POLL_BATCH];
	const struct ibv_wc *next;

	if (rearm)
		take_event(rep);
	do {
		int count = ep->can_send ? ibv_poll_cq(rep->cq, POLL_BATCH,
						       completions) :
					   0;

		if (count < 0)
			endpoint_fail(ep, -EIO, "ibv_poll_cq failed");
		for (next = completions; count > 0; next++, count--) {
			if (next->status == IBV_WC_SUCCESS && ep->can_send &&
			    work_kind_of(next->wr_id) == WORK_RECEIVE)
				reply_received(rep, number_of(next), next);
			else
				take_other(rep, next);
		}
	} while (next == completions + POLL_BATCH);
	if (rep->to_repost && ep->can_send)
		repost_receives(rep);
}
