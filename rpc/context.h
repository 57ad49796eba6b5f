/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A context: what its clients share. One epoll set holds the descriptors of all
 * their connections, one table their buffers, and one timer their delays.
 */
#ifndef RPC_CONTEXT_H
#define RPC_CONTEXT_H

#include <rpcrdma.h>

#include "xprt/loop.h"
#include "xprt/region.h"

/* An event's tag in the epoll set is a connection's, or one of these. */
#define TAG_TASKS UINT32_MAX
#define TAG_KICK (UINT32_MAX - 1)
/* Enough for both descriptors of each of one client's connections. */
#define EVENTS_PER_POLL (2 * RPCRDMA_MAX_CONNECTIONS + 2)

/* Those that epoll has reported, each once. */
struct ready_tags {
	unsigned int count;
	uint32_t tags[EVENTS_PER_POLL];
};

/* A context or a connection, which one waiter at a time polls; see wait.c. */
struct poll_set {
	int kick_fd; /* ends the poller's sleep */
	const struct thread_state *poller; /* hint, set under wait_lock */
	bool kicked; /* under wait_lock */
	bool replies_are_quick; /* the poller's */
};

/* A client's place in the context; members.c says how it is used. */
struct member {
	struct rpcrdma_client *client; /* atomic */
	uint32_t users; /* atomic */
	bool taken; /* under members_lock */
};

struct rpcrdma_context {
	/* Fixed while opening. */
	unsigned int generation; /* of the process that opened it */
	enum rpcrdma_wait_mode wait;
	int epoll_fd;
	int tasks_fd; /* readable while there are tasks */

	uint32_t refs; /* atomic: its opener's, and one for each client */
	struct memory memory;

	pthread_mutex_t members_lock;
	pthread_cond_t member_unused;
	unsigned int nr_members; /* hint: none beyond these was ever taken */
	unsigned int nr_connections; /* hint */
	struct member members[RPCRDMA_MAX_CLIENTS];

	pthread_mutex_t task_lock;
	struct cds_list_head tasks; /* its own, that are due */
	bool has_tasks; /* hint */
	struct cds_list_head delayed; /* its clients' too; soonest first */
	struct loop_timer delay_timer;
	bool ending;

	pthread_mutex_t wait_lock;
	pthread_condattr_t monotonic;
	struct cds_list_head waiters;
	uint64_t shared_until; /* several threads have waited at once lately */
	unsigned int nr_asleep; /* atomic: pollers that any event would wake */
	struct poll_set poll_set;
	struct ready_tags unarmed; /* its poller's: the CQs that woke it */
};

/* The configuration is in our own size. */
struct rpcrdma_context *
context_create(const struct rpcrdma_context_config *config,
	       struct cause *cause);
struct rpcrdma_context *context_get(struct rpcrdma_context *context);
void context_put(struct rpcrdma_context *context);

#endif
