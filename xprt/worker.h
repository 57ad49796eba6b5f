/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The two threads that do what may block. They are apart so that letting go of
 * a device never queues behind attempts to connect.
 */
#ifndef XPRT_WORKER_H
#define XPRT_WORKER_H

#include <stdbool.h>
#include <urcu/list.h>

enum worker_id {
	CONNECT_WORKER,
	DISCONNECT_WORKER,
	NR_WORKERS,
};

struct work {
	void (*run)(struct work *work); /* may free the work */
	enum worker_id worker;
	/* Under the worker's lock. */
	struct cds_list_head link;
	bool queued;
};

int workers_start(void);
void workers_stop(void);

/* Does nothing if it is queued already; if it is running, it runs again. */
void work_queue(struct work *work);
/* Returns once it is neither queued nor running. Not from the work itself. */
void work_cancel(struct work *work);

#endif
