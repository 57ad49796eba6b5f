/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The child of a fork() starts afresh. Threads that it lacks may have held any
 * lock, so it forgets what the parent had: nothing is unlocked, freed or ended.
 */
#ifndef XPRT_FORK_H
#define XPRT_FORK_H

#include <pthread.h>
#include <urcu/list.h>

/* Differs from that of every ancestor. */
extern unsigned int fork_generation __attribute__((visibility("hidden")));

/*
 * The hook for state that the whole process shares. The function runs in each
 * child, which has one thread, and in no order with the others.
 */
#define AFTER_FORK_IN_CHILD(function)                                          \
	__attribute__((constructor)) static void register_##function(void)     \
	{                                                                      \
		pthread_atfork(NULL, NULL, function);                          \
	}

/*
 * A fork() waits until no thread is between these two. They go around calls
 * that take another library's locks, which we cannot reset, and around changes
 * to what a child must read. They nest. In between, wait for no other thread
 * and not for the network.
 */
void fork_hold_off(void);
void fork_allow(void);

/* From now on we call liburcu's fork handlers, which cannot be called twice. */
void fork_handle_rcu(void);

/* A descriptor that a child closes, since it would keep something alive. */
struct parent_fd {
	struct cds_list_head link; /* zero unless it is marked */
	int fd;
};

/* Hold forks off from the opening until the mark, and likewise at the end. */
void parent_fd_mark(struct parent_fd *mark, int fd);
void parent_fd_unmark(struct parent_fd *mark);
void parent_fd_close(struct parent_fd *mark);

#endif
