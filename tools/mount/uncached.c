// SPDX-License-Identifier: BSD-3-Clause
#include "tools/mount/uncached.h"

#include <fcntl.h>
#include <linux/fuse.h>

#include "tools/mount/handles.h"
#include "tools/mount/reply.h"
#include "tools/mount/writeback.h"

/* Older headers lack these. */
#define PARALLEL_DIRECT_WRITES (1U << 6)
#define DIRECT_IO_ALLOW_MMAP (1U << (36 - 32))

void uncached_init(const struct mount *mount, void *answer)
{
	struct fuse_init_out *init = answer;

	if (!mount->can_share_writes)
		return;
	init->flags |= FUSE_INIT_EXT;
	init->flags2 |= DIRECT_IO_ALLOW_MMAP;
}

/* A file that is empty, or appended to, has nothing to gain. */
static bool may_share_writes(const struct fs_file *file)
{
	return mount_of(file->inode)->can_share_writes &&
	       fs_file_allows(file, FS_WRITES) &&
	       (file->flags & (O_DIRECT | O_APPEND)) == O_DIRECT &&
	       file->inode->attr.size;
}

/* Its write-back cache reads a page before it writes to a part of it. */
static bool cannot_be_cached(const struct fs_file *file)
{
	return is_written_back(file->inode) && !fs_file_allows(file, FS_READS);
}

bool send_open_file(struct request *rq)
{
	struct fs_file *file = rq->op.opened;
	bool shares_writes = !rq->op.name && may_share_writes(file);
	bool uncached = shares_writes || cannot_be_cached(file);
	/* We drop its pages ourselves, and so know when they have gone. */
	struct fuse_open_out out = { .open_flags = FOPEN_KEEP_CACHE };

	kernel_file_of(file)->uncached = uncached;
	kernel_file_of(file)->node = rq->op.name ? 0 : rq->node;
	out.fh = handle_for_file(rq, file);
	if (!out.fh)
		request_fail(rq, -ENOMEM);
	if (rq->op.name)
		return send_entry(rq, &(struct fuse_file_info){
					      .fh = out.fh,
					      .direct_io = uncached,
					      .keep_cache = 1,
				      });
	out.open_flags |= (uncached ? FOPEN_DIRECT_IO : 0) |
			  (shares_writes ? PARALLEL_DIRECT_WRITES : 0);
	/* libfuse 3.14 has no name for the flag. */
	return out.fh && !fuse_reply_buf(request_claim(rq), (const char *)&out,
					 sizeof(out));
}
