// SPDX-License-Identifier: BSD-3-Clause
/*
 * Only the head of the queue may start. It waits while it is still gathering,
 * while it overlaps what is unanswered, or, if it is a copy, while the file's
 * window is full. So the server never has two writes of one byte at once, and
 * cannot run them in the wrong order.
 */
#include "rpc/nfs/write/queue.h"

#include <sys/param.h>

#include "rpc/nfs/core/inode.h"
#include "rpc/nfs/write/waiters.h"

#define WINDOW_UNIT (64U << 10) /* the least that a write counts as */

struct nfs_write_rpc *nfs_write_rpc_create(struct nfs_write *write)
{
	struct rdmanfs *fs = write->file->fs;
	struct nfs_write_rpc *rpc = freelist_alloc(&fs->freelists->rpcs);

	if (!rpc)
		return NULL;
	rpc->op = (struct nfs_op){
		.fs = fs,
		.proc = NFS_WRITE,
		.internal = true,
		.state = rpc->state,
	};
	nfs_op_set_file(&rpc->op, write->file);
	rpc->write = write;
	return rpc;
}

void nfs_write_rpc_destroy(struct nfs_write_rpc *rpc)
{
	freelist_free(&rpc->op.fs->freelists->rpcs, rpc);
}

struct nfs_write *nfs_write_create_empty(struct nfs_writeback *wb,
					 uint64_t start, uint64_t end)
{
	struct nfs_write *write =
		freelist_alloc(&wb->inode->fs->freelists->writes);

	if (!write)
		return NULL;
	*write = (struct nfs_write){
		.owner.holds = 1,
		.wb = wb,
		.bytes = { .start = start, .end = end },
		.next = start,
	};
	CDS_INIT_LIST_HEAD(&write->link);
	CDS_INIT_LIST_HEAD(&write->queue_link);
	return write;
}

struct nfs_write *nfs_write_create(struct rdmanfs_file *file, const void *data,
				   uint64_t start, uint64_t end)
{
	struct nfs_write *write =
		nfs_write_create_empty(file->inode->writeback, start, end);

	if (!write)
		return NULL;
	write->file = file;
	write->first_rpc = nfs_write_rpc_create(write);
	if (!write->first_rpc) {
		freelist_free(&file->fs->freelists->writes, write);
		return NULL;
	}
	nfs_file_get(file);
	write->data = data;
	return write;
}

void nfs_write_enqueue_locked(struct nfs_write *write)
{
	struct nfs_writeback *wb = write->wb;

	wb->gather = NULL;
	write->number = ++wb->last_number;
	cds_list_add_tail(&write->link, &wb->unsettled);
	cds_list_add_tail(&write->queue_link, &wb->queued);
	if (write->file)
		wb->inode->unstable_writes++;
	if (write->early) {
		wb->early_writes++;
		wb->inode->fs->early_writes++;
		wb->inode->fs->early_bytes +=
			write->bytes.end - write->bytes.start;
	}
}

bool nfs_queue_window_full_locked(const struct nfs_writeback *wb)
{
	return wb->window_used &&
	       wb->window_used >= nfs_budget_window(wb->inode->fs);
}

struct nfs_write *nfs_queue_next_locked(struct nfs_writeback *wb)
{
	struct nfs_write *write;

	if (cds_list_empty(&wb->queued))
		return NULL;
	write = cds_list_first_entry(&wb->queued, struct nfs_write, queue_link);
	if (write == wb->gather ||
	    (!write->request && nfs_queue_window_full_locked(wb)) ||
	    extent_find(wb->unanswered, write->bytes.start, write->bytes.end))
		return NULL;
	if (write->after_sync && wb->unsettled.next != &write->link)
		return NULL;
	/* A sync must not see its bytes replaced by some that are less safe. */
	if (write->number > nfs_waiters_first(&wb->syncers) &&
	    range_map_find(&wb->uncommitted, write->bytes.start,
			   write->bytes.end))
		write->stable = true;
	cds_list_del(&write->queue_link);
	cds_list_add_tail(&write->queue_link, &wb->sent);
	return write;
}

static size_t window_share(const struct nfs_write *write)
{
	/* Callers choose the depth of the writes that they wait for. */
	return write->request ?
		       0 :
		       MAX(write->bytes.end - write->bytes.start, WINDOW_UNIT);
}

void nfs_write_sent_locked(struct nfs_write *write)
{
	write->wb->window_used += window_share(write);
	extent_insert(&write->wb->unanswered, &write->bytes);
}

void nfs_write_answered_locked(struct nfs_write *write)
{
	struct nfs_writeback *wb = write->wb;

	extent_remove(&wb->unanswered, &write->bytes);
	cds_list_del(&write->queue_link);
	wb->window_used -= window_share(write);
}

void nfs_write_destroy_locked(struct nfs_write *write)
{
	struct nfs_writeback *wb = write->wb;
	struct rdmanfs *fs = wb->inode->fs;

	cds_list_del(&write->link);
	if (write->early) {
		wb->inode->unstable_writes--;
		fs->early_writes--;
		fs->early_bytes -= write->bytes.end - write->bytes.start;
		if (--wb->early_writes == 0) {
			wb->low = UINT64_MAX;
			wb->high = 0;
			wb->age = 0;
		}
	}
	nfs_copy_free(fs, &write->copy);
	if (write->file)
		nfs_file_put(write->file);
	freelist_free(&fs->freelists->writes, write);
}
