// SPDX-License-Identifier: BSD-3-Clause
#include "xprt/fork.h"

#include <unistd.h>

#include "xprt/rcu.h"

unsigned int fork_generation;

/* It prefers readers, so they can nest and never queue behind a fork. */
static pthread_rwlock_t gate = PTHREAD_RWLOCK_INITIALIZER;
static pthread_mutex_t marks_lock = PTHREAD_MUTEX_INITIALIZER; /* inside it */
static CDS_LIST_HEAD(marks);
static bool uses_rcu; /* set inside the gate */

void fork_hold_off(void)
{
	pthread_rwlock_rdlock(&gate);
}

void fork_allow(void)
{
	pthread_rwlock_unlock(&gate);
}

void fork_handle_rcu(void)
{
	fork_hold_off();
	hint_set(uses_rcu, true);
	fork_allow();
}

void parent_fd_mark(struct parent_fd *mark, int fd)
{
	mark->fd = fd;
	fork_hold_off();
	pthread_mutex_lock(&marks_lock);
	cds_list_add(&mark->link, &marks);
	pthread_mutex_unlock(&marks_lock);
	fork_allow();
}

static bool unmark(struct parent_fd *mark)
{
	bool marked;

	pthread_mutex_lock(&marks_lock);
	marked = mark->link.next;
	if (marked)
		cds_list_del(&mark->link);
	mark->link.next = NULL;
	pthread_mutex_unlock(&marks_lock);
	return marked;
}

void parent_fd_unmark(struct parent_fd *mark)
{
	fork_hold_off();
	unmark(mark);
	fork_allow();
}

void parent_fd_close(struct parent_fd *mark)
{
	fork_hold_off();
	if (unmark(mark))
		close(mark->fd);
	fork_allow();
}

static void before_fork(void)
{
	pthread_rwlock_wrlock(&gate);
	if (hint_get(uses_rcu))
		urcu_bp_before_fork();
}

static void in_parent(void)
{
	if (hint_get(uses_rcu))
		urcu_bp_after_fork_parent();
	pthread_rwlock_unlock(&gate);
}

static void in_child(void)
{
	if (hint_get(uses_rcu))
		urcu_bp_after_fork_child();
#ifdef RCU_UNDER_TSAN
	pthread_rwlock_unlock(&gate); /* or it takes the new one to be held */
#endif
	/* It knows its writer by a thread id, which has changed. */
	pthread_rwlock_init(&gate, NULL);
	fork_generation++;
	while (!cds_list_empty(&marks))
		parent_fd_close(
			cds_list_first_entry(&marks, struct parent_fd, link));
}

__attribute__((constructor)) static void prepare_for_forks(void)
{
	pthread_atfork(before_fork, in_parent, in_child);
}
