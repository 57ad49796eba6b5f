/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A file's READs and WRITEs in flight, and the order among them. The library
 * orders only what it has been given, and a read only after completed writes.
 */
#ifndef TOOLS_MOUNT_TRANSFERS_H
#define TOOLS_MOUNT_TRANSFERS_H

#include "tools/mount/request.h"

/* The list is the inode's "reads" or "writes", or NULL for a direct READ. */
void transfer_begin(struct request *rq, struct cds_list_head *list);
/* Lets those go on that wait for it. It may be called again. */
void transfer_end(struct request *rq);
/* Has them look again. */
void transfer_wake_followers(struct request *rq);

/* Whether it is our own read-ahead. */
static inline bool transfer_is_piece(const struct request *rq)
{
	return rq->transfer.ahead.users;
}

/* For a WRITE that is being sent: READs of its bytes must be made again. */
void transfers_overtake(const struct request *write);

/* For a READ: no WRITE of its bytes is in flight. */
void need_writes_done(struct fs_op *op, fs_step_fn next);
/* For a READ: whether our read-ahead of its bytes is in flight; and not so. */
bool transfer_awaits_piece(const struct request *read);
void need_pieces_read(struct fs_op *op, fs_step_fn next);
/* For a direct WRITE: those below it in the file have ended. */
void need_earlier_pieces_done(struct fs_op *op, fs_step_fn next);
/* For an append: the kernel takes those for failed, but they may yet land. */
void need_abandoned_writes_done(struct fs_op *op, fs_step_fn next);
/* The library has what has so far come from mappings of op->inode. */
void need_mapped_writes_done(struct fs_op *op, fs_step_fn next);
/* Read-ahead through op->file has ended, which holds back its RELEASE. */
void need_read_ahead_done(struct fs_op *op, fs_step_fn next);

#endif
