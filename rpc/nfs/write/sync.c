// SPDX-License-Identifier: BSD-3-Clause
/*
 * A flush or a sync notes the number of the newest write, ends gathering, and
 * waits in waiters.c. Later writes do not hold it up.
 *
 * Failures are only counted, on the inode. Each file remembers the count that
 * it last reported, so every file hears of a failure once, and none uses it up
 * for another.
 */
#include "rpc/nfs/write/sync.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>

#include "rpc/nfs/core/inode.h"
#include "rpc/nfs/write/waiters.h"
#include "rpc/nfs/write/writeback.h"

/* Waiting */

static void wait_and_unlock(struct nfs_writeback *wb,
			    struct cds_list_head *waiters,
			    struct nfs_request *request, nfs_done_fn next)
{
	int rc;

	request->op.done = next;
	rc = nfs_waiter_add_locked(wb, waiters, request);
	if (rc != -EINPROGRESS) {
		pthread_mutex_unlock(&wb->lock);
		nfs_op_complete_later(&request->op, rc);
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

bool nfs_writeback_hasten(struct nfs_inode *inode, uint64_t *mark)
{
	struct nfs_writeback *wb;
	bool answered;

	if (!nfs_inode_get(inode))
		return true;
	wb = inode->writeback;
	pthread_mutex_lock(&wb->lock);
	if (!*mark || *mark > wb->last_number) {
		*mark = wb->last_number;
		wb->gather = NULL;
	}
	answered = nfs_writeback_answered_locked(wb) >= *mark;
	nfs_writeback_push_and_unlock(wb);
	nfs_inode_put(inode);
	return answered;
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

void nfs_writeback_skip_old_errors(struct rdmanfs_file *file)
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

bool nfs_inode_changed_by_writes(struct nfs_inode *inode, uint64_t from,
				 uint64_t to)
{
	bool covered;

	if (!nfs_inode_get(inode))
		return false;
	pthread_mutex_lock(&inode->writeback->lock);
	covered = nfs_trail_covers(&inode->writeback->trail, from, to);
	pthread_mutex_unlock(&inode->writeback->lock);
	nfs_inode_put(inode);
	return covered;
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
