// SPDX-License-Identifier: BSD-3-Clause
#include <errno.h>
#include <string.h>
#include <sys/param.h>

#include "rpc/nfs/core/inode.h"
#include "rpc/nfs/write/writeback.h"

/* Waiting */

uint64_t nfs_waiters_first(const struct cds_list_head *waiters)
{
	if (waiters->next == waiters)
		return UINT64_MAX;
	return cds_list_first_entry(waiters, struct nfs_request, wait_link)
		->wait_for;
}

/* The number up to which the waiters on this list have what they want. */
static uint64_t reached(struct nfs_writeback *wb,
			const struct cds_list_head *waiters)
{
	const struct nfs_write *oldest;

	if (waiters == &wb->flushers)
		return nfs_writeback_answered_locked(wb);
	if (cds_list_empty(&wb->unsettled))
		return wb->last_number;
	oldest = cds_list_first_entry(&wb->unsettled, struct nfs_write, link);
	return oldest->number - 1;
}

static void stop_waiting_locked(struct nfs_request *request)
{
	cds_list_del(&request->wait_link);
	request->waits_on = NULL;
}

struct nfs_request *nfs_waiter_next_locked(struct nfs_writeback *wb)
{
	struct cds_list_head *waiters = &wb->flushers;
	struct nfs_request *request;

	if (nfs_waiters_first(waiters) > reached(wb, waiters))
		waiters = &wb->syncers;
	if (nfs_waiters_first(waiters) > reached(wb, waiters))
		return NULL;
	request = cds_list_first_entry(waiters, struct nfs_request, wait_link);
	stop_waiting_locked(request);
	return request;
}

static void wait_and_unlock(struct nfs_writeback *wb,
			    struct cds_list_head *waiters,
			    struct nfs_request *request, nfs_done_fn next)
{
	bool over = reached(wb, waiters) == wb->last_number;

	request->op.done = next;
	request->wait_for = wb->last_number;
	cds_list_add_tail(&request->wait_link, waiters);
	/* A cancel sets its flag and then reads this; we do the reverse. */
	request->waits_on = wb;
	if (over || request->op.cancelled) {
		stop_waiting_locked(request);
		pthread_mutex_unlock(&wb->lock);
		nfs_op_complete_later(&request->op, over ? 0 : -ECANCELED);
		return;
	}
	wb->gather = NULL;
	nfs_writeback_push_and_unlock(wb);
}

void nfs_writeback_flush(struct nfs_writeback *wb, struct nfs_request *request,
			 nfs_done_fn next)
{
	pthread_mutex_lock(&wb->lock);
	wait_and_unlock(wb, &wb->flushers, request, next);
}

void nfs_writeback_sync(struct nfs_writeback *wb, struct nfs_request *request,
			nfs_done_fn next)
{
	pthread_mutex_lock(&wb->lock);
	/* A lone WRITE that is stable spares the COMMIT. */
	if (wb->gather && wb->unsettled.next == &wb->gather->link)
		wb->gather->stable = true;
	wait_and_unlock(wb, &wb->syncers, request, next);
}

void nfs_writeback_cancel_wait(struct nfs_request *request)
{
	struct nfs_writeback *wb = request->waits_on;

	if (!wb)
		return;
	pthread_mutex_lock(&wb->lock);
	if (request->waits_on) {
		stop_waiting_locked(request);
		nfs_op_complete_later(&request->op, -ECANCELED);
	}
	pthread_mutex_unlock(&wb->lock);
}

bool nfs_writeback_used(struct nfs_writeback *wb)
{
	bool used;

	pthread_mutex_lock(&wb->lock);
	used = wb->last_number;
	pthread_mutex_unlock(&wb->lock);
	return used;
}

/* Errors */

void nfs_writeback_admit(struct rdmanfs_file *file)
{
	struct nfs_writeback *wb = file->inode->writeback;

	pthread_mutex_lock(&wb->lock);
	file->errors_by_write = nfs_inode_errors(file->inode, NULL);
	file->errors_by_sync = file->errors_by_write;
	pthread_mutex_unlock(&wb->lock);
}

int nfs_writeback_take_error(struct rdmanfs_file *file)
{
	struct nfs_writeback *wb = file->inode->writeback;
	unsigned int errors;
	int error;

	pthread_mutex_lock(&wb->lock);
	errors = nfs_inode_errors(file->inode, &error);
	if (file->errors_by_sync == errors) {
		error = 0;
	} else {
		file->errors_by_write = errors;
		file->errors_by_sync = errors;
		wb->errors_reported = errors;
	}
	pthread_mutex_unlock(&wb->lock);
	return error;
}

/* Attributes */

static bool newer(const struct rdmanfs_attr *a, const struct rdmanfs_attr *b)
{
	return a->change != b->change ? a->change > b->change :
					a->size >= b->size;
}

/* Nobody else came between the changes if their steps add up to the whole. */
void nfs_span_add(struct nfs_span *span, const struct rdmanfs_change *change)
{
	struct rdmanfs_change *all = &span->change;

	if (!span->count++ || change->change_before < all->change_before)
		all->change_before = change->change_before;
	if (change->attr.mode && newer(&change->attr, &all->attr))
		all->attr = change->attr;
	if (!change->attr.mode)
		all->attr.mode = 0; /* until something newer is heard */
	span->covered += change->attr.change - change->change_before;
	span->has_gap |= !change->atomic || !change->attr.mode;
	all->atomic = !span->has_gap &&
		      span->covered == all->attr.change - all->change_before;
}

void nfs_writeback_take_span(struct nfs_writeback *wb,
			     struct rdmanfs_change *change)
{
	pthread_mutex_lock(&wb->lock);
	if (wb->span.count) {
		nfs_span_add(&wb->span, change);
		change->change_before = wb->span.change.change_before;
		change->atomic = wb->span.change.atomic;
		memset(&wb->span, 0, sizeof(wb->span));
	}
	pthread_mutex_unlock(&wb->lock);
}

void nfs_writeback_fix_size(struct nfs_writeback *wb, struct rdmanfs_attr *attr)
{
	if (!wb->early_writes || !attr->mode)
		return;
	pthread_mutex_lock(&wb->lock);
	attr->size = MAX(attr->size, wb->high);
	pthread_mutex_unlock(&wb->lock);
}

void nfs_writeback_fix_size_of(struct rdmanfs *fs, const struct rdmanfs_fh *fh,
			       struct rdmanfs_attr *attr)
{
	struct nfs_inode *inode;

	if (!fs->early_writes || !attr->mode)
		return;
	inode = nfs_inode_find(fs, fh);
	if (!inode)
		return;
	nfs_writeback_fix_size(inode->writeback, attr);
	nfs_inode_put(inode);
}

/* Syncs */

static void report_span(struct nfs_writeback *wb, struct rdmanfs_result *result)
{
	pthread_mutex_lock(&wb->lock);
	if (result)
		result->object = wb->span.change;
	if (result && result->object.attr.mode)
		result->object.attr.size =
			MAX(wb->span.change.attr.size, wb->high);
	memset(&wb->span, 0, sizeof(wb->span));
	pthread_mutex_unlock(&wb->lock);
}

static void file_synced(struct nfs_op *op, int status)
{
	if (!status) {
		report_span(op->file->inode->writeback, op->result);
		status = nfs_writeback_take_error(op->file);
	}
	nfs_request_finish(op, status);
}

static void start_file_sync(struct nfs_request *request)
{
	nfs_writeback_sync(request->file->inode->writeback, request,
			   file_synced);
}

int rdmanfs_sync(struct rdmanfs_file *file, struct rdmanfs_result *result,
		 const struct rdmanfs_call *call)
{
	struct nfs_request *request;

	return nfs_request_on_file(file, NFS_COMMIT, result, call, &request) ?:
		       nfs_request_run(request, start_file_sync);
}

static void inode_synced(struct nfs_op *op, int status)
{
	if (!status)
		report_span(nfs_request_of(op)->inode->writeback, op->result);
	nfs_request_finish(op, status);
}

static void start_inode_sync(struct nfs_request *request)
{
	/* Every write keeps its inode open. */
	if (request->inode)
		nfs_writeback_sync(request->inode->writeback, request,
				   inode_synced);
	else
		nfs_op_complete_later(&request->op, 0);
}

int nfs_inode_sync(struct nfs_inode *inode, struct rdmanfs_result *result,
		   const struct rdmanfs_call *call)
{
	struct nfs_request *request;
	int rc;

	rc = nfs_request_create(inode->fs, NFS_COMMIT, result, call, &request);
	if (rc)
		return rc;
	request->inode = nfs_inode_get(inode);
	return nfs_request_run(request, start_inode_sync);
}

int nfs_writeback_drain(struct nfs_inode *inode)
{
	struct nfs_writeback *wb = inode->writeback;
	int rc = nfs_inode_sync(inode, NULL, NULL);
	int error;

	pthread_mutex_lock(&wb->lock);
	if (nfs_inode_errors(inode, &error) != wb->errors_reported)
		rc = error;
	pthread_mutex_unlock(&wb->lock);
	return rc;
}
