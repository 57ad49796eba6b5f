// SPDX-License-Identifier: BSD-3-Clause
/*
 * The making and the end of an endpoint's CQ and QP. They are in our own
 * context and the id is in librdmacm's, so we move the QP through its states
 * ourselves.
 */
#include "xprt/rdma/rdma.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/random.h>
#include <unistd.h>

#include "xprt/rdma/device_events.h"
#include "xprt/rdma/supplies.h"
#include "xprt/rdma/sizes.h"
#include "xprt/rdma/verbs.h"

/* In turn, from a random one, or every process would load the first. */
static int choose_vector(const struct ibv_context *verbs)
{
	static unsigned int next; /* the connect worker's */

	if (!next && getrandom(&next, sizeof(next), GRND_NONBLOCK) < 0)
		next = 1;
	/* A child has its parent's count. */
	return (int)((next++ + (unsigned int)getpid()) %
		     (unsigned int)MAX(verbs->num_comp_vectors, 1));
}

int completions_create(struct rdma_endpoint *rep, struct cause *cause)
{
	struct ibv_context *verbs = rep->domain->device->verbs;

	rep->vector = choose_vector(verbs);
	fork_hold_off();
	rep->completions = ibv_create_comp_channel(verbs);
	if (rep->completions)
		parent_fd_mark(&rep->ep.fd_mark, rep->completions->fd);
	fork_allow();
	if (!rep->completions)
		return cause_from_errno(cause, "ibv_create_comp_channel");
	rep->ep.fd = rep->completions->fd;
	return set_nonblocking(rep->ep.fd, cause);
}

static int create_cq(struct rdma_endpoint *rep, struct cause *cause)
{
	rep->cq = ibv_create_cq(rep->domain->device->verbs, (int)cq_depth(rep),
				rep, rep->completions, rep->vector);
	if (!rep->cq)
		return cause_from_errno(cause, "ibv_create_cq");
	errno = abs(ibv_req_notify_cq(rep->cq, 0));
	return errno ? cause_from_errno(cause, "ibv_req_notify_cq") : 0;
}

static void destroy_cq(struct rdma_endpoint *rep)
{
	struct device *device = rep->domain->device;

	if (rep->unacked_events)
		ibv_ack_cq_events(rep->cq, rep->unacked_events);
	pthread_mutex_lock(&device->event_lock);
	VERBS_DESTROY(ibv_destroy_cq, rep->cq);
	pthread_mutex_unlock(&device->event_lock);
	rep->cq = NULL;
}

static int create_qp(struct rdma_endpoint *rep, uint32_t inline_data,
		     struct cause *cause)
{
	struct ibv_qp_init_attr attr = {
		.qp_type = IBV_QPT_RC,
		.send_cq = rep->cq,
		.recv_cq = rep->cq,
		.cap = { .max_send_wr = send_depth(rep),
			 .max_recv_wr = receive_depth(rep),
			 .max_send_sge = 1,
			 .max_recv_sge = 1,
			 .max_inline_data = inline_data },
	};

	rep->qp = ibv_create_qp(rep->domain->pd, &attr);
	if (!rep->qp)
		return cause_from_errno(cause, "ibv_create_qp");
	rep->max_inline_data = attr.cap.max_inline_data;
	return 0;
}

int qp_create(struct rdma_endpoint *rep, uint32_t inline_data,
	      struct cause *cause)
{
	int rc = create_cq(rep, cause);

	if (!rc)
		rc = create_qp(rep, inline_data, cause);
	if (rc)
		destroy_cq(rep);
	return rc;
}

static bool is_iwarp(const struct rdma_endpoint *rep)
{
	return rep->domain->device->verbs->device->transport_type ==
	       IBV_TRANSPORT_IWARP;
}

static int move_qp(struct rdma_endpoint *rep, enum ibv_qp_state state,
		   struct cause *cause)
{
	struct ibv_qp_attr attr = { .qp_state = state };
	int mask;

	if (rdma_init_qp_attr(rep->id, &attr, &mask))
		return cause_from_errno(cause, "rdma_init_qp_attr");
	errno = abs(ibv_modify_qp(rep->qp, &attr, mask));
	return errno ? cause_from_errno(cause, "ibv_modify_qp") : 0;
}

int qp_connect(struct rdma_endpoint *rep, struct rdma_conn_param *param,
	       struct cause *cause)
{
	int rc = move_qp(rep, IBV_QPS_INIT, cause);

	param->qp_num = rep->qp->qp_num;
	if (!rc && rdma_connect(rep->id, param))
		rc = cause_from_errno(cause, "rdma_connect");
	return rc;
}

/* INIT comes again, since only now does it give the server its rights. */
int qp_establish(struct rdma_endpoint *rep, struct cause *cause)
{
	int rc;

	if (is_iwarp(rep))
		return 0; /* its driver has done all this */
	rc = move_qp(rep, IBV_QPS_INIT, cause);
	if (!rc)
		rc = move_qp(rep, IBV_QPS_RTR, cause);
	if (!rc)
		rc = move_qp(rep, IBV_QPS_RTS, cause);
	if (!rc && rdma_establish(rep->id))
		rc = cause_from_errno(cause, "rdma_establish");
	return rc;
}

/* A courtesy to the server: we wait for nothing that it causes. */
void qp_disconnect(struct rdma_endpoint *rep)
{
	/* On iWARP that asks for a graceful close. */
	struct ibv_qp_attr attr = { .qp_state = is_iwarp(rep) ? IBV_QPS_SQD :
								IBV_QPS_ERR };

	if (!ibv_modify_qp(rep->qp, &attr, IBV_QP_STATE))
		rdma_disconnect(rep->id);
}

/* The error that killed the QP may be behind the news of its death. */
static void look_for_blame(struct rdma_endpoint *rep)
{
	uint32_t left = cq_depth(rep);
	struct ibv_wc completion;
	bool blame = false;

	while (rep->slots && left-- && ibv_poll_cq(rep->cq, 1, &completion) > 0)
		blame |= status_blames_calls(completion.status);

	pthread_mutex_lock(&rep->ep.conn->lock);
	rep->ep.blame_calls |= blame;
	memset(&rep->watched, 0, sizeof(rep->watched));
	pthread_mutex_unlock(&rep->ep.conn->lock);
}

/* A QP that cannot be destroyed must at least be inert, and have no window. */
static int destroy_or_disable_qp(struct rdma_endpoint *rep)
{
	struct ibv_qp_attr attr = { .qp_state = IBV_QPS_ERR };
	int rc = rep->qp ? ibv_destroy_qp(rep->qp) : 0;

	if (rc && rc != EIO) {
		ibv_modify_qp(rep->qp, &attr, IBV_QP_STATE);
		supplies_destroy_windows(rep);
	}
	return rc;
}

void qp_destroy(struct rdma_endpoint *rep)
{
	struct device *device = rep->domain->device;

	pthread_mutex_lock(&device->event_lock);
	device_events_read_locked(device);
	look_for_blame(rep);
	/* Soft-RoCE keeps a QP to which a window is bound. */
	if (rep->domain->is_soft_roce)
		supplies_destroy_windows(rep);
	VERBS_DESTROY(destroy_or_disable_qp, rep);
	pthread_mutex_unlock(&device->event_lock);
}

void completions_destroy(struct rdma_endpoint *rep)
{
	destroy_cq(rep);
	/* libibverbs goes on counting a CQ that a removed adapter took away. */
	if (rep->completions)
		rep->completions->refcnt = 0;
	fork_hold_off();
	parent_fd_unmark(&rep->ep.fd_mark);
	VERBS_DESTROY(ibv_destroy_comp_channel, rep->completions);
	fork_allow();
}
