// SPDX-License-Identifier: BSD-3-Clause
#include "tools/mount/notifier.h"

#include <errno.h>
#include <linux/fuse.h>
#include <stdlib.h>
#include <unistd.h>

#define THREADS_FOR_TURNS 16
#define MAX_IDLE_THREADS 4

struct notifier {
	int fuse_fd;
	uint64_t mark_name; /* an earlier daemon's marks may still come */
	atomic_uint busy; /* work that has yet to end */

	pthread_mutex_t lock; /* over the rest; taken after any other */
	pthread_cond_t has_work;
	pthread_cond_t marked;
	struct cds_list_head due; /* each has a thread coming for it */
	struct cds_list_head in_turn;
	unsigned int threads;
	unsigned int idle; /* waiting, less those that are called for */
	uint64_t marks_sent;
	uint64_t marks_seen;
	bool stopping;
};

static struct request *take_first(struct cds_list_head *list)
{
	struct request *rq = cds_list_first_entry(list, struct request, queue);

	cds_list_del(&rq->queue);
	return rq;
}

static struct request *await_due_locked(struct notifier *notifier)
{
	while (cds_list_empty(&notifier->due) && !notifier->stopping)
		pthread_cond_wait(&notifier->has_work, &notifier->lock);
	return cds_list_empty(&notifier->due) ? NULL :
						take_first(&notifier->due);
}

static struct request *next_work_locked(struct notifier *notifier)
{
	if (!cds_list_empty(&notifier->in_turn))
		return take_first(&notifier->in_turn);
	if (notifier->idle >= MAX_IDLE_THREADS)
		return NULL;
	notifier->idle++;
	return await_due_locked(notifier);
}

static void *run(void *context)
{
	struct notifier *notifier = context;

	pthread_mutex_lock(&notifier->lock);
	for (struct request *rq = await_due_locked(notifier); rq;
	     rq = next_work_locked(notifier)) {
		pthread_mutex_unlock(&notifier->lock);
		rq->op.unlocked(&rq->op);
		notifier->busy--;
		pthread_mutex_lock(&notifier->lock);
	}
	notifier->threads--;
	pthread_mutex_unlock(&notifier->lock);
	return NULL;
}

int notifier_create(struct mount *mount)
{
	struct notifier *new = calloc(1, sizeof(*new));

	if (!new)
		return -ENOMEM;
	new->fuse_fd = fuse_session_fd(mount->session);
	new->mark_name = ledger_first_number(mount->ledger);
	pthread_mutex_init(&new->lock, NULL);
	pthread_cond_init(&new->has_work, NULL);
	pthread_cond_init(&new->marked, NULL);
	CDS_INIT_LIST_HEAD(&new->due);
	CDS_INIT_LIST_HEAD(&new->in_turn);
	mount->notifier = new;
	return 0;
}

bool notifier_stop(struct notifier *notifier)
{
	bool finished;

	pthread_mutex_lock(&notifier->lock);
	notifier->stopping = true;
	finished = !notifier->threads;
	pthread_cond_broadcast(&notifier->has_work);
	pthread_cond_broadcast(&notifier->marked);
	pthread_mutex_unlock(&notifier->lock);
	return finished;
}

void notifier_destroy(struct notifier *notifier)
{
	free(notifier);
}

static int call_a_thread_locked(struct notifier *notifier)
{
	pthread_t thread;

	if (notifier->idle) {
		notifier->idle--;
		pthread_cond_signal(&notifier->has_work);
		return 0;
	}
	if (pthread_create(&thread, NULL, run, notifier))
		return -ENOMEM;
	pthread_detach(thread);
	notifier->threads++;
	return 0;
}

static int post_locked(struct notifier *notifier, struct request *rq,
		       enum notifier_pace pace)
{
	int rc;

	if (notifier->stopping)
		return -ESHUTDOWN;
	if (pace == NOTIFY_IN_TURN && !notifier->idle &&
	    notifier->threads >= THREADS_FOR_TURNS) {
		cds_list_add_tail(&rq->queue, &notifier->in_turn);
		return 0;
	}
	rc = call_a_thread_locked(notifier);
	if (!rc)
		cds_list_add_tail(&rq->queue, &notifier->due);
	return rc;
}

void notifier_run(struct fs_op *op, enum notifier_pace pace,
		  void (*work)(struct fs_op *op), fs_step_fn next)
{
	struct notifier *notifier = mount_of(op)->notifier;
	int rc;

	op->unlocked = work;
	op->step = next;
	pthread_mutex_lock(&notifier->lock);
	rc = post_locked(notifier, request_of(op), pace);
	notifier->busy += !rc;
	pthread_mutex_unlock(&notifier->lock);
	fs_op_sent(op, rc);
}

/* The answer to a RETRIEVE, here of no bytes, joins the queue of requests. */
void notifier_await_workers(struct notifier *notifier, fuse_ino_t id)
{
	const struct {
		struct fuse_out_header header;
		struct fuse_notify_retrieve_out retrieve;
	} mark = { { .len = sizeof(mark), .error = FUSE_NOTIFY_RETRIEVE },
		   { .notify_unique = notifier->mark_name, .nodeid = id } };

	pthread_mutex_lock(&notifier->lock);
	if (write(notifier->fuse_fd, &mark, sizeof(mark)) > 0) {
		uint64_t ours = ++notifier->marks_sent;

		while (notifier->marks_seen < ours && !notifier->stopping)
			pthread_cond_wait(&notifier->marked, &notifier->lock);
	}
	pthread_mutex_unlock(&notifier->lock);
}

bool notifier_is_busy(const struct notifier *notifier)
{
	return notifier->busy;
}

void notifier_mark_seen(struct notifier *notifier, uint64_t unique)
{
	if (unique != notifier->mark_name)
		return;
	pthread_mutex_lock(&notifier->lock);
	notifier->marks_seen++;
	pthread_cond_broadcast(&notifier->marked);
	pthread_mutex_unlock(&notifier->lock);
}
