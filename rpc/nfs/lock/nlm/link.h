/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * One TCP connection to a lock service, for one thread, which blocks. It is
 * never made again unseen: while it lasts, the service has not restarted.
 */
#ifndef RPC_NFS_LOCK_NLM_LINK_H
#define RPC_NFS_LOCK_NLM_LINK_H

#include <errno.h>
#include <semaphore.h>
#include <stdatomic.h>

#include "rpc/nfs/lock/nlm/wire.h"
#include "rpc/nfs/v3/service.h"

/* What changes when a lock service restarts, or may. */
struct nlm_incarnation {
	uint32_t port;
	uint32_t state; /* NSM's; 0 if it is not known */
};

struct nlm_link {
	/* Set by its user */
	struct nlm_identity *identity; /* without a source, one is chosen */
	enum rpcrdma_resvport resvport;
	unsigned int timeout_ms; /* of a call */
	/* Asked now and then during a call; true ends that. */
	bool (*gives_up)(void *context);
	void *context;
	sem_t *on_break;

	struct nfs3_service service;
	struct nlm_incarnation incarnation;
	uint64_t opened_at;
	bool unmonitored; /* the server cannot monitor us */
	uint64_t nr_served; /* calls granted or denied */
	bool timed_out;
	atomic_bool broken;
	struct rpcrdma_listener listener;
};

/* Fails through nfs_fail(). */
int nlm_link_open(struct nlm_link *link);
void nlm_link_close(struct nlm_link *link);
/* Asks statd, for incarnation.state and "unmonitored". */
void nlm_link_read_state(struct nlm_link *link);

static inline bool nlm_link_is_open(const struct nlm_link *link)
{
	return link->service.stream;
}

/*
 * Returns 0 if it was granted, -EAGAIN if it was denied, -EINPROGRESS in a
 * grace period, and -ENOTCONN if the link has broken. After that, and after any
 * other error, the call may have run.
 */
int nlm_link_call(struct nlm_link *link, struct nlm_message *message);

/* Whether a call that ended so is to be made again. */
static inline bool nlm_is_put_off(int status)
{
	return status == -ENOTCONN || status == -EINPROGRESS;
}

/* Whether an UNLOCK that ended so has left no lock. */
static inline bool nlm_has_unlocked(int status)
{
	return !status || status == -ESTALE || status == -EAGAIN;
}

#endif
