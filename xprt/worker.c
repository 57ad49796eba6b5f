// SPDX-License-Identifier: BSD-3-Clause
#include "xprt/worker.h"

#include "xprt/fork.h"
#include "xprt/thread.h"

struct worker {
	const char *name;
	pthread_t thread;

	/* An innermost lock; never held while work runs. */
	pthread_mutex_t lock;
	pthread_cond_t changed;
	struct cds_list_head queue;
	const struct work *running;
	bool stopping;
};

#define WORKER(id, thread_name)                                                \
	[id] = { .name = (thread_name),                                        \
		 .lock = PTHREAD_MUTEX_INITIALIZER,                            \
		 .changed = PTHREAD_COND_INITIALIZER,                          \
		 .queue = CDS_LIST_HEAD_INIT(workers[id].queue) }

static struct worker workers[NR_WORKERS] = {
	WORKER(CONNECT_WORKER, "rpcrdma-connect"),
	WORKER(DISCONNECT_WORKER, "rpcrdma-close"),
};

static void *worker_run(void *argument)
{
	struct worker *worker = argument;

	pthread_mutex_lock(&worker->lock);
	while (!worker->stopping || !cds_list_empty(&worker->queue)) {
		struct work *work;

		if (cds_list_empty(&worker->queue)) {
			pthread_cond_wait(&worker->changed, &worker->lock);
			continue;
		}
		work = cds_list_first_entry(&worker->queue, struct work, link);
		cds_list_del(&work->link);
		work->queued = false;
		worker->running = work;
		pthread_mutex_unlock(&worker->lock);
		work->run(work);
		pthread_mutex_lock(&worker->lock);
		worker->running = NULL;
		pthread_cond_broadcast(&worker->changed);
	}
	pthread_mutex_unlock(&worker->lock);
	return NULL;
}

static int worker_start(struct worker *worker)
{
	worker->stopping = false;
	return thread_start(&worker->thread, worker->name, worker_run, worker);
}

static void worker_stop(struct worker *worker)
{
	pthread_mutex_lock(&worker->lock);
	worker->stopping = true;
	pthread_cond_broadcast(&worker->changed);
	pthread_mutex_unlock(&worker->lock);
	pthread_join(worker->thread, NULL);
}

int workers_start(void)
{
	int rc = worker_start(&workers[CONNECT_WORKER]);

	if (rc)
		return rc;
	rc = worker_start(&workers[DISCONNECT_WORKER]);
	if (rc)
		worker_stop(&workers[CONNECT_WORKER]);
	return rc;
}

void workers_stop(void)
{
	worker_stop(&workers[DISCONNECT_WORKER]);
	worker_stop(&workers[CONNECT_WORKER]);
}

void work_queue(struct work *work)
{
	struct worker *worker = &workers[work->worker];

	pthread_mutex_lock(&worker->lock);
	if (!work->queued) {
		work->queued = true;
		cds_list_add_tail(&work->link, &worker->queue);
		pthread_cond_broadcast(&worker->changed);
	}
	pthread_mutex_unlock(&worker->lock);
}

void work_cancel(struct work *work)
{
	struct worker *worker = &workers[work->worker];

	pthread_mutex_lock(&worker->lock);
	do {
		if (work->queued)
			cds_list_del(&work->link);
		work->queued = false;
	} while (worker->running == work &&
		 !pthread_cond_wait(&worker->changed, &worker->lock));
	pthread_mutex_unlock(&worker->lock);
}

static void forget_work(void)
{
	for (int id = 0; id < NR_WORKERS; id++) {
		pthread_mutex_init(&workers[id].lock, NULL);
		pthread_cond_init(&workers[id].changed, NULL);
		CDS_INIT_LIST_HEAD(&workers[id].queue);
		workers[id].running = NULL;
	}
}
AFTER_FORK_IN_CHILD(forget_work)
