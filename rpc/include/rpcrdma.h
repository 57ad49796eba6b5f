/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * librpcrdma: ONC RPC calls over RPC-over-RDMA version 1, or over TCP.
 *
 * Functions return 0 or a count, else a negative errno. All but those that
 * close may be called from many threads at once. A structure that
 * begins with "size" can grow: zero it, and set size to its sizeof. Later
 * libraries accept it; earlier ones do if the fields that they lack are zero.
 *
 * Callbacks run only inside rpcrdma_progress(), rpcrdma_wait(), a blocking
 * call or rpcrdma_close(), on any thread that is there, with no lock held.
 * They may submit; a function that would block returns -EDEADLK.
 *
 * Internal work is for layers that must go on while the application is idle.
 * Its callbacks run there too, unless nobody has come for 50 ms: then they run
 * on one of the library's threads, perhaps beside other callbacks. So they must
 * not block, and they leave the application's own callbacks to rpcrdma_defer().
 *
 * A child of fork() opens its own contexts and clients. On those it inherits,
 * functions return -ECHILD or do nothing.
 */
#ifndef RPCRDMA_H
#define RPCRDMA_H

#include <rpc/rpc.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define RPCRDMA_PORT 20049
#define RPCRDMA_MAX_CLIENTS 256 /* in one context */
#define RPCRDMA_MAX_CONNECTIONS 64
#define RPCRDMA_MAX_CREDITS 1024
#define RPCRDMA_MAX_GROUPS 16
/* Of the arguments, the results, and each directly placed item. */
#define RPCRDMA_MAX_BYTES (16U << 20)
#define RPCRDMA_MAX_STATS 64

/* The connections to one program on one server. */
struct rpcrdma_client;
/* What clients can share: progress and its descriptor, tasks, and buffers. */
struct rpcrdma_context;

/* Opening and closing */

enum rpcrdma_proto {
	RPCRDMA_PROTO_RDMA,
	RPCRDMA_PROTO_TCP,
};

/*
 * How payload is offered to the server, and so what the server can reach.
 * Without windows, calls that find no locked memory share a reserve that it can
 * reach.
 */
enum rpcrdma_memreg {
	RPCRDMA_MEMREG_AUTO, /* windows where they work, else per call */
	RPCRDMA_MEMREG_WINDOW, /* one call's bytes, for that call */
	RPCRDMA_MEMREG_CALL, /* the same, by a registration for each call */
	RPCRDMA_MEMREG_POOL, /* every buffer, at all times */
};

enum rpcrdma_wait_mode {
	RPCRDMA_WAIT_ADAPTIVE, /* spin first, while replies come quickly */
	RPCRDMA_WAIT_EVENT,
	RPCRDMA_WAIT_SPIN,
};

/* What becomes of a call that has no reply after timeo * (retrans + 1). */
enum rpcrdma_recovery {
	RPCRDMA_HARD, /* it is sent again, for ever */
	RPCRDMA_SOFT, /* it fails with -EIO */
	RPCRDMA_SOFTERR, /* it fails with -ETIMEDOUT */
};

/* TCP source ports below 1024. */
enum rpcrdma_resvport {
	RPCRDMA_RESVPORT_IF_PERMITTED,
	RPCRDMA_RESVPORT_ALWAYS,
	RPCRDMA_RESVPORT_NEVER,
};

/*
 * A connection went down or came back. Valid during the callback. The error is
 * -E2BIG once only small calls succeed, as when the MTUs on the path differ.
 */
struct rpcrdma_event {
	unsigned int connection;
	int up;
	unsigned int connections_up; /* afterwards; 0: the server is lost */
	int error; /* why it went down, also when it is back */
	const char *cause; /* the same in words */
	uint64_t time_ns; /* CLOCK_MONOTONIC */
	uint64_t outage_ns; /* when it is back: how long it was down */
};

typedef void (*rpcrdma_event_fn)(void *context,
				 const struct rpcrdma_event *event);

enum {
	/* A call that is unsafe to repeat may follow any path all the same. */
	RPCRDMA_FAILOVER_UNSAFE = 1 << 0,
	/* A connection carries only pinned calls until it is admitted. */
	RPCRDMA_ADMIT_MANUALLY = 1 << 1,
	/* The server may call us on these connections; see rpcrdma_serve(). */
	RPCRDMA_REVERSE_CALLS = 1 << 2,
	/* Opening succeeds even if no connection does; they go on trying. */
	RPCRDMA_OPEN_UNCONNECTED = 1 << 3,
};

/* Zero gives each field's default. Strings are read only while opening. */
struct rpcrdma_config {
	size_t size;
	const char *server; /* a name or an address, without brackets */
	/*
	 * Addresses or ranges, as in "10.0.0.1-10.0.0.4~10.0.1.9"; local ones
	 * may be interface names. Connections take them in turn.
	 */
	const char *remoteports; /* replaces the server's own address */
	const char *localports;
	uint32_t program;
	uint32_t version;
	uint32_t flags;
	enum rpcrdma_proto proto;
	int family; /* AF_INET or AF_INET6; either by default */
	unsigned int port; /* RPCRDMA_PORT, or 2049 over TCP */
	unsigned int nconnect; /* 1, or one for each address listed */
	enum rpcrdma_memreg memreg;
	enum rpcrdma_wait_mode wait;
	enum rpcrdma_recovery recovery;
	enum rpcrdma_resvport resvport;
	unsigned int timeo_ms; /* 60,000 */
	unsigned int tries; /* retrans + 1; 3 */
	unsigned int open_timeout_ms; /* 6,000 */
	unsigned int credits; /* calls in flight on a connection; 128 */
	unsigned int inline_size; /* largest threshold to offer; 16,384 */
	unsigned int tos; /* 0 to 255 */
	unsigned int ack_timeout; /* 4.096 us * 2^n, 1 to 31; the fabric's */
	/* The one to join. By default the client gets one of its own. */
	struct rpcrdma_context *context;
};

/*
 * Returns once a connection has answered a NULL call. On failure
 * rpcrdma_last_error() has one line that names the cause:
 *   -EINVAL           a bad field          -ENODEV        no RDMA device
 *   -ENXIO            an unknown host      -ECONNREFUSED  a closed port
 *   -EPROTONOSUPPORT  no such program or version there
 *   -ENOMEM           too little locked memory
 *   -EMFILE           the context has RPCRDMA_MAX_CLIENTS already
 *   -ETIMEDOUT, -EHOSTUNREACH, -ENETUNREACH
 * It starts threads, so change user first.
 */
int rpcrdma_open(const struct rpcrdma_config *config,
		 struct rpcrdma_client **opened);

/*
 * Drops every connection, without waiting for the server. Calls in flight, and
 * all later ones, end with -ESHUTDOWN. Other threads may be using the client.
 */
void rpcrdma_shutdown(struct rpcrdma_client *client);

/*
 * Shuts down, runs the callbacks and tasks that are left, and frees the client
 * and its buffers. No other thread may be using it; not from a callback. It
 * waits for those of its callbacks that other threads are running, internal
 * ones too, so hold nothing that they need. The context's other clients go on.
 */
void rpcrdma_close(struct rpcrdma_client *client);

/* Why this thread's last open, or buffer function, failed. */
const char *rpcrdma_last_error(void);

/*
 * Reports connections lost and regained from now on; NULL stops that. If the
 * previous callback is running on another thread it waits for that, so hold
 * nothing that the callback needs. The previous one is never called again.
 */
void rpcrdma_set_event_callback(struct rpcrdma_client *client,
				rpcrdma_event_fn callback, void *context);

struct rpcrdma_listener {
	void (*notify)(struct rpcrdma_listener *listener,
		       const struct rpcrdma_event *event);
	uint64_t opaque[7];
};

/*
 * Any number of listeners hear the same events, in order and one at a time, as
 * internal work. Each is lent until it is removed or the client is closed.
 * Removing one waits if it is running on another thread; it may remove itself.
 */
void rpcrdma_listener_add(struct rpcrdma_client *client,
			  struct rpcrdma_listener *listener);
void rpcrdma_listener_remove(struct rpcrdma_client *client,
			     struct rpcrdma_listener *listener);

/* Buffers */

/*
 * Page-aligned, zeroed memory from which payload is never copied, while it can
 * be registered. Each buffer is one registration, so take a few large ones and
 * slice them. Returns -ENOMEM if the memreg mode pins buffers and
 * RLIMIT_MEMLOCK forbids that. It serves every client of the context, until
 * this one is closed.
 */
int rpcrdma_buffer_alloc(struct rpcrdma_client *client, size_t size,
			 void **buffer);

/* The same for the caller's memory, which must stay mapped until released. */
int rpcrdma_buffer_register(struct rpcrdma_client *client, void *buffer,
			    size_t size);

/*
 * The same for memory that the CPU must never touch, such as a GPU's. Payload
 * of any size and alignment goes straight between it and the server. Fails with
 * -EOPNOTSUPP over TCP, and with the driver's error if the adapter refuses it.
 */
int rpcrdma_device_buffer_register(struct rpcrdma_client *client, void *buffer,
				   size_t size);

/*
 * The same for a part of a dma-buf, whose descriptor may then be closed. Calls
 * name its bytes by addresses from *buffer on: either the caller's, which must
 * be like "offset" within a page, or if that is NULL, ones that it is set to.
 */
int rpcrdma_dmabuf_register(struct rpcrdma_client *client, int fd,
			    uint64_t offset, size_t size, void **buffer);

/* Whether any of these bytes was registered by one of those two. */
int rpcrdma_is_device_memory(const struct rpcrdma_client *client,
			     const void *start, size_t size);

/* Undoes any of them. No call may be using the buffer. */
int rpcrdma_buffer_release(struct rpcrdma_client *client, void *buffer);

/* The bytes that this process may have registered at once, or SIZE_MAX. */
size_t rpcrdma_memlock_limit(void);

/*
 * A context has one budget of those bytes: a quarter for all its connections,
 * a half for buffers, and a quarter for calls in flight.
 *
 * Whoever keeps a pool of buffers asks here how large it may be. The answer is
 * from "least" to "most" bytes and at most a quarter of the budget; or 0. They
 * stay set aside until the client is closed. It allocates nothing.
 */
size_t rpcrdma_memlock_reserve(struct rpcrdma_client *client, size_t least,
			       size_t most);
/* The payload to have in flight at once outside such pools, or SIZE_MAX. */
size_t rpcrdma_memlock_for_calls(const struct rpcrdma_client *client);

/* Calls */

/* AUTH_SYS */
struct rpcrdma_cred {
	uint32_t uid;
	uint32_t gid;
	uint32_t ngroups;
	uint32_t groups[RPCRDMA_MAX_GROUPS];
};

/*
 * An XDR routine, such as rpcgen writes. It runs under a connection's lock, a
 * decoder perhaps on one of the library's threads, so it does nothing else.
 */
typedef bool_t (*rpcrdma_xdr_fn)(XDR *xdrs, void *object);

/*
 * Runs exactly once for each call that was accepted. The server can no longer
 * reach the call's memory. The status is 0, or:
 *   -EIO, -ETIMEDOUT  given up (see rpcrdma_recovery); it may have run
 *   -ECANCELED, -ESHUTDOWN, -ENOTCONN (pinned calls)   it may have run
 *   -EBADMSG          a reply that cannot be decoded, or that lies
 *   -EPROTO           refused by RDMA_ERROR, or it broke three connections
 *   -EACCES           the credential was refused
 *   -EPROTONOSUPPORT, -ENOSYS, -EINVAL, -EREMOTEIO   PROG_UNAVAIL or a
 *                     mismatch, PROC_UNAVAIL, GARBAGE_ARGS, SYSTEM_ERR
 *   -ENOMEM, -EFAULT  its memory could be neither registered nor copied
 *   -EMSGSIZE         it sends device memory, and the rest is not inline
 */
typedef void (*rpcrdma_done_fn)(void *context, int status);

enum {
	/*
	 * Unsafe to repeat: once sent, it keeps to its source and server
	 * address, by which the server's reply cache knows it.
	 */
	RPCRDMA_CALL_UNSAFE = 1 << 0,
	/* Uses "connection", and fails with -ENOTCONN while that is down. */
	RPCRDMA_CALL_PINNED = 1 << 1,
	/*
	 * For upkeep such as lease renewal: it goes ahead of waiting calls and
	 * completes while the application is idle. Its callback runs on one of
	 * the library's threads and must not block; as a blocking call it runs
	 * nobody's callbacks.
	 */
	RPCRDMA_CALL_BACKGROUND = 1 << 2,
	/* It queues like any other, but its callback is internal work. */
	RPCRDMA_CALL_INTERNAL = 1 << 3,
};

struct rpcrdma_request {
	size_t size;
	uint32_t procedure;
	uint32_t flags;
	const struct rpcrdma_cred *cred; /* NULL for AUTH_NONE */

	/* Encoded once, during submission. NULL routines stand for void. */
	rpcrdma_xdr_fn encode;
	const void *args;
	/* Written, perhaps in part, at any time until completion. */
	rpcrdma_xdr_fn decode;
	void *result;

	/*
	 * Directly placed items (RFC 8166 3.4), lent until completion. The
	 * opaque that is encoded from send_data goes by Read chunk, and the one
	 * that is decoded into recv_data comes by Write chunk, unless they fit
	 * inline. An opaque longer than recv_len fails to decode.
	 */
	const void *send_data;
	void *recv_data;
	uint32_t recv_len;
	/* The most that the encoded results can take, recv_data aside. */
	uint32_t reply_max;

	uint32_t timeout_ms; /* if not 0: fail with -ETIMEDOUT after this */
	uint16_t connection; /* with RPCRDMA_CALL_PINNED */
	uint16_t stat_index; /* which rpcrdma_op_stats counts it */

	rpcrdma_done_fn done;
	void *context;

	/* If not 0: another program that is served on the same connections. */
	uint32_t program;
	uint32_t version; /* of that program */

	/*
	 * Optional, for a call that is valid only while the server has some
	 * state. It is asked before each transmission, under the connection's
	 * lock, with the CLOCK_MONOTONIC time at which that was made. It
	 * returns 0, -EAGAIN to hold the call back, or an error that ends the
	 * call.
	 */
	int (*may_send)(void *context, uint64_t connected_ns);
};

/*
 * Sends the call, or queues it until there is a credit and a connection. The
 * request itself is not kept. After an error (-EINVAL, -EMSGSIZE, -ENOMEM,
 * -ENOTCONN, -ESHUTDOWN) nothing was sent and the callback does not run. Device
 * memory gives -EOPNOTSUPP over TCP, and -EFAULT past its buffer's end.
 */
int rpcrdma_submit(struct rpcrdma_client *client,
		   const struct rpcrdma_request *request);

/* Submits and waits; "done" is not used. */
int rpcrdma_call(struct rpcrdma_client *client,
		 const struct rpcrdma_request *request);

/*
 * Gives up the calls that have this context, and returns how many. Their
 * results are not touched again. Each completes with -ECANCELED: at once if it
 * is not on the wire, else after its reply or the end of its connection.
 */
int rpcrdma_cancel(struct rpcrdma_client *client, const void *context);

/* Asks "may_send" again of each call that it has held back. */
void rpcrdma_release_held(struct rpcrdma_client *client);

/*
 * What this thread submits between the two goes out with one doorbell for each
 * connection, and small calls share a connection, up to 16 in a row. They nest.
 * Callbacks' calls always share doorbells.
 */
void rpcrdma_batch_begin(struct rpcrdma_client *client);
void rpcrdma_batch_end(struct rpcrdma_client *client);

/* Progress. Each of these serves the client's whole context. */

/*
 * Runs the callbacks that are due, waiting for one up to timeout_ms (-1: for
 * ever), and returns how many ran on this thread.
 */
int rpcrdma_progress(struct rpcrdma_client *client, int timeout_ms);

/*
 * Readable when rpcrdma_progress(client, 0) may have work; for level-triggered
 * epoll. It stays the same across reconnects.
 */
int rpcrdma_fd(const struct rpcrdma_client *client);

/*
 * The same pair for one connection only, for a thread to each. Never blocks.
 * Every connection must be served, since any of them can complete any call.
 */
int rpcrdma_connection_progress(struct rpcrdma_client *client,
				unsigned int connection);
int rpcrdma_connection_fd(const struct rpcrdma_client *client,
			  unsigned int connection);
/*
 * The same progress, for a thread that is not about to sleep. Over RDMA it
 * makes no system call and asks for no interrupt, so the descriptor may stay
 * readable.
 */
int rpcrdma_connection_poll(struct rpcrdma_client *client,
			    unsigned int connection);

/*
 * Runs callbacks until rpcrdma_wake() has set *flag, which starts as 0.
 * Returns 0, -ETIMEDOUT or -EDEADLK. Any thread may wake, the library's too.
 * Of several threads that wait, each polls the connection of its latest call.
 */
int rpcrdma_wait(struct rpcrdma_client *client, const int *flag,
		 int timeout_ms);
void rpcrdma_wake(struct rpcrdma_client *client, int *flag);

/* Whether this thread is inside a callback, and so must not block. */
int rpcrdma_in_callback(void);
/* Whether it is one of the library's, where no application's callback runs. */
int rpcrdma_on_library_thread(void);

struct rpcrdma_task {
	void (*run)(struct rpcrdma_task *task);
	uint64_t opaque[7];
};

/*
 * Runs the task once, as a callback, after delay_ms; at once after a shutdown.
 * For layers that complete work without a call. The task is lent until then.
 * It goes to the connection that this thread serves, else to each in turn.
 */
void rpcrdma_defer(struct rpcrdma_client *client, struct rpcrdma_task *task,
		   unsigned int delay_ms);
/* The same, as internal work. */
void rpcrdma_defer_internal(struct rpcrdma_client *client,
			    struct rpcrdma_task *task, unsigned int delay_ms);

/* Calls from the server (RFC 8167) */

/* Whole RPC messages that fit inline, whatever thresholds were agreed. */
#define RPCRDMA_MAX_REVERSE_CALL 4068
#define RPCRDMA_MAX_REVERSE_REPLY 996

/* Valid while it is being served. */
struct rpcrdma_reverse_call {
	XDR *args;
	XDR *results;
	uint32_t version;
	uint32_t procedure;
	unsigned int connection;
	unsigned int waited_ms; /* since it came */
};

struct rpcrdma_service {
	size_t size;
	/*
	 * Internal work, for one call at a time. It returns 0 once it has
	 * encoded the results, or -EAGAIN to get the call again in a few
	 * milliseconds. -ENOSYS answers PROC_UNAVAIL, -EINVAL GARBAGE_ARGS, and
	 * any other error SYSTEM_ERR.
	 */
	int (*serve)(void *context, const struct rpcrdma_reverse_call *call);
	void *context;
	uint32_t program;
	uint32_t lowest_version;
	uint32_t highest_version;
	uint32_t flags; /* none yet */
};

/*
 * Serves that program from now on, or none if it is NULL. -EINVAL without
 * RPCRDMA_REVERSE_CALLS. It waits for a call that is being served, so hold
 * nothing that "serve" needs; -EDEADLK from a callback.
 */
int rpcrdma_serve(struct rpcrdma_client *client,
		  const struct rpcrdma_service *service);

/* Contexts */

/* Zero gives each field's default. */
struct rpcrdma_context_config {
	size_t size;
	/* For the functions below; those that take a client go by its own. */
	enum rpcrdma_wait_mode wait;
	uint32_t flags; /* none yet */
	/* Its budget, if less than rpcrdma_memlock_limit(). */
	size_t memlock_limit;
};

/*
 * The configuration may be NULL. It starts threads, as rpcrdma_open() does.
 * Clients of one context share protection domains, so a server that guesses a
 * key can reach what was offered to another.
 */
int rpcrdma_context_open(const struct rpcrdma_context_config *config,
			 struct rpcrdma_context **opened);

/*
 * Undoes that; not from a callback. The context ends when its clients are
 * closed too: it runs the tasks that are left, and frees its buffers. No other
 * thread may be using it by then.
 */
void rpcrdma_context_close(struct rpcrdma_context *context);

/* Lent for as long as the client is open. Other clients may join it. */
struct rpcrdma_context *rpcrdma_context_of(const struct rpcrdma_client *client);

/* As their namesakes, but these need no client and outlast each one. */
int rpcrdma_context_buffer_alloc(struct rpcrdma_context *context, size_t size,
				 void **buffer);
int rpcrdma_context_buffer_register(struct rpcrdma_context *context,
				    void *buffer, size_t size);
int rpcrdma_context_buffer_release(struct rpcrdma_context *context,
				   void *buffer);
int rpcrdma_context_progress(struct rpcrdma_context *context, int timeout_ms);
int rpcrdma_context_fd(const struct rpcrdma_context *context);
int rpcrdma_context_wait(struct rpcrdma_context *context, const int *flag,
			 int timeout_ms);
void rpcrdma_context_wake(struct rpcrdma_context *context, int *flag);
/* The task is of no connection: rpcrdma_connection_progress() leaves it. */
void rpcrdma_context_defer(struct rpcrdma_context *context,
			   struct rpcrdma_task *task, unsigned int delay_ms);

/* Connections and statistics */

struct rpcrdma_connection_info {
	size_t size;
	int up;
	int admitted;
	enum rpcrdma_proto proto;
	/* These describe the latest connection that was made. */
	enum rpcrdma_memreg memreg; /* as used; AUTO over TCP */
	int remote_invalidation;
	uint32_t inline_send;
	uint32_t inline_recv;
	uint32_t credits;
	uint32_t local_port;
	uint32_t remote_port;
	char local_address[64];
	char remote_address[64];
	char device[64]; /* empty over TCP */
	char state[24]; /* "ready", "connecting", "backing-off"... */
	char last_error[256];
	uint32_t in_flight;
	uint32_t queued;

	uint64_t calls;
	uint64_t reconnects;
	uint64_t connect_attempts;
	uint64_t resends;
	uint64_t timeouts;
	uint64_t probes;
	uint64_t bad_replies; /* dropped, or their call failed */
	uint64_t inline_calls; /* those that offered no chunk */
	uint64_t read_chunks;
	uint64_t write_chunks;
	uint64_t reply_chunks;
	uint64_t long_calls;
	uint64_t copied_bytes; /* payload that the library copied */
	uint64_t registrations; /* made for a single call */
	uint64_t window_binds;
	uint64_t local_invalidations;
	uint64_t remote_invalidations;
	uint64_t doorbells;
};

/* The columns of mountstats' per-op table, summed over the connections. */
struct rpcrdma_op_stats {
	size_t size;
	uint64_t ops;
	uint64_t transmissions;
	uint64_t timeouts;
	uint64_t bytes_sent;
	uint64_t bytes_received;
	uint64_t queue_ns;
	uint64_t rtt_ns;
	uint64_t execute_ns;
	uint64_t errors;
};

unsigned int rpcrdma_connection_count(const struct rpcrdma_client *client);
int rpcrdma_connection_info(struct rpcrdma_client *client,
			    unsigned int connection,
			    struct rpcrdma_connection_info *info);
int rpcrdma_op_stats(struct rpcrdma_client *client, unsigned int stat_index,
		     struct rpcrdma_op_stats *stats);

/* Lets a connection carry unpinned calls, or stops that. */
int rpcrdma_connection_admit(struct rpcrdma_client *client,
			     unsigned int connection, int admit);

/* Drops a connection as a fault would; it is made again. For drills. */
int rpcrdma_connection_drop(struct rpcrdma_client *client,
			    unsigned int connection);

const char *rpcrdma_proto_name(enum rpcrdma_proto proto);
const char *rpcrdma_memreg_name(enum rpcrdma_memreg memreg);

/* libtirpc */

/* clnt_control() requests on a uint32_t: the most that results can take. */
#define RPCRDMA_CLSET_REPLY_MAX 0x52440001
#define RPCRDMA_CLGET_REPLY_MAX 0x52440002

/*
 * A handle for rpcgen's stubs, safe from many threads, with AUTH_NONE and a
 * reply bound of 64 KiB. clnt_destroy() it before the client is closed.
 */
int rpcrdma_clnt_create(struct rpcrdma_client *client, CLIENT **created);

#ifdef __cplusplus
}
#endif

#endif
