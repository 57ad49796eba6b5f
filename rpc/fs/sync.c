// SPDX-License-Identifier: BSD-3-Clause
#include "rpc/fs/sync.h"

#include <fcntl.h>

#include "rpc/fs/attr-cache.h"

/* What we cached of a file that has lost writes is false. Returns the latest.
 */
static int look_for_errors(struct fs_inode *inode)
{
	int latest;
	unsigned int count = nfs_inode_errors(inode->base, &latest);

	if (count != inode->errors_seen)
		fs_inode_outdate(inode);
	inode->errors_seen = count;
	return latest;
}

void fs_count_error(struct fs_inode *inode, int error)
{
	nfs_inode_count_error(inode->base, error);
	look_for_errors(inode);
}

void fs_errors_open(struct fs_inode *inode, struct fs_error_marks *marks,
		    int flags)
{
	look_for_errors(inode);
	/* Nothing is left of the file that the failed writes were meant for. */
	if (flags & O_TRUNC)
		inode->errors_synced = inode->errors_seen;
	marks->write = inode->errors_seen;
	marks->close = inode->errors_seen;
	marks->fsync = inode->errors_synced;
}

static int error_since(struct fs_inode *inode, unsigned int mark)
{
	int latest = look_for_errors(inode);

	if (mark == inode->errors_seen)
		return 0;
	inode->errors_reported = inode->errors_seen;
	return latest;
}

void fs_errors_close(struct fs_inode *inode)
{
	int error = error_since(inode, inode->errors_reported);

	if (error)
		fs_notify(inode->cache, writes_lost, inode, error);
}

int fs_error_for_write(struct fs_inode *inode, struct fs_error_marks *marks)
{
	int error = error_since(inode, marks->write);

	marks->write = inode->errors_seen;
	return error;
}

int fs_error_for_close(struct fs_inode *inode,
		       const struct fs_error_marks *marks)
{
	return error_since(inode, marks->close);
}

int fs_error_for_fsync(struct fs_inode *inode, struct fs_error_marks *marks)
{
	int error = error_since(inode, marks->fsync);
	unsigned int count = inode->errors_seen;

	inode->errors_synced = count;
	*marks = (struct fs_error_marks){ count, count, count };
	return error;
}

static void sync_if_needed(struct fs_op *op, int status);

static void synced(struct fs_op *op, int status)
{
	struct fs_inode *inode = op->subject;
	uint64_t first_sent = inode->unsynced_since;

	nfs_inode_count_error(inode->base, status);
	inode->synced_at = op->sent;
	if (inode->written_at < op->sent) {
		inode->unsynced_since = 0;
		inode->modified_at = fs_now(op->cache);
	}
	/* The attributes are those of a WRITE, which may be long past. */
	if (!status)
		fs_inode_update(inode, &op->result.object, first_sent,
				FS_MODIFIED);
	look_for_errors(inode);
	op->attr_fetched = NULL;
	op->must_complete = false;
	inode->syncing = false;
	/* The first starts the next sync, which serves the others too. */
	fs_op_wake_all(&inode->sync_queue, sync_if_needed);
	fs_op_resume(op, 0);
}

/* One at a time, so that the attributes that they bring follow on. */
static void sync_if_needed(struct fs_op *op, int status)
{
	struct fs_inode *inode = op->subject;

	if (!inode->unsynced_since || inode->synced_at > op->sync_since) {
		fs_op_resume(op, status);
	} else if (inode->syncing) {
		fs_op_park(op, &inode->sync_queue);
	} else {
		inode->syncing = true;
		op->must_complete = true;
		fs_op_sent(op, nfs_inode_sync(inode->base, &op->result,
					      fs_op_file_call(op, synced)));
	}
}

void fs_need_synced(struct fs_op *op, struct fs_inode *inode, fs_step_fn next)
{
	fs_op_push(op, next);
	op->subject = inode;
	op->sync_since = fs_now(op->cache);
	sync_if_needed(op, 0);
}
