/* SPDX-License-Identifier: BSD-3-Clause */
/* What FUSE does not say about the thread behind a request, from /proc. */
#ifndef TOOLS_MOUNT_CALLER_H
#define TOOLS_MOUNT_CALLER_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

enum caller_state {
	CALLER_ALIVE,
	CALLER_KILLED, /* a signal is ending it, or will once we answer */
	CALLER_UNKNOWN, /* in another pid namespace, or hidden from us */
};

enum caller_state caller_state(pid_t thread);

/* Its first supplementary groups as they are now; none if we cannot see it. */
unsigned int caller_groups(pid_t thread, gid_t *groups, unsigned int room);

/*
 * The flags of the open(2) that it is in; -EAGAIN if it has not yet gone to
 * sleep, else -ENOENT. It can take a clock tick.
 */
int caller_open_flags(pid_t thread);
/* Those of the pwritev2(2) that we see it in, else 0. It can take seconds. */
int caller_write_flags(pid_t thread);

/*
 * Has the kernel fetch the attributes of a file that the thread has open, with
 * a request that it waits for. False if we cannot see that descriptor.
 */
bool caller_refresh_file(pid_t thread, dev_t device, uint64_t inode);
/* False only if we see descriptors of the file, and none with O_DIRECT. */
bool caller_may_write_direct(pid_t thread, dev_t device, uint64_t inode);

/* Whether a thread of ours is in an uninterruptible wait. */
bool own_thread_is_stuck(pid_t thread);

#endif
