// SPDX-License-Identifier: BSD-3-Clause
#include "tools/mount/kernel-pages.h"

#include <errno.h>
#include <sys/param.h>

#include "tools/mount/file.h"
#include "tools/mount/kernel-attr.h"
#include "tools/mount/notifier.h"
#include "tools/mount/transfers.h"

/* A length of 0 is all the rest. It fails only if there is nothing to drop. */
static void drop(const struct request *rq, uint64_t offset, uint64_t length)
{
	fuse_lowlevel_notify_inval_inode(rq->mount->session,
					 node_id(rq->mount, rq->node),
					 (off_t)offset, (off_t)length);
}

static void drop_begins(struct node *node)
{
	node->kernel.drops++;
	node->kernel.dropped = true;
}

static void drop_ended(struct node *node)
{
	node->kernel.drops--;
	kernel_attr_disturbed(node);
}

/* Refreshing */

static void review(struct request *rq);

static void refreshed(struct request *job, int status)
{
	struct node *node = job->node;

	if (status && job->refresh.end)
		node->kernel.may_be_short = true;
	else if (job->refresh.end > node->attr.size)
		kernel_size_lost(node);
	drop_ended(node);
	node->kernel.refreshing = false;
	requests_release(&node->kernel.queue, review);
	request_destroy(job);
}

/* A byte that is stored past its end is all that makes the kernel's file grow.
 */
static void store_last_byte(struct request *job)
{
	struct fuse_bufvec byte = FUSE_BUFVEC_INIT(1);
	uint64_t offset = job->refresh.end - 1;
	int rc;

	byte.buf[0].mem = &job->refresh.last_byte;
	rc = fuse_lowlevel_notify_store(job->mount->session,
					node_id(job->mount, job->node),
					(off_t)offset, &byte, 0);
	drop(job, offset, 1);
	request_done(job, rc);
}

static void got_last_byte(struct request *job, int count)
{
	if (count == 1)
		notifier_run(job, NOTIFY_AT_ONCE, store_last_byte, refreshed);
	else
		refreshed(job, -EIO);
}

static void give_size(struct request *job, int status)
{
	struct node *node = job->node;

	if (status) {
		struct request *rq;

		node->kernel.has_pages = true;
		node_outdate(node);
		cds_list_for_each_entry(rq, &node->kernel.queue, queue)
			rq->refresh_error = rq->refreshed ? status : 0;
	} else {
		node->kernel.safe_size =
			MAX(node->kernel.safe_size, job->refresh.size);
	}
	if (status || !job->refresh.end) {
		refreshed(job, status);
		return;
	}
	/* Opens wait for us, so with no reader nobody can see a wrong byte. */
	job->file = node_file_for(node, FILE_READS);
	if (!job->file) {
		got_last_byte(job, 1);
		return;
	}
	file_get(job->file);
	request_sent(job,
		     rdmanfs_read(job->file->handle, &job->refresh.last_byte, 1,
				  job->refresh.end - 1, NULL,
				  request_file_call(job, got_last_byte)));
}

static void drop_all(struct request *job)
{
	drop(job, 0, 0);
	request_done(job, 0);
}

static bool pages_in_doubt(const struct node *node)
{
	return node->kernel.has_pages &&
	       node->kernel.generation != node->generation;
}

static void mark_true(struct node *node)
{
	node->kernel.generation = node->generation;
	node->kernel.outdated = false;
}

/* "end" is the size to give the kernel, or 0. */
static void refresh(struct request *job, struct node *node, uint64_t end)
{
	struct kernel_inode *kernel = &node->kernel;
	bool must_drop = pages_in_doubt(node);

	job->node = node_get(node);
	job->refresh.size = node->attr.size;
	job->refresh.end = end;
	kernel->refreshing = true;
	if (end && end == node->attr.size)
		kernel->may_be_short = false;
	mark_true(node);
	drop_begins(node);
	if (must_drop) {
		kernel->has_pages = false;
		notifier_run(job, NOTIFY_AT_ONCE, drop_all, give_size);
	} else {
		give_size(job, 0);
	}
}

static uint64_t size_to_give(struct node *node, uint64_t locked_end)
{
	uint64_t size = MIN(node->attr.size, INT64_MAX);

	if (!node->kernel.may_be_short || !node->lookups)
		return 0;
	return node_file_for(node, FILE_WRITES) ? MIN(size, locked_end) : size;
}

static void review(struct request *rq)
{
	struct node *node = rq->subject;
	struct request *job;
	uint64_t end;

	/* One refresh that began after we came is enough, whatever followed. */
	if (rq->refreshed) {
		request_resume(rq, rq->refresh_error);
		return;
	}
	if (node->kernel.refreshing) {
		request_park(rq, &node->kernel.queue);
		return;
	}
	end = size_to_give(node, rq->locked_end);
	if (!end && !pages_in_doubt(node)) {
		mark_true(node);
		request_resume(rq, 0);
		return;
	}
	job = rq->abandoned ? NULL : request_create_internal(rq->mount);
	if (!job) {
		request_resume(rq, -ENOMEM);
		return;
	}
	rq->refreshed = true;
	request_park(rq, &node->kernel.queue);
	refresh(job, node, end);
}

void need_true_pages(struct request *rq, struct node *node, uint64_t locked_end,
		     step_fn next)
{
	rq->resume = next;
	rq->subject = node;
	rq->locked_end = locked_end;
	rq->refreshed = false;
	rq->refresh_error = 0;
	review(rq);
}

bool kernel_pages_lag(const struct node *node)
{
	const struct kernel_inode *kernel = &node->kernel;

	if (!node->opens || node->mount->settings->reads_check)
		return false;
	return kernel->refreshing || (kernel->outdated && kernel->has_pages);
}

void kernel_pages_catch_up(struct node *node)
{
	struct request *job;

	if (node->kernel.refreshing || !kernel_pages_lag(node))
		return;
	job = request_create_internal(node->mount);
	if (job)
		refresh(job, node, 0);
}

/* Mappings */

/* Pages that others had begun to write back may still be in the queue. */
static void write_back(struct request *rq)
{
	drop(rq, 0, 0);
	notifier_await_workers(rq->mount->notifier,
			       node_id(rq->mount, rq->node));
	request_done(rq, 0);
}

static void written_back(struct request *rq, int status)
{
	drop_ended(rq->node);
	if (status)
		request_resume(rq, status);
	else
		need_mapped_writes_done(rq, rq->resume);
}

void need_mappings_written(struct request *rq, step_fn next)
{
	struct node *node = rq->node;

	rq->resume = next;
	if (!(node->kernel.has_pages || node->kernel.refreshing) ||
	    !node_file_for(node, FILE_READS | FILE_WRITES)) {
		request_resume(rq, 0);
		return;
	}
	drop_begins(node);
	notifier_run(rq, rq->req ? NOTIFY_AT_ONCE : NOTIFY_IN_TURN, write_back,
		     written_back);
}
