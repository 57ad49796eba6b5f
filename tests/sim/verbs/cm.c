// SPDX-License-Identifier: BSD-3-Clause
/*
 * librdmacm's active side: ids, their requests and their events. An id has no
 * QP of its own, so only iWARP's driver moves one.
 */
#include <arpa/inet.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "tests/sim/verbs/internal.h"

struct cm_event {
	struct rdma_cm_event ibv;
	struct cds_list_head node;
	struct sim_id *id;
	uint8_t private_data[SIM_PRIVATE_DATA];
};

#define PEERS_ACCESS (IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_WRITE)

static CDS_LIST_HEAD(fetched);

struct rdma_event_channel *rdma_create_event_channel(void)
{
	int error = sim_enter(SIM_CREATE_EVENT_CHANNEL);
	struct sim_event_channel *channel;

	SIM_GUARD(&sim_lock);
	if (!error)
		error = sim_library_init();
	if (error)
		return sim_null(error);
	channel = sim_object_create(SIM_EVENT_CHANNEL, sizeof(*channel),
				    sizeof(channel->ibv), NULL);
	channel->ibv.fd = eventfd(0, EFD_SEMAPHORE | EFD_CLOEXEC);
	CDS_INIT_LIST_HEAD(&channel->events);
	return &channel->ibv;
}

void rdma_destroy_event_channel(struct rdma_event_channel *channel)
{
	struct sim_object *object = &SIM_OF(channel, sim_event_channel)->object;

	SIM_GUARD(&sim_lock);
	if (sim_object_may_destroy(object, SIM_NR_VERBS))
		return;
	close(channel->fd);
	sim_object_destroy(object);
}

int rdma_create_id(struct rdma_event_channel *channel, struct rdma_cm_id **id,
		   void *context, enum rdma_port_space ps)
{
	int error = sim_enter(SIM_CREATE_ID);
	struct sim_id *made;

	SIM_GUARD(&sim_lock);
	if (error || !channel || ps != RDMA_PS_TCP)
		return sim_minus_one(error ? error : EINVAL);
	made = sim_object_create(SIM_ID, sizeof(*made), sizeof(made->ibv),
				 NULL);
	made->ibv.channel = channel;
	made->ibv.context = context;
	made->ibv.ps = ps;
	made->channel = SIM_OF(channel, sim_event_channel);
	made->channel->object.users++;
	made->attempt.tos = -1;
	made->attempt.ack_timeout = -1;
	*id = &made->ibv;
	return 0;
}

static void dequeue(struct sim_event_channel *channel, struct cm_event *event)
{
	eventfd_t one;

	cds_list_del(&event->node);
	eventfd_read(channel->ibv.fd, &one);
}

static void discard_events(struct sim_id *id)
{
	struct cm_event *event, *next;

	id->silenced = true;
	cds_list_for_each_entry_safe(event, next, &id->channel->events, node) {
		if (event->id != id)
			continue;
		dequeue(id->channel, event);
		free(event);
	}
}

int rdma_destroy_id(struct rdma_cm_id *id)
{
	struct sim_id *victim = SIM_OF(id, sim_id);
	int error;

	SIM_GUARD(&sim_lock);
	error = sim_object_may_destroy(&victim->object, SIM_DESTROY_ID);
	if (!victim->object.destroyed)
		discard_events(victim);
	if (error)
		return sim_minus_one(error);
	sim_object_await_acks(&victim->object);
	if (id->verbs)
		sim_device_put(victim->bound);
	victim->channel->object.users--;
	return sim_object_destroy(&victim->object);
}

void sim_id_raise(struct sim_id *id, enum rdma_cm_event_type type, int status)
{
	struct cm_event *event;

	if (id->silenced)
		return;
	event = sim_zalloc(sizeof(*event));
	event->id = id;
	event->ibv.id = &id->ibv;
	event->ibv.event = type;
	event->ibv.status = status;
	cds_list_add_tail(&event->node, &id->channel->events);
	eventfd_write(id->channel->ibv.fd, 1);
	/* The kernel has destroyed its side of the id. */
	if (type == RDMA_CM_EVENT_DEVICE_REMOVAL)
		id->silenced = true;
}

static void store_source(struct sim_id *id)
{
	struct rdma_addr *addr = &id->ibv.route.addr;

	if (!id->source[0])
		return;
	addr->src_addr.sa_family = (sa_family_t)id->family;
	addr->src_sin.sin_port = htons(id->source_port);
	if (id->family == AF_INET6)
		inet_pton(AF_INET6, id->source, &addr->src_sin6.sin6_addr);
	else
		inet_pton(AF_INET, id->source, &addr->src_sin.sin_addr);
}

static void take_address(struct sim_id *id, struct rdma_cm_event *event)
{
	if (id->ibv.verbs)
		return;
	store_source(id);
	if (id->bound && !sim_device_get(id->bound)) {
		id->ibv.verbs = &id->bound->shared->ibv;
		id->ibv.port_num = 1;
		return;
	}
	event->event = RDMA_CM_EVENT_ADDR_ERROR;
	event->status = -ENODEV;
}

static void start_iwarp_qp(const struct sim_id *id)
{
	struct sim_qp *qp = id->qp;

	if (!qp || qp->object.destroyed || !id->bound->profile->iwarp)
		return;
	SIM_GUARD(&qp->lock);
	if (qp->state != IBV_QPS_INIT)
		return;
	/* A test raised the event, and there is no peer. */
	if (!qp->listener)
		qp->loss = SIM_LOSS_SILENT;
	qp->access = PEERS_ACCESS;
	qp->state = IBV_QPS_RTS;
}

/* As in librdmacm, fetching an event changes the id. */
static void apply(struct cm_event *event)
{
	struct sim_id *id = event->id;

	switch (event->ibv.event) {
	case RDMA_CM_EVENT_ADDR_RESOLVED:
		take_address(id, &event->ibv);
		break;
	case RDMA_CM_EVENT_ADDR_ERROR:
		if (!id->ibv.verbs)
			store_source(id);
		break;
	case RDMA_CM_EVENT_ESTABLISHED:
		start_iwarp_qp(id);
		/* fall through */
	case RDMA_CM_EVENT_CONNECT_RESPONSE:
		memcpy(event->private_data, id->answer, SIM_PRIVATE_DATA);
		event->ibv.param.conn.private_data = event->private_data;
		event->ibv.param.conn.private_data_len = SIM_PRIVATE_DATA;
		break;
	default:
		break;
	}
}

int rdma_get_cm_event(struct rdma_event_channel *channel,
		      struct rdma_cm_event **event)
{
	struct sim_event_channel *source = SIM_OF(channel, sim_event_channel);
	int error = sim_enter(SIM_GET_CM_EVENT);
	struct cm_event *first;

	SIM_GUARD(&sim_lock);
	if (!sim_object_usable(&source->object, "rdma_get_cm_event"))
		return sim_minus_one(EBADF);
	if (!error && cds_list_empty(&source->events))
		error = sim_no_event(channel->fd, "rdma_get_cm_event");
	if (error)
		return sim_minus_one(error);
	first = cds_list_first_entry(&source->events, struct cm_event, node);
	dequeue(source, first);
	cds_list_add(&first->node, &fetched);
	sim_object_fetched(&first->id->object);
	apply(first);
	*event = &first->ibv;
	return 0;
}

int rdma_ack_cm_event(struct rdma_cm_event *event)
{
	struct cm_event *known;

	SIM_GUARD(&sim_lock);
	cds_list_for_each_entry(known, &fetched, node) {
		if (&known->ibv != event)
			continue;
		sim_object_acked(&known->id->object, 1);
		cds_list_del(&known->node);
		free(known);
		return 0;
	}
	sim_violation("CM event acknowledged twice");
	return sim_minus_one(EINVAL);
}

static int misuse(const char *what)
{
	sim_violation("%s", what);
	return sim_minus_one(EINVAL);
}

/* Returns an errno unless the id has come exactly as far as "step". */
static int enter(struct sim_id *id, enum sim_verb verb, enum sim_step step)
{
	int error = sim_enter(verb);

	if (!sim_object_usable(&id->object, sim_verb_name(verb)))
		return EINVAL;
	if (id->refused || id->asked > step) {
		sim_violation("%s on a used id", sim_verb_name(verb));
		return EINVAL;
	}
	if (!error && (id->silenced || id->done != step))
		error = EINVAL;
	id->refused = error && verb != SIM_SET_OPTION;
	return error;
}

int rdma_set_option(struct rdma_cm_id *id, int level, int optname, void *optval,
		    size_t optlen)
{
	struct sim_id *target = SIM_OF(id, sim_id);
	int error;

	SIM_GUARD(&sim_lock);
	error = enter(target, SIM_SET_OPTION, SIM_STEP_NONE);
	if (error)
		return sim_minus_one(error);
	if (level == RDMA_OPTION_ID && optname == RDMA_OPTION_ID_REUSEADDR)
		return misuse("REUSEADDR lets two connections share a quad");
	if (level != RDMA_OPTION_ID || optlen != 1)
		return misuse("an option of the wrong level or size");
	if (optname == RDMA_OPTION_ID_TOS)
		target->attempt.tos = *(uint8_t *)optval;
	else if (optname == RDMA_OPTION_ID_ACK_TIMEOUT)
		target->attempt.ack_timeout = *(uint8_t *)optval;
	else
		return misuse("an option that is not simulated");
	return 0;
}

int rdma_bind_addr(struct rdma_cm_id *id, struct sockaddr *addr)
{
	(void)id;
	(void)addr;
	return misuse("a port was bound before the destination was known");
}

/* Returns the port. An unspecified address gives an empty text. */
static uint16_t address_text(const struct sockaddr *address,
			     char text[INET6_ADDRSTRLEN])
{
	const struct sockaddr_in6 *v6 = (const void *)address;
	const struct sockaddr_in *v4 = (const void *)address;

	text[0] = '\0';
	if (!address || address->sa_family == AF_UNSPEC)
		return 0;
	if (address->sa_family == AF_INET && v4->sin_addr.s_addr)
		inet_ntop(AF_INET, &v4->sin_addr, text, INET6_ADDRSTRLEN);
	if (address->sa_family == AF_INET6 &&
	    !IN6_IS_ADDR_UNSPECIFIED(&v6->sin6_addr))
		inet_ntop(AF_INET6, &v6->sin6_addr, text, INET6_ADDRSTRLEN);
	return ntohs(v4->sin_port);
}

int rdma_resolve_addr(struct rdma_cm_id *id, struct sockaddr *src_addr,
		      struct sockaddr *dst_addr, int timeout_ms)
{
	struct sim_id *target = SIM_OF(id, sim_id);
	struct sim_attempt *attempt = &target->attempt;
	int error;

	SIM_GUARD(&sim_lock);
	error = enter(target, SIM_RESOLVE_ADDR, SIM_STEP_NONE);
	if (error)
		return sim_minus_one(error);
	target->destination_port = address_text(dst_addr, attempt->destination);
	if (!target->destination_port || !attempt->destination[0])
		return misuse("the destination is unspecified");
	if (address_text(src_addr, attempt->source))
		return misuse("a source port was chosen by the client");
	if (timeout_ms <= 0 ||
	    (attempt->source[0] && src_addr->sa_family != dst_addr->sa_family))
		return misuse("a resolution of mixed families, or in no time");
	target->family = dst_addr->sa_family;
	memcpy(&id->route.addr.dst_storage, dst_addr,
	       target->family == AF_INET6 ? sizeof(struct sockaddr_in6) :
					    sizeof(struct sockaddr_in));
	sim_fabric_log(attempt);
	if (attempt->source[0]) {
		target->bound = sim_device_find(attempt->source);
		target->refused = !target->bound;
		if (!target->bound)
			return sim_minus_one(ENODEV);
	}
	target->asked = SIM_STEP_ADDR;
	sim_fabric_step(target);
	return 0;
}

int rdma_resolve_route(struct rdma_cm_id *id, int timeout_ms)
{
	struct sim_id *target = SIM_OF(id, sim_id);
	int error;

	SIM_GUARD(&sim_lock);
	error = enter(target, SIM_RESOLVE_ROUTE, SIM_STEP_ADDR);
	if (error || timeout_ms <= 0)
		return sim_minus_one(error ? error : EINVAL);
	target->asked = SIM_STEP_ROUTE;
	sim_fabric_step(target);
	return 0;
}

/* The path and the peer's rights are known once the peer has answered. */
int rdma_init_qp_attr(struct rdma_cm_id *id, struct ibv_qp_attr *qp_attr,
		      int *qp_attr_mask)
{
	const struct sim_id *source = SIM_OF(id, sim_id);
	enum ibv_qp_state state = qp_attr->qp_state;
	int error = sim_enter(SIM_INIT_QP_ATTR);
	bool answered;

	SIM_GUARD(&sim_lock);
	if (!sim_object_usable(&source->object, "rdma_init_qp_attr"))
		return sim_minus_one(EINVAL);
	answered = source->connected;
	if (error || source->silenced || !id->verbs ||
	    (state != IBV_QPS_INIT && !answered))
		return sim_minus_one(error ? error : EINVAL);
	*qp_attr = (struct ibv_qp_attr){
		.qp_state = state,
		.qp_access_flags = answered ? PEERS_ACCESS : 0,
		.port_num = id->port_num,
	};
	if (state == IBV_QPS_INIT)
		*qp_attr_mask = IBV_QP_ACCESS_FLAGS | IBV_QP_PORT;
	else
		*qp_attr_mask =
			state == IBV_QPS_RTR ? IBV_QP_AV : IBV_QP_SQ_PSN;
	*qp_attr_mask |= IBV_QP_STATE;
	return 0;
}

static struct sim_qp *unused_qp(const struct sim_device *device,
				uint32_t number)
{
	struct sim_qp *qp;

	sim_for_each(qp, SIM_QP)
		if (qp->object.device == device && qp->number == number)
			return qp->id ? NULL : qp;
	return NULL;
}

int rdma_connect(struct rdma_cm_id *id, struct rdma_conn_param *conn_param)
{
	struct sim_id *target = SIM_OF(id, sim_id);
	int error;

	SIM_GUARD(&sim_lock);
	error = enter(target, SIM_CONNECT, SIM_STEP_ROUTE);
	if (error)
		return sim_minus_one(error);
	target->qp = unused_qp(target->bound, conn_param->qp_num);
	if (!target->qp || conn_param->private_data_len > SIM_PRIVATE_DATA)
		return misuse("rdma_connect with no QP, or bad parameters");
	target->qp->id = target;
	target->object.users++;
	if (conn_param->retry_count > 6)
		return misuse("a retry count of 7 retries for ever on rxe");
	if (!conn_param->responder_resources ||
	    conn_param->responder_resources >
		    target->bound->profile->max_rd_atom)
		return misuse("responder resources of 0, or beyond the limit");
	if (conn_param->private_data_len)
		memcpy(target->offer, conn_param->private_data,
		       conn_param->private_data_len);
	target->asked = SIM_STEP_CONNECT;
	sim_fabric_step(target);
	return 0;
}

static int confirm(struct sim_qp *qp)
{
	SIM_GUARD(&qp->lock);
	if (qp->state < IBV_QPS_RTS || !qp->unconfirmed)
		return misuse("rdma_establish too soon, twice or on iWARP");
	qp->unconfirmed = false;
	return 0;
}

int rdma_establish(struct rdma_cm_id *id)
{
	const struct sim_id *target = SIM_OF(id, sim_id);
	int error = sim_enter(SIM_ESTABLISH);

	SIM_GUARD(&sim_lock);
	if (!sim_object_usable(&target->object, "rdma_establish"))
		return sim_minus_one(EINVAL);
	if (error || target->silenced || !target->connected)
		return sim_minus_one(error ? error : EINVAL);
	return confirm(target->qp);
}

static void mark_closing(struct sim_qp *qp)
{
	SIM_GUARD(&qp->lock);
	qp->closing = true;
}

int rdma_disconnect(struct rdma_cm_id *id)
{
	struct sim_id *target = SIM_OF(id, sim_id);
	int error = sim_enter(SIM_DISCONNECT);

	SIM_GUARD(&sim_lock);
	if (!sim_object_usable(&target->object, "rdma_disconnect"))
		return sim_minus_one(EINVAL);
	if (!id->verbs)
		return misuse("rdma_disconnect crashes on an unresolved id");
	if (target->qp)
		mark_closing(target->qp);
	if (error)
		return sim_minus_one(error);
	if (target->silenced || target->done != SIM_STEP_CONNECT)
		return sim_minus_one(EINVAL);
	if (target->connected)
		sim_id_raise(target, RDMA_CM_EVENT_DISCONNECTED, 0);
	target->connected = false;
	return 0;
}
