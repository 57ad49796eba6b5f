/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A simulated libibverbs and librdmacm, linked in place of rdma-core, and the
 * controls that a test has over it. It has no threads and no clock: whatever
 * happens, happens inside a verbs call or one of the calls below.
 *
 * A misuse that real hardware would punish is recorded as a violation, which
 * fails the test. Addresses are only labels; no packet leaves the process.
 */
#ifndef TESTS_SIM_VERBS_SIM_H
#define TESTS_SIM_VERBS_SIM_H

#include <infiniband/verbs.h>
#include <netinet/in.h>
#include <rdma/rdma_cma.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Violations */

void sim_violation(const char *format, ...)
	__attribute__((format(printf, 1, 2)));
/* The first violation since the last call, or NULL. */
const char *sim_take_violation(void);
/* Reports leaked objects, and clears all faults and counters. */
void sim_reset(void);
/* Zeroed memory; it never fails. */
void *sim_zalloc(size_t size) __attribute__((returns_nonnull));

/* Devices */

enum sim_windows {
	SIM_WINDOWS_NONE, /* advertised, but there is no allocator */
	SIM_WINDOWS_WORK,
	SIM_WINDOWS_FAIL, /* every bind completes with an error */
};

struct sim_profile {
	const char *name;
	uint32_t vendor_id;
	int max_qp_wr;
	int max_sge;
	int max_cqe;
	int max_rd_atom;
	int comp_vectors;
	/* In blocks of 64 bytes, if its send queue is laid out as mlx5's. */
	size_t max_send_blocks;
	uint32_t max_inline;
	bool trims_inline; /* grants less than was asked for, as hns does */
	enum sim_windows windows;
	bool disassociates; /* else its removal waits for us */
	bool says_efault_at_limit; /* of locked memory, as bnxt_re on 6.1 */
	bool iwarp;
	bool infiniband;
	bool software; /* rxe's quirks; its queues are not locked memory */
};

extern const struct sim_profile sim_mlx5, sim_mlx5_infiniband, sim_irdma,
	sim_irdma_iwarp, sim_bnxt_re, sim_rxe, sim_minimal;
/* All of the above, then NULL. */
extern const struct sim_profile *const sim_profiles[];

struct sim_device;

/*
 * Each device has a new name and GUID, and the addresses 192.0.2.HOST and
 * 2001:db8::HOST. With no source given, the oldest device is chosen.
 */
struct sim_device *sim_device_add(const struct sim_profile *profile,
				  unsigned int host);
/* Opens fail with this errno for now, as mlx5's do with EAGAIN after a reset.
 */
struct sim_device *sim_device_add_refusing(const struct sim_profile *profile,
					   unsigned int host, int error);
void sim_device_allow_opens(struct sim_device *device);
void sim_device_remove(struct sim_device *device);
void sim_device_remove_all(void);
/* Whether the process has let go, so that a waiting removal would finish. */
bool sim_device_released(struct sim_device *device);
const char *sim_device_name(const struct sim_device *device);
/* The completion vectors of its CQs so far, a bit for each. */
unsigned int sim_device_vectors_used(const struct sim_device *device);
/* IBV_EVENT_DEVICE_FATAL also stops every QP, with no flush. */
void sim_device_event(struct sim_device *device, enum ibv_event_type type);
/* Changes the GID that connections use, and raises IBV_EVENT_GID_CHANGE. */
void sim_device_change_gid(struct sim_device *device);

/* Objects */

enum sim_kind {
	SIM_EVENT_CHANNEL,
	SIM_ID,
	SIM_PD,
	SIM_MR,
	SIM_MW,
	SIM_COMP_CHANNEL,
	SIM_CQ,
	SIM_QP,
	SIM_NR_KINDS
};

/* Stands for RDMAV_ALLOW_DISASSOC_DESTROY, until sim_reset(). */
void sim_allow_disassociated_destroy(void);
unsigned int sim_live(enum sim_kind kind);
size_t sim_locked_bytes(void);
/* Stands for RLIMIT_MEMLOCK; 0 is no limit. */
void sim_limit_locked_bytes(size_t limit);
size_t sim_locked_limit(void);
/* Another library of the process holds so much of that from now on. */
void sim_lock_for_neighbour(size_t bytes);
/* Leaves the process no room beyond what it has locked now. */
void sim_exhaust_locked_memory(void);
/* No adapter can register these bytes, as if they were a DAX mapping. */
void sim_make_unpinnable(const void *start, size_t len);
/* Whether any key gives a peer access to any of these bytes. */
bool sim_exposed(const void *start, size_t len);

/* A GPU's memory. It lasts until sim_reset(), and there is one at a time. */
struct sim_gpu_memory {
	uint8_t *address; /* what programs call it; touching it is a crash */
	uint8_t *bytes; /* for the test to see and set what it holds */
	size_t size;
	int dmabuf;
};

const struct sim_gpu_memory *sim_gpu_alloc(size_t size);

/* Commands: to make or end a registration or a window, firmware may be asked.
 */

struct sim_commands {
	uint64_t registrations;
	uint64_t windows; /* made */
	uint64_t all;
};

struct sim_commands sim_commands(void);
/* Each keeps its caller busy for so long; by default for no time. */
void sim_set_command_cost(unsigned int microseconds);
/* While they are stuck, the commands that end a window do not return. */
void sim_stick_windows(bool stuck);

/* Synchronous failures */

enum sim_verb {
	SIM_CREATE_EVENT_CHANNEL,
	SIM_CREATE_ID,
	SIM_SET_OPTION,
	SIM_RESOLVE_ADDR,
	SIM_RESOLVE_ROUTE,
	SIM_CREATE_QP,
	SIM_INIT_QP_ATTR,
	SIM_MODIFY_QP,
	SIM_CONNECT,
	SIM_ESTABLISH,
	SIM_DISCONNECT,
	SIM_GET_CM_EVENT,
	SIM_GET_DEVICES,
	SIM_GET_DEVICE_LIST,
	SIM_OPEN_DEVICE,
	SIM_QUERY_DEVICE,
	SIM_QUERY_PORT,
	SIM_QUERY_QP,
	SIM_QUERY_GID,
	SIM_ALLOC_PD,
	SIM_REG_MR,
	SIM_ALLOC_MW,
	SIM_CREATE_COMP_CHANNEL,
	SIM_CREATE_CQ,
	SIM_REQ_NOTIFY_CQ,
	SIM_GET_CQ_EVENT,
	SIM_POLL_CQ,
	SIM_POST_SEND,
	SIM_POST_RECV,
	SIM_GET_ASYNC_EVENT,
	/* A destructor that fails leaves its object alive. */
	SIM_DESTROY_QP,
	SIM_DEALLOC_MW,
	SIM_DEREG_MR,
	SIM_DESTROY_CQ,
	SIM_DESTROY_COMP_CHANNEL,
	SIM_DEALLOC_PD,
	SIM_DESTROY_ID,
	SIM_NR_VERBS
};

const char *sim_verb_name(enum sim_verb verb);
/* Lets "skip" calls pass, then fails "count" of them with this errno. */
void sim_fail(enum sim_verb verb, unsigned int skip, unsigned int count,
	      int error);
unsigned int sim_calls(enum sim_verb verb);
unsigned int sim_failures(enum sim_verb verb);
/* Ends counting and failures, so that connections share no cache line. */
void sim_stop_counting(void);

/* Connection set-up */

enum sim_step {
	SIM_STEP_NONE,
	SIM_STEP_ADDR,
	SIM_STEP_ROUTE,
	SIM_STEP_CONNECT,
};

/* Attempts get no answer at this step, until another step is named. */
void sim_stall(enum sim_step step);
unsigned int sim_stalled(void);
/* Ends the stall and answers the attempts that waited. */
void sim_resume(void);
/* The next attempt to reach the step gets this event for its answer. */
void sim_answer(enum sim_step step, enum rdma_cm_event_type type, int status);
/* The next attempt to reach the step loses its device there. */
void sim_remove_at(enum sim_step step);
/* Queues an event for every id, and returns how many there are. */
unsigned int sim_raise(enum rdma_cm_event_type type, int status);
/* The source that routing picks, device or not; NULL for the default. */
void sim_route_from(const char *address);

/* One call of rdma_resolve_addr(). */
struct sim_attempt {
	char source[INET6_ADDRSTRLEN]; /* empty if none was given */
	char destination[INET6_ADDRSTRLEN];
	uint64_t time_ns;
	int tos; /* -1 if not set */
	int ack_timeout;
};

unsigned int sim_attempts(void);
/* The latest 1,024 are kept. */
struct sim_attempt sim_attempt(unsigned int index);

/* Faults of connections. An address is either end's; NULL matches all. */

enum sim_loss {
	SIM_LOSS_NONE,
	SIM_LOSS_SILENT, /* Sends never complete */
	SIM_LOSS_REPORTED, /* the next Send ends in IBV_WC_RETRY_EXC_ERR */
};

/* Connections lose all packets for good, and new ones get no answer. */
void sim_cut(const char *address, enum sim_loss loss);
/* New connections work again. */
void sim_mend(const char *address);
/* The next connections are established, but lose all packets. */
void sim_spoil(unsigned int count, enum sim_loss loss);
/* The peer disconnects. */
void sim_hang_up(const char *address);
/* The oldest receive fails with this status, and the rest is flushed. */
void sim_break(const char *address, enum ibv_wc_status status);
/* Raises an asynchronous event on each QP, or on its CQ. */
void sim_qp_event(enum ibv_event_type type);
/* While frozen, adapters accept send requests but run none. */
void sim_freeze(bool frozen);
/* While delayed, ibv_destroy_qp() blocks, and its QP lives on. */
void sim_delay_teardown(bool delayed);
bool sim_teardown_is_waiting(void);

/* The far end of a connection. It is valid until sim_reset(). */

struct sim_peer {
	unsigned int serial; /* counts connections from 0 */
	char client[INET6_ADDRSTRLEN];
	char server[INET6_ADDRSTRLEN];
	uint16_t client_port;
	void *context; /* the listener's; given to free() by sim_reset() */
};

#define SIM_PRIVATE_DATA 56

struct sim_listener {
	uint16_t port;
	/* Under the simulator's lock. Fills "answer", which starts as zero. */
	void (*accept)(struct sim_listener *listener, struct sim_peer *peer,
		       const uint8_t *offer, size_t len,
		       uint8_t answer[SIM_PRIVATE_DATA]);
	/* Inside ibv_post_send(), with none of the simulator's locks held. */
	void (*receive)(struct sim_listener *listener, struct sim_peer *peer,
			const uint8_t *message, size_t len);
};

/* Listens on every address; NULL closes the port. */
void sim_listen(struct sim_listener *listener);

/*
 * These return 0, or -ENOTCONN if the connection is gone or going. Any other
 * error breaks the connection, and is for the caller to judge: -EACCES for a
 * bad key or range, -ENOBUFS for no receive, -EMSGSIZE for too small a one.
 */
int sim_peer_read(struct sim_peer *peer, uint32_t rkey, uint64_t address,
		  void *data, size_t len);
int sim_peer_write(struct sim_peer *peer, uint32_t rkey, uint64_t address,
		   const void *data, size_t len);
/* "invalidate" is a key, or 0 for a plain Send. */
int sim_peer_send(struct sim_peer *peer, const void *message, size_t len,
		  uint32_t invalidate);
void sim_peer_hang_up(struct sim_peer *peer);
/* Whether the client's QP has not been destroyed yet. */
bool sim_peer_has_qp(struct sim_peer *peer);

#endif
