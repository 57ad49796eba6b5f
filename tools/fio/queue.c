// SPDX-License-Identifier: BSD-3-Clause
#include "tools/fio/queue.h"

#include <pthread.h>
#include <rdmanfs.h>
#include <sys/param.h>

#include "tools/common/clock.h"
#include "tools/common/text.h"

/* Each array has room for the job's depth. */
struct queue {
	struct thread_data *td;
	struct rdmanfs_fs *fs;
	struct rpcrdma_client *client;
	struct io_u **added, **reaped;
	unsigned int added_count;
	unsigned int unreaped; /* in flight, or done */

	/* With verify_async other threads close files, and so run callbacks. */
	pthread_mutex_t lock;
	struct io_u **done; /* a ring */
	unsigned int first_done, done_count;
	unsigned int awaited; /* the done_count that sets "woken", or 0 */
	int woken;

	struct io_u *arrays[];
};

struct queue *queue_create(struct thread_data *td, struct rdmanfs_fs *fs)
{
	const size_t depth = td->o.iodepth;
	struct queue *queue =
		calloc(1, sizeof(*queue) + 3 * depth * sizeof(void *));

	if (!queue)
		return NULL;
	queue->td = td;
	queue->fs = fs;
	queue->client = rdmanfs_client(rdmanfs_fs_attachment(fs));
	queue->added = queue->arrays;
	queue->reaped = queue->added + depth;
	queue->done = queue->reaped + depth;
	pthread_mutex_init(&queue->lock, NULL);
	return queue;
}

void queue_destroy(struct queue *queue)
{
	pthread_mutex_destroy(&queue->lock);
	free(queue);
}

int queue_adopt(struct thread_data *td, struct io_u *io_u)
{
	io_u->engine_data = job_of(td)->queue;
	return 0;
}

/*
 * A read is short only at the end of the file. fio would count it as done, and
 * verify what the buffer held before. Only a replayed log may mean to get
 * there.
 */
static void set_outcome(const struct thread_data *td, struct io_u *io_u,
			int status)
{
	if (status < 0) {
		io_u->error = -status;
		return;
	}
	io_u->resid = io_u->xfer_buflen - status;
	if (!io_u->resid || td->o.read_iolog_file)
		return;
	io_u->error = EIO;
	log_err("fio: rdmanfs: %s is too short: it ends before byte %llu\n",
		TEXT_SAFE(io_u->file->file_name), io_u->offset + status + 1);
}

static void on_done(void *context, int status)
{
	struct io_u *io_u = context;
	struct queue *queue = io_u->engine_data;
	unsigned int last;

	set_outcome(queue->td, io_u, status);
	pthread_mutex_lock(&queue->lock);
	last = queue->first_done + queue->done_count++;
	queue->done[last % queue->td->o.iodepth] = io_u;
	if (queue->done_count == queue->awaited) {
		queue->awaited = 0;
		rpcrdma_wake(queue->client, &queue->woken);
	}
	pthread_mutex_unlock(&queue->lock);
}

/* Until that many are done, or for timeout_ms unless that is -1. */
static void await(struct queue *queue, unsigned int count, int timeout_ms)
{
	bool enough;

	pthread_mutex_lock(&queue->lock);
	enough = queue->done_count >= count;
	queue->awaited = enough ? 0 : count;
	queue->woken = 0;
	pthread_mutex_unlock(&queue->lock);
	if (enough)
		return;
	if (timeout_ms)
		rpcrdma_wait(queue->client, &queue->woken, timeout_ms);
	else
		rdmanfs_fs_progress(queue->fs, 0);
}

void queue_drain(struct queue *queue)
{
	await(queue, queue->unreaped, -1);
}

static void submit(struct queue *queue, struct io_u *io_u)
{
	const struct rdmanfs_fs_call call = { .size = sizeof(call),
					      .done = on_done,
					      .context = io_u };
	struct rdmanfs_fs_file *file = FILE_ENG_DATA(io_u->file);
	int rc = -EOPNOTSUPP;

	if (io_u->ddir == DDIR_READ)
		rc = rdmanfs_fs_pread(file, io_u->xfer_buf, io_u->xfer_buflen,
				      io_u->offset, &call);
	else if (io_u->ddir == DDIR_WRITE)
		rc = rdmanfs_fs_pwrite(file, io_u->xfer_buf, io_u->xfer_buflen,
				       io_u->offset, &call);
	queue->unreaped++;
	if (rc)
		on_done(io_u, rc);
}

/* Where fio's submission latency ends, and its completion latency begins. */
static void note_issue_time(struct queue *queue)
{
	struct timespec now;

	if (!fio_fill_issue_time(queue->td))
		return;
	fio_gettime(&now, NULL);
	queue->td->last_issue = now;
	for (unsigned int i = 0; i < queue->added_count; i++) {
		queue->added[i]->issue_time = now;
		io_u_queued(queue->td, queue->added[i]);
	}
}

int queue_commit(struct thread_data *td)
{
	struct queue *queue = job_of(td)->queue;

	if (!queue->added_count)
		return 0;
	rdmanfs_fs_batch_begin(queue->fs);
	for (unsigned int i = 0; i < queue->added_count; i++)
		submit(queue, queue->added[i]);
	rdmanfs_fs_batch_end(queue->fs);
	note_issue_time(queue);
	io_u_mark_submit(td, queue->added_count);
	queue->added_count = 0;
	return 0;
}

/*
 * It covers every write before it. It blocks, since fio drops the error of a
 * sync that it has to reap.
 */
static void sync_file(struct queue *queue, struct io_u *io_u)
{
	int rc;

	td_io_commit(queue->td);
	fio_gettime(&io_u->issue_time, NULL);
	queue_drain(queue);
	rc = rdmanfs_fs_fsync(FILE_ENG_DATA(io_u->file), NULL);
	if (rc)
		job_fail(queue->td, rc, "cannot sync %s: %s",
			 io_u->file->file_name, strerror(-rc));
	io_u->error = -rc;
}

enum fio_q_status queue_add(struct thread_data *td, struct io_u *io_u)
{
	struct queue *queue = job_of(td)->queue;

	if (ddir_sync(io_u->ddir)) {
		sync_file(queue, io_u);
		return FIO_Q_COMPLETED;
	}
	queue->added[queue->added_count++] = io_u;
	return FIO_Q_QUEUED;
}

static int milliseconds(const struct timespec *timeout)
{
	if (!timeout)
		return -1;
	return (int)MIN(howmany(timespec_ns(*timeout), NS_PER_MS), INT_MAX);
}

int queue_reap(struct thread_data *td, unsigned int least, unsigned int most,
	       const struct timespec *timeout)
{
	struct queue *queue = job_of(td)->queue;
	unsigned int count;

	if (least)
		await(queue, MIN(least, queue->unreaped),
		      milliseconds(timeout));
	else
		await(queue, 1, 0);

	pthread_mutex_lock(&queue->lock);
	count = MIN(queue->done_count, most);
	for (unsigned int i = 0; i < count; i++) {
		queue->reaped[i] = queue->done[queue->first_done];
		queue->first_done = (queue->first_done + 1) % td->o.iodepth;
	}
	queue->done_count -= count;
	pthread_mutex_unlock(&queue->lock);
	queue->unreaped -= count;
	return (int)count;
}

struct io_u *queue_reaped(struct thread_data *td, int index)
{
	return job_of(td)->queue->reaped[index];
}
