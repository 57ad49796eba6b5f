// SPDX-License-Identifier: BSD-3-Clause
/* Queue pairs: their lifetime, and what the far end can do to them. */
#include <errno.h>
#include <unistd.h>

#include "tests/sim/verbs/internal.h"

static uint32_t qps_made;
static atomic_bool teardown_delayed;
static atomic_bool teardown_waiting;

static int check_limits(const struct sim_profile *profile,
			struct ibv_qp_init_attr *attr)
{
	struct ibv_qp_cap *cap = &attr->cap;
	uint32_t max_wr = (uint32_t)profile->max_qp_wr;
	uint32_t max_sge = (uint32_t)profile->max_sge;

	if (attr->qp_type != IBV_QPT_RC || !attr->send_cq || !attr->recv_cq ||
	    !cap->max_send_wr || cap->max_send_wr > max_wr ||
	    !cap->max_recv_wr || cap->max_recv_wr > max_wr ||
	    cap->max_send_sge > max_sge || cap->max_recv_sge > max_sge) {
		sim_violation("a QP beyond the limits of %s", profile->name);
		return EINVAL;
	}
	if (profile->trims_inline && cap->max_inline_data > profile->max_inline)
		cap->max_inline_data = profile->max_inline;
	/* No query gives this limit, so trying is the only way to learn it. */
	return cap->max_inline_data > profile->max_inline ? EINVAL : 0;
}

static int check_create(const struct sim_pd *pd, struct ibv_qp_init_attr *attr)
{
	int error;

	if (!sim_object_usable(&pd->object, "ibv_create_qp"))
		return EINVAL;
	error = sim_enter_device(SIM_CREATE_QP, pd->object.device);
	if (!error)
		error = check_limits(pd->object.device->profile, attr);
	if (!error && (attr->send_cq->context != pd->ibv.context ||
		       attr->recv_cq->context != pd->ibv.context)) {
		sim_violation("a QP whose CQ and PD are of two contexts");
		error = EINVAL;
	}
	return error;
}

struct ibv_qp *ibv_create_qp(struct ibv_pd *pd,
			     struct ibv_qp_init_attr *qp_init_attr)
{
	struct sim_device *device = SIM_OF(pd, sim_pd)->object.device;
	struct sim_qp *qp;
	size_t locked = 0;
	int error;

	SIM_GUARD(&sim_lock);
	error = check_create(SIM_OF(pd, sim_pd), qp_init_attr);
	if (!error)
		error = sim_lock_qp(device, &qp_init_attr->cap, &locked);
	if (error)
		return sim_null(error);
	qp = sim_object_create(SIM_QP, sizeof(*qp), sizeof(qp->ibv), device);
	qp->object.locked = locked;
	qp->object.context = SIM_OF(pd->context, sim_context);
	qp->number = ++qps_made;
	qp->ibv = (struct ibv_qp){
		.context = pd->context,
		.qp_context = qp_init_attr->qp_context,
		.pd = pd,
		.send_cq = qp_init_attr->send_cq,
		.recv_cq = qp_init_attr->recv_cq,
		.qp_num = qp->number,
		.state = IBV_QPS_RESET,
		.qp_type = IBV_QPT_RC,
	};
	qp->pd = SIM_OF(pd, sim_pd);
	qp->send_cq = SIM_OF(qp_init_attr->send_cq, sim_cq);
	qp->recv_cq = SIM_OF(qp_init_attr->recv_cq, sim_cq);
	qp->pd->object.users++;
	qp->send_cq->object.users++;
	qp->recv_cq->object.users++;
	qp->cap = qp_init_attr->cap;
	qp->signal_all = qp_init_attr->sq_sig_all;
	qp->state = IBV_QPS_RESET;
	pthread_mutex_init(&qp->lock, NULL);
	sim_queues_create(qp);
	return &qp->ibv;
}

void sim_delay_teardown(bool delayed)
{
	teardown_delayed = delayed;
}

bool sim_teardown_is_waiting(void)
{
	return teardown_waiting && teardown_delayed;
}

int ibv_destroy_qp(struct ibv_qp *qp)
{
	struct sim_qp *pair = SIM_OF(qp, sim_qp);
	int error;

	while (teardown_delayed) {
		teardown_waiting = true;
		usleep(100);
	}
	teardown_waiting = false;
	SIM_GUARD(&sim_lock);
	error = sim_object_may_destroy(&pair->object, SIM_DESTROY_QP);
	if (error)
		return error;
	if (pair->windows && pair->object.device->profile->software)
		return EBUSY;

	pthread_mutex_lock(&pair->lock);
	pair->state = IBV_QPS_RESET;
	pair->halted = true;
	sim_queues_destroy(pair);
	pthread_mutex_unlock(&pair->lock);
	sim_async_discard(pair->object.context, &pair->object);
	sim_object_await_acks(&pair->object);
	pair->pd->object.users--;
	pair->send_cq->object.users--;
	pair->recv_cq->object.users--;
	if (pair->id)
		pair->id->object.users--;
	return sim_object_destroy(&pair->object);
}

static bool may_move(const struct sim_qp *qp, enum ibv_qp_state to, int mask)
{
	bool iwarp = qp->object.device->profile->iwarp;

	switch (to) {
	case IBV_QPS_INIT:
		return qp->state <= IBV_QPS_INIT && mask & IBV_QP_PORT;
	case IBV_QPS_RTR:
		return qp->state == IBV_QPS_INIT && mask & IBV_QP_AV && !iwarp;
	case IBV_QPS_RTS:
		return qp->state == IBV_QPS_RTR && mask & IBV_QP_SQ_PSN;
	case IBV_QPS_SQD:
		return iwarp;
	default:
		return to == IBV_QPS_ERR;
	}
}

int ibv_modify_qp(struct ibv_qp *qp, struct ibv_qp_attr *attr, int attr_mask)
{
	struct sim_qp *pair = SIM_OF(qp, sim_qp);
	int error = sim_enter(SIM_MODIFY_QP);

	if (!sim_object_usable(&pair->object, "ibv_modify_qp"))
		return EINVAL;
	if (error || sim_device_pulled(pair->object.device))
		return error ? error : EIO;
	SIM_GUARD(&pair->lock);
	if (!(attr_mask & IBV_QP_STATE) ||
	    !may_move(pair, attr->qp_state, attr_mask))
		return EINVAL;
	if (attr_mask & IBV_QP_ACCESS_FLAGS)
		pair->access = attr->qp_access_flags;
	pair->closing |= attr->qp_state >= IBV_QPS_SQD;
	/* SQD closes gracefully: the peer's requests still take effect. */
	if (attr->qp_state == IBV_QPS_ERR)
		sim_qp_fail(pair, IBV_WC_WR_FLUSH_ERR);
	else if (attr->qp_state != IBV_QPS_SQD)
		pair->state = attr->qp_state;
	return 0;
}

int ibv_query_qp(struct ibv_qp *qp, struct ibv_qp_attr *attr, int attr_mask,
		 struct ibv_qp_init_attr *init_attr)
{
	struct sim_qp *pair = SIM_OF(qp, sim_qp);
	int error;

	SIM_GUARD(&sim_lock);
	if (!sim_object_usable(&pair->object, "ibv_query_qp"))
		return EINVAL;
	error = sim_enter_device(SIM_QUERY_QP, pair->object.device);
	if (error)
		return error;
	*init_attr = (struct ibv_qp_init_attr){ .cap = pair->cap };
	*attr = (struct ibv_qp_attr){ .cap = pair->cap, .port_num = 1 };
	pthread_mutex_lock(&pair->lock);
	attr->qp_state = pair->state;
	pthread_mutex_unlock(&pair->lock);
	if (attr_mask & IBV_QP_AV && !pair->object.device->profile->iwarp) {
		attr->ah_attr.is_global =
			!pair->object.device->profile->infiniband;
		attr->ah_attr.port_num = 1;
		attr->ah_attr.grh.sgid_index = SIM_GID_INDEX;
	}
	return 0;
}

static struct sim_qp *qp_of(struct sim_peer *peer)
{
	return caa_container_of(peer, struct sim_qp, peer);
}

static bool reachable(const struct sim_qp *qp)
{
	return qp->state == IBV_QPS_RTS && !qp->halted && !qp->loss &&
	       !qp->unconfirmed;
}

/* Takes the outcome of the peer's request, and drops the QP's lock. */
static int settle(struct sim_qp *qp, int rc)
{
	bool closing = qp->closing;

	if (rc == -EACCES) {
		sim_async_raise(qp->object.context, IBV_EVENT_QP_ACCESS_ERR,
				&qp->object);
		sim_qp_fail(qp, IBV_WC_WR_FLUSH_ERR);
	} else if (rc == -EMSGSIZE) {
		sim_qp_fail(qp, IBV_WC_LOC_LEN_ERR);
	}
	pthread_mutex_unlock(&qp->lock);
	if (!rc || rc == -ENOTCONN)
		return rc;
	sim_peer_hang_up(&qp->peer);
	return closing ? -ENOTCONN : rc;
}

static int transfer(struct sim_qp *qp, uint32_t rkey, uint64_t address,
		    void *data, size_t len, unsigned int access)
{
	int rc = -ENOTCONN;

	pthread_mutex_lock(&qp->lock);
	if (reachable(qp))
		rc = qp->access & access && sim_key_copy(qp, rkey, address,
							 data, len, access) ?
			     0 :
			     -EACCES;
	return settle(qp, rc);
}

int sim_peer_read(struct sim_peer *peer, uint32_t rkey, uint64_t address,
		  void *data, size_t len)
{
	return transfer(qp_of(peer), rkey, address, data, len,
			IBV_ACCESS_REMOTE_READ);
}

int sim_peer_write(struct sim_peer *peer, uint32_t rkey, uint64_t address,
		   const void *data, size_t len)
{
	return transfer(qp_of(peer), rkey, address, (void *)data, len,
			IBV_ACCESS_REMOTE_WRITE);
}

int sim_peer_send(struct sim_peer *peer, const void *message, size_t len,
		  uint32_t invalidate)
{
	struct sim_qp *qp = qp_of(peer);
	int rc = -ENOTCONN;

	pthread_mutex_lock(&qp->lock);
	if (reachable(qp))
		rc = sim_qp_receive(qp, message, len, invalidate);
	return settle(qp, rc);
}

/* DISCONNECTED leaves the client's QP as it is; only its Sends now fail. */
void sim_qp_hang_up(struct sim_qp *qp)
{
	bool heard;

	pthread_mutex_lock(&qp->lock);
	heard = !qp->loss && !qp->halted;
	if (heard)
		qp->loss = SIM_LOSS_SILENT;
	pthread_mutex_unlock(&qp->lock);
	if (heard && qp->id->connected) {
		qp->id->connected = false;
		sim_id_raise(qp->id, RDMA_CM_EVENT_DISCONNECTED, 0);
	}
}

void sim_peer_hang_up(struct sim_peer *peer)
{
	SIM_GUARD(&sim_lock);
	sim_qp_hang_up(qp_of(peer));
}

bool sim_peer_has_qp(struct sim_peer *peer)
{
	return !qp_of(peer)->object.destroyed;
}
