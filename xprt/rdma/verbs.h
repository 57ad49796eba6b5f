/* SPDX-License-Identifier: BSD-3-Clause */
/* What every user of verbs here needs. */
#ifndef XPRT_RDMA_VERBS_H
#define XPRT_RDMA_VERBS_H

#include <errno.h>
#include <fcntl.h>
#include <infiniband/verbs.h>
#include <stdbool.h>

#include "xprt/cause.h"
#include "xprt/rdma/header.h"

#define DESTROY_TRIES 4

/*
 * Runs a destructor, again if it fails, since nothing else can be done about
 * that. EIO means that the kernel took the object away with its device. What
 * cannot be destroyed is leaked: teardown must finish.
 */
#define VERBS_DESTROY(destructor, object)                                      \
	do {                                                                   \
		for (int try_ = 0; (object) && try_ < DESTROY_TRIES; try_++) { \
			int rc_ = destructor(object);                          \
			if (!rc_ || rc_ == EIO)                                \
				break;                                         \
		}                                                              \
	} while (0)

static inline int set_nonblocking(int fd, struct cause *cause)
{
	int flags = fcntl(fd, F_GETFL);

	if (flags < 0 || fcntl(fd, F_SETFL, flags | O_NONBLOCK))
		return cause_from_errno(cause, "fcntl");
	return 0;
}

/* What the server needs for a chunk, and what we must then have ourselves. */
static inline unsigned int remote_access(enum chunk_kind kind)
{
	return kind == READ_CHUNK ? IBV_ACCESS_REMOTE_READ :
				    IBV_ACCESS_REMOTE_WRITE;
}

static inline unsigned int local_access(enum chunk_kind kind)
{
	return kind == READ_CHUNK ? 0 : IBV_ACCESS_LOCAL_WRITE;
}

/* Of a verb that has just returned NULL. */
static inline int verbs_error(void)
{
	return errno > 0 ? -errno : -EIO;
}

/*
 * Registers payload. Completions order it, so the bus need not. On failure it
 * sets errno.
 */
static inline struct ibv_mr *register_payload(struct ibv_pd *pd,
					      const void *start, size_t length,
					      unsigned int access)
{
	return ibv_reg_mr_iova2(pd, (void *)start, length, (uintptr_t)start,
				access | IBV_ACCESS_RELAXED_ORDERING);
}

#endif
