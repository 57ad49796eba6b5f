/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * After a crash the kernel sends again every request that had no answer. One
 * that must not run twice is therefore recorded before it begins, and a daemon
 * that finds the record goes by what the server shows.
 *
 *   an append           is written again, at the same place
 *   a removal           is done if the name has gone
 *   a rename or a link  is done if the new name leads to the object
 *   making a name       fails with EIO if it is there, since that may be
 *                       another client's doing
 *
 * Whatever else is found fails with EIO too.
 */
#ifndef TOOLS_MOUNT_INTENTS_H
#define TOOLS_MOUNT_INTENTS_H

#include "tools/mount/request.h"

#define ALREADY_DONE 1

/* Once its place is certain; op->io.offset. */
int intend_append(struct request *rq);
/* Whether it may have run, or so may a later piece of its write(2). */
bool append_has_its_place(const struct request *rq);
int intend_to_make(struct request *rq);
/* What to answer, if that gave this status. */
int status_of_making(const struct request *rq, int status);

/*
 * These give 0 to go on, or ALREADY_DONE. They also look up a name that only an
 * earlier daemon knew, since it may lead to an open file.
 */
void need_to_remove(struct fs_op *op, fs_step_fn next);
void need_to_rename(struct fs_op *op, fs_step_fn next);
/* Before its answer: what was in its way may now go, if it has succeeded. */
void rename_ended(const struct request *rq, int status);
/* After ALREADY_DONE op->child is set. */
void need_to_link(struct fs_op *op, fs_step_fn next);

#endif
