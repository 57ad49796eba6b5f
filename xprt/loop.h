/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The process's event thread: it watches descriptors and runs timers. Handlers
 * may take a connection's lock, but never wait for a worker or for the network.
 */
#ifndef XPRT_LOOP_H
#define XPRT_LOOP_H

#include <stdbool.h>
#include <stdint.h>
#include <urcu/compiler.h>
#include <urcu/list.h>

#include "xprt/cause.h"

/* Its owner serialises the calls on it. */
struct loop_watch {
	void (*ready)(struct loop_watch *watch);
	int fd;
	uint32_t events; /* 0 while it is not watched */
};

/*
 * A timer can be set anew just as it fires, so a handler checks, under its own
 * lock, that it is still due.
 */
struct loop_timer {
	void (*expired)(struct loop_timer *timer);
	/* Under the loop's lock. */
	struct cds_list_head link;
	uint64_t due;
	bool pending;
};

int loop_start(void);
void loop_stop(void);

extern __thread bool loop_on_this_thread;

static inline bool loop_is_this_thread(void)
{
	return loop_on_this_thread;
}

/* Starts or changes a watch; with no events, ends it. */
int loop_watch(struct loop_watch *watch, uint32_t events, struct cause *cause);
void loop_unwatch(struct loop_watch *watch);
/* NEVER cancels it. */
void loop_timer_set(struct loop_timer *timer, uint64_t due);

/*
 * Waits until no handler of an ended watch or cancelled timer can be running.
 * The caller holds no lock that a handler takes.
 */
void loop_barrier(void);

#endif
