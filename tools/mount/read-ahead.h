/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Read-ahead in the daemon. The kernel has one size for its own, which it also
 * reads around every fault of a mapping, so that stays at 128 KiB. Where its
 * READs follow on, we fetch larger "pieces" ahead of them, and answer from
 * those.
 *
 * A piece is a request of our own among the inode's reads, so a write overtakes
 * it like any other. It is trusted as long as the kernel's pages would be. It
 * goes once the kernel has had it all, or with the last open file, or when it
 * has lain idle while buffers are scarce.
 */
#ifndef TOOLS_MOUNT_READ_AHEAD_H
#define TOOLS_MOUNT_READ_AHEAD_H

#include <sys/uio.h>

#include "tools/mount/request.h"

/* As a READ into the kernel's pages comes. */
void read_ahead_note(const struct request *rq);

/*
 * For such a READ, which no write and no piece holds up (transfers.h): the
 * count, if pieces have its data; else -ENODATA. read_ahead_end() follows.
 */
int read_ahead_take(struct request *rq);
/* With no lock: where that data is. Returns the number of parts. */
int read_ahead_data(const struct request *rq, struct iovec parts[MAX_PIECES]);
/* For any READ. */
void read_ahead_end(struct request *rq);

/* What has been read ahead may be false, or nobody is left to read it. */
void read_ahead_discard(struct fs_inode *inode);
/* Every so often, for an open file. */
void read_ahead_review(struct fs_inode *inode);

#endif
