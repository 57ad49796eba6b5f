// SPDX-License-Identifier: BSD-3-Clause
#include "xprt/loop.h"

#include <errno.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "xprt/clock.h"
#include "xprt/fork.h"
#include "xprt/thread.h"

#define EVENTS_PER_ROUND 64

static struct {
	pthread_t thread;
	int epoll_fd;
	int wake_fd;
	struct parent_fd marks[2];

	/* The innermost lock; never held while a handler runs. */
	pthread_mutex_t lock;
	pthread_cond_t round_ended;
	struct cds_list_head timers; /* soonest first */
	uint64_t asleep_until; /* 0 while it is running handlers */
	uint64_t round;
	bool stopping;
} loop = {
	.lock = PTHREAD_MUTEX_INITIALIZER,
	.round_ended = PTHREAD_COND_INITIALIZER,
	.timers = CDS_LIST_HEAD_INIT(loop.timers),
};

__thread bool loop_on_this_thread;

static struct loop_timer *timer_at(struct cds_list_head *link)
{
	return cds_list_entry(link, struct loop_timer, link);
}

static uint64_t next_due_locked(void)
{
	return cds_list_empty(&loop.timers) ? NEVER :
					      timer_at(loop.timers.next)->due;
}

static void run_timers_locked(uint64_t now)
{
	/* Bounded, since a handler may set a timer that is due at once. */
	for (int i = 0; i < EVENTS_PER_ROUND && next_due_locked() <= now; i++) {
		struct loop_timer *timer = timer_at(loop.timers.next);

		cds_list_del(&timer->link);
		timer->pending = false;
		pthread_mutex_unlock(&loop.lock);
		timer->expired(timer);
		pthread_mutex_lock(&loop.lock);
	}
}

static void run_watches(uint64_t until)
{
	struct epoll_event events[EVENTS_PER_ROUND];
	int count = epoll_wait(loop.epoll_fd, events, EVENTS_PER_ROUND,
			       clock_ms_until(until));

	pthread_mutex_lock(&loop.lock);
	loop.asleep_until = 0;
	pthread_mutex_unlock(&loop.lock);

	for (int i = 0; i < count; i++) {
		struct loop_watch *watch = events[i].data.ptr;
		eventfd_t wakes;

		if (watch)
			watch->ready(watch);
		else
			eventfd_read(loop.wake_fd, &wakes);
	}
}

/*
 * A timer runs only after a look for events that began when it was due, so that
 * a thread that has stalled does not mistake one for silence.
 */
static void *loop_run(void *unused)
{
	(void)unused;
	loop_on_this_thread = true;
	pthread_mutex_lock(&loop.lock);
	while (!loop.stopping) {
		uint64_t until = next_due_locked(), began = clock_now();

		loop.asleep_until = until;
		pthread_mutex_unlock(&loop.lock);
		run_watches(until);
		pthread_mutex_lock(&loop.lock);
		run_timers_locked(began);
		loop.round++;
		pthread_cond_broadcast(&loop.round_ended);
	}
	pthread_mutex_unlock(&loop.lock);
	return NULL;
}

int loop_start(void)
{
	struct epoll_event wake = { .events = EPOLLIN };
	int rc;

	loop.stopping = false;
	loop.epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	if (loop.epoll_fd < 0)
		return -errno;
	loop.wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (loop.wake_fd < 0 ||
	    epoll_ctl(loop.epoll_fd, EPOLL_CTL_ADD, loop.wake_fd, &wake))
		rc = -errno;
	else
		rc = thread_start(&loop.thread, "rpcrdma-event", loop_run,
				  NULL);
	if (rc) {
		if (loop.wake_fd >= 0)
			close(loop.wake_fd);
		close(loop.epoll_fd);
		return rc;
	}
	parent_fd_mark(&loop.marks[0], loop.epoll_fd);
	parent_fd_mark(&loop.marks[1], loop.wake_fd);
	return 0;
}

void loop_stop(void)
{
	pthread_mutex_lock(&loop.lock);
	loop.stopping = true;
	pthread_mutex_unlock(&loop.lock);
	eventfd_write(loop.wake_fd, 1);
	pthread_join(loop.thread, NULL);
	parent_fd_close(&loop.marks[1]);
	parent_fd_close(&loop.marks[0]);
}

int loop_watch(struct loop_watch *watch, uint32_t events, struct cause *cause)
{
	struct epoll_event event = { .events = events, .data.ptr = watch };
	uint32_t before = watch->events;
	int operation = before ? EPOLL_CTL_MOD : EPOLL_CTL_ADD;
	int rc = 0;

	if (events == before)
		return 0;
	/* The lock orders the owner's writes before the first handler. */
	pthread_mutex_lock(&loop.lock);
	watch->events = events;
	if (!events) {
		epoll_ctl(loop.epoll_fd, EPOLL_CTL_DEL, watch->fd, NULL);
	} else if (epoll_ctl(loop.epoll_fd, operation, watch->fd, &event)) {
		rc = cause_from_errno(cause, "epoll_ctl");
		watch->events = before;
	}
	pthread_mutex_unlock(&loop.lock);
	return rc;
}

void loop_unwatch(struct loop_watch *watch)
{
	struct cause none;

	loop_watch(watch, 0, &none);
}

void loop_timer_set(struct loop_timer *timer, uint64_t due)
{
	struct cds_list_head *before;

	pthread_mutex_lock(&loop.lock);
	if (timer->pending)
		cds_list_del(&timer->link);
	timer->due = due;
	timer->pending = due != NEVER;
	if (timer->pending) {
		before = loop.timers.prev;
		while (before != &loop.timers && timer_at(before)->due > due)
			before = before->prev;
		cds_list_add(&timer->link, before);
	}
	if (due < loop.asleep_until) {
		loop.asleep_until = 0;
		eventfd_write(loop.wake_fd, 1);
	}
	pthread_mutex_unlock(&loop.lock);
}

void loop_barrier(void)
{
	uint64_t round;

	pthread_mutex_lock(&loop.lock);
	round = loop.round;
	eventfd_write(loop.wake_fd, 1);
	while (loop.round == round)
		pthread_cond_wait(&loop.round_ended, &loop.lock);
	pthread_mutex_unlock(&loop.lock);
}

static void forget_loop(void)
{
	pthread_mutex_init(&loop.lock, NULL);
	pthread_cond_init(&loop.round_ended, NULL);
	CDS_INIT_LIST_HEAD(&loop.timers);
	loop.asleep_until = 0;
	loop_on_this_thread = false;
}
AFTER_FORK_IN_CHILD(forget_loop)
