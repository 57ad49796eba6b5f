/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Tells a walk through a directory from the making of a name in it, where names
 * cannot be lent (kernel-names.h). A caller who makes a name holds the
 * directory's lock during the LOOKUP, and a notice about a name needs that
 * lock. So if a notice gets through before we answer, the caller is only
 * walking.
 */
#ifndef TOOLS_MOUNT_WALKS_H
#define TOOLS_MOUNT_WALKS_H

#include "tools/mount/request.h"

/* For a LOOKUP. Sets rq->only_walks if that is certain. */
void need_purpose(struct fs_op *op, fs_step_fn next);

#endif
