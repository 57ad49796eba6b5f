/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * sim_lock guards devices, ids and the lifetimes of objects. Posting and
 * polling never take it. Lock order: sim_lock, QP, then one of key, context,
 * or CQ followed by its channel.
 */
#ifndef TESTS_SIM_VERBS_INTERNAL_H
#define TESTS_SIM_VERBS_INTERNAL_H

#include <pthread.h>
#include <stdatomic.h>
#include <urcu/compiler.h>
#include <urcu/list.h>

#include "tests/sim/verbs/sim.h"

#define SIM_MAX_SGE 32
#define SIM_GID_INDEX 3

extern pthread_mutex_t sim_lock;

static inline void sim_unlock(pthread_mutex_t **mutex)
{
	pthread_mutex_unlock(*mutex);
}

static inline pthread_mutex_t *sim_acquire(pthread_mutex_t *mutex)
{
	pthread_mutex_lock(mutex);
	return mutex;
}

/* Holds the mutex to the end of the block. */
#define SIM_GUARD(mutex)                                                       \
	pthread_mutex_t *guard __attribute__((cleanup(sim_unlock), unused)) =  \
		sim_acquire(mutex)

struct sim_device {
	struct ibv_device ibv;
	struct cds_list_head node;
	const struct sim_profile *profile;
	unsigned int host;
	unsigned int guid;
	unsigned int gid_generation;
	atomic_bool removed;

	int refusal; /* the errno of an open */
	struct cds_list_head contexts;
	unsigned int objects;
	unsigned int vectors_used; /* a bit for each */

	/* librdmacm's one context for the device, and its view of it. */
	struct sim_context *shared;
	bool listed;
	bool found_gone; /* or it could not be opened by a rescan */
	unsigned int references; /* ids and device lists */
};

struct sim_context {
	struct ibv_context ibv;
	struct cds_list_head node;
	struct sim_device *device;
	atomic_bool closed;
	int cmd_peer; /* the kernel's ends of its descriptors */
	int async_peer;

	pthread_mutex_t event_lock;
	struct cds_list_head events;
};

/*
 * Opens each simulated object. Its memory is kept until sim_reset(), so that a
 * later use is caught; the part that rdma-core makes public is poisoned.
 */
struct sim_object {
	struct cds_list_head node;
	enum sim_kind kind;
	struct sim_device *device;
	struct sim_context *context; /* of a CQ or a QP */
	size_t size;
	size_t locked; /* bytes, which its end gives back */
	atomic_bool destroyed;
	bool taken_away; /* its destructor said EIO, and so freed nothing */
	atomic_uint users; /* objects that must be destroyed first */
	atomic_uint unacked;
	_Atomic pthread_t fetcher;
};

#define SIM_OF(pointer, type) caa_container_of(pointer, struct type, ibv)

struct sim_pd {
	struct sim_object object;
	struct ibv_pd ibv;
};

struct sim_cq {
	struct sim_object object;
	struct ibv_cq ibv;
	struct sim_comp_channel *channel;

	pthread_mutex_t lock;
	struct sim_cqe *ring;
	unsigned int size, head, tail;
	bool armed;

	/* Under the channel's lock. */
	struct cds_list_head channel_node;
	unsigned int events;
};

struct sim_cqe {
	struct ibv_wc wc;
	struct sim_qp *qp; /* if polling this frees send queue slots */
	unsigned int sq_position;
};

struct sim_wqe;
struct sim_rqe;

struct sim_qp {
	struct sim_object object;
	struct ibv_qp ibv;
	struct sim_pd *pd;
	struct sim_cq *send_cq, *recv_cq;
	struct ibv_qp_cap cap;
	uint32_t number;
	bool signal_all;
	struct sim_id *id; /* from rdma_connect() on */
	struct sim_peer peer;
	atomic_uint windows; /* bound through this QP */
	/* As on hardware, a slot is free once a later completion is polled. */
	atomic_uint sq_freed;

	pthread_mutex_t lock;
	enum ibv_qp_state state;
	struct sim_listener *listener;
	enum sim_loss loss;
	unsigned int access; /* what the peer may do */
	bool unconfirmed; /* the peer waits for rdma_establish() */
	bool closing; /* the client has asked to disconnect */
	bool halted; /* the adapter is gone: nothing completes */
	bool running; /* a thread is working through the send queue */
	struct sim_wqe *sq;
	uint8_t *inline_data;
	uint8_t *message;
	size_t message_size;
	unsigned int sq_posted, sq_done;
	struct sim_rqe *rq;
	unsigned int rq_posted, rq_done;
};

struct sim_event_channel {
	struct sim_object object;
	struct rdma_event_channel ibv;
	struct cds_list_head events;
};

struct sim_id {
	struct sim_object object;
	struct rdma_cm_id ibv;
	struct sim_event_channel *channel;
	struct sim_device *bound; /* the kernel's view */
	struct sim_qp *qp;
	struct sim_attempt attempt;
	char source[INET6_ADDRSTRLEN];
	int family;
	uint16_t source_port, destination_port;
	enum sim_step asked, done;
	bool stalled;
	bool refused; /* a request failed, so the id must not be used again */
	bool connected;
	bool silenced; /* gets no more events */
	uint8_t offer[SIM_PRIVATE_DATA];
	uint8_t answer[SIM_PRIVATE_DATA];
};

/* object.c. All but the last three need sim_lock. */
extern struct cds_list_head sim_objects[SIM_NR_KINDS];
void *sim_object_create(enum sim_kind kind, size_t size, size_t public_size,
			struct sim_device *device);
/* Returns 0 if the object may now be destroyed, else an errno. */
int sim_object_may_destroy(struct sim_object *object, enum sim_verb verb);
/* Returns what the destructor should. */
int sim_object_destroy(struct sim_object *object);
void sim_object_await_acks(struct sim_object *object);
bool sim_object_usable(const struct sim_object *object, const char *user);
void sim_object_fetched(struct sim_object *object);
void sim_object_acked(struct sim_object *object, unsigned int count);

#define sim_for_each(pos, kind)                                                \
	cds_list_for_each_entry(pos, &sim_objects[kind], object.node)

/* fault.c */
void *sim_null(int error); /* these two set errno */
int sim_minus_one(int error);
/* Counts a call, and returns the errno with which it must fail, or 0. */
int sim_enter(enum sim_verb verb);
/* The same, for a call that goes to the device's driver. */
int sim_enter_device(enum sim_verb verb, const struct sim_device *device);
bool sim_destructor_failed(void);
void sim_faults_reset(void);
/* The errno of a read with no event to give. */
int sim_no_event(int fd, const char *reader);

/* context.c. The last two need sim_lock. */
struct sim_device *sim_device_of(struct ibv_context *context);
struct sim_context *sim_context_open(struct sim_device *device);
void sim_context_close(struct sim_context *context);

/* device.c */
bool sim_device_pulled(const struct sim_device *device);
void sim_device_address(const struct sim_device *device, int family,
			char text[INET6_ADDRSTRLEN]);
/* These need sim_lock. */
struct sim_device *sim_device_find(const char *address);
void sim_device_remove_locked(struct sim_device *device);
int sim_library_init(void);
int sim_device_get(struct sim_device *device);
void sim_device_put(struct sim_device *device);

/* async.c */
void sim_async_raise(struct sim_context *context, enum ibv_event_type type,
		     struct sim_object *object);
/* Of one object, or all with NULL. */
void sim_async_discard(struct sim_context *context,
		       const struct sim_object *object);

/* locked.c. All need sim_lock. */
/* Takes whole pages for an object's "locked"; returns 0 or an errno. */
int sim_lock_bytes(const struct sim_device *device, size_t *bytes);
void sim_unlock_bytes(size_t bytes);
int sim_lock_cq(const struct sim_device *device, int entries, size_t *bytes);
int sim_lock_qp(const struct sim_device *device, const struct ibv_qp_cap *cap,
		size_t *bytes);
void sim_locked_reset(void);

/* command.c. Not with sim_lock, for an adapter runs several at once. */
void sim_command(enum sim_verb verb);
void sim_commands_reset(void);

/* gpu.c. The bytes behind an address or a dma-buf, or NULL; with sim_lock. */
uint8_t *sim_gpu_at(const void *address, size_t len);
uint8_t *sim_gpu_in(int dmabuf, uint64_t offset, size_t len);
void sim_gpu_reset(void);

/* memory.c */
struct ibv_mw *sim_alloc_mw(struct ibv_pd *pd, enum ibv_mw_type type);
int sim_dealloc_mw(struct ibv_mw *mw);
bool sim_key_covers(const struct sim_qp *qp, const struct ibv_sge *sge,
		    unsigned int access);
/* Copies to or from "data", if the key allows that access. */
bool sim_key_copy(const struct sim_qp *qp, uint32_t key, uint64_t address,
		  void *data, size_t len, unsigned int access);
bool sim_key_bind(struct sim_qp *qp, uint32_t key, uint32_t mr_key,
		  const struct ibv_mw_bind_info *info);
bool sim_key_invalidate(const struct sim_qp *qp, uint32_t key);
void sim_memory_reset(void);

/* cq.c */
int sim_poll_cq(struct ibv_cq *cq, int count, struct ibv_wc *wc);
int sim_req_notify_cq(struct ibv_cq *cq, int solicited_only);
void sim_cq_push(struct sim_cq *cq, const struct sim_cqe *cqe);
void sim_comp_channels_hang_up(const struct sim_device *device);

/* queue.c */
int sim_post_send(struct ibv_qp *qp, struct ibv_send_wr *wr,
		  struct ibv_send_wr **bad);
int sim_post_recv(struct ibv_qp *qp, struct ibv_recv_wr *wr,
		  struct ibv_recv_wr **bad);
void sim_queues_create(struct sim_qp *qp);
void sim_queues_destroy(struct sim_qp *qp);
/* These need the QP's lock; the first drops it while the listener runs. */
void sim_qp_run(struct sim_qp *qp);
void sim_qp_fail(struct sim_qp *qp, enum ibv_wc_status first_receive);
int sim_qp_receive(struct sim_qp *qp, const void *message, size_t len,
		   uint32_t invalidate);
extern atomic_bool sim_frozen;

/* qp.c, cm.c and fabric.c. All need sim_lock. */
void sim_qp_hang_up(struct sim_qp *qp);
void sim_id_raise(struct sim_id *id, enum rdma_cm_event_type type, int status);
void sim_fabric_step(struct sim_id *id);
void sim_fabric_log(const struct sim_attempt *attempt);
void sim_fabric_reset(void);

#endif
