// SPDX-License-Identifier: BSD-3-Clause
#include "tools/mount/uncached.h"

#include <fcntl.h>
#include <linux/fuse.h>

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
	/* We drop its pages ourselves, and so know when they have gone. */
	struct fuse_open_out out = { .fh = (uintptr_t)file,
				     .open_flags = FOPEN_KEEP_CACHE };
	struct fuse_file_info fi = { .fh = out.fh, .keep_cache = 1 };

	if (rq->op.name) {
		fi.direct_io = cannot_be_cached(file);
		kernel_file_of(file)->uncached = fi.direct_io;
		return send_entry(rq, &fi);
	}
	if (may_share_writes(file))
		out.open_flags |= FOPEN_DIRECT_IO | PARALLEL_DIRECT_WRITES;
	else if (cannot_be_cached(file))
		out.open_flags |= FOPEN_DIRECT_IO;
	kernel_file_of(file)->uncached = out.open_flags & FOPEN_DIRECT_IO;
	/* libfuse 3.14 has no name for the flag. */
	return !fuse_reply_buf(request_claim(rq), (const char *)&out,
			       sizeof(out));
}
