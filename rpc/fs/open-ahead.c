// SPDX-License-Identifier: BSD-3-Clause
#include "rpc/fs/open-ahead.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "rpc/fs/first-read.h"
#include "rpc/fs/lookup.h"
#include "rpc/fs/open.h"
#include "rpc/fs/revalidate.h"
#include "rpc/nfs/calls/cached.h"

#define ROOM_UNIT 4096

static void keep_for_open(struct fs_op *op)
{
	struct fs_file *file = op->opened;
	struct fs_inode *inode = op->child;

	if (!fs_inode_is_delegated(inode) || !op->make.extras.has_access)
		return;
	fs_keep_access(op, inode);
	fs_first_read_fill(inode, &file->first_read, &op->make.extras,
			   file->handle->delegation);
	fs_first_read_drop(op->cache, &inode->first_read);
	inode->first_read = fs_first_read_move(&file->first_read);
}

static void opened(struct fs_op *op, int status)
{
	if (status) {
		fs_file_discard(op->make.file);
		/* A soft mount's caller must not wait for a second time-out. */
		if (status == -ENOENT || status == -ETIMEDOUT ||
		    status == -EIO || op->abandoned)
			fs_op_return(op, fs_lookup_answered(op, status));
		else
			fs_lookup_on_server(op, fs_op_return);
		return;
	}
	status = fs_lookup_answered(op, 0);
	/* With no inode of its own, the directory's serves to close it. */
	if (!fs_open_attach(op, status ? op->inode : op->child) && !status)
		keep_for_open(op);
	fs_op_drop_files(op);
	fs_op_return(op, status);
}

void fs_lookup_and_open_ahead(struct fs_op *op, uint64_t size, fs_step_fn next)
{
	struct nfs_open_extras *extras = &op->make.extras;
	struct fs_file *file = fs_file_create(op, O_RDONLY);

	if (!file) {
		fs_lookup_on_server(op, next);
		return;
	}
	fs_op_push(op, next);
	op->make.file = file;
	*extras = (struct nfs_open_extras){ .access = fs_all_rights(S_IFREG) };
	file->first_read = fs_first_read_create(
		op->cache, roundup(size, ROOM_UNIT), extras);
	fs_op_sent(op,
		   nfs_open_name_cached(op->cache->fs, fs_handle(op->inode),
					op->name, extras, &file->handle,
					&op->result, fs_op_call(op, opened)));
}
