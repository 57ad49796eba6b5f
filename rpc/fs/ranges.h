/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Space, holes and copies, over op->io.size bytes at op->io.offset of op->file,
 * whose inode is op->inode. All but fs_seek() give -EOPNOTSUPP if the server
 * has no such thing.
 */
#ifndef RPC_FS_RANGES_H
#define RPC_FS_RANGES_H

#include "rpc/fs/file.h"

/* Whether the version has any of this. */
bool fs_has_ranges(const struct fs_cache *cache);

/* With the mode of fallocate(2). */
void fs_fallocate(struct fs_op *op, int mode, fs_step_fn next);
/*
 * From op->io.source_offset of op->source, whose inode is op->other. The next
 * step gets the count, which may be short, and is 0 at the source's end; or
 * -EXDEV, as from rdmanfs_copy().
 */
void fs_copy_range(struct fs_op *op, fs_step_fn next);
/* Moves op->io.offset as op->io.whence says: SEEK_DATA or SEEK_HOLE. */
void fs_seek(struct fs_op *op, fs_step_fn next);

/* Whether the first two have left the file as it was, though they failed. */
bool fs_range_is_untouched(int status);

#endif
