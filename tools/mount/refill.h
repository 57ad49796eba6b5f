/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * write(2) copies into the kernel's pages and unlocks them before it sends its
 * WRITE. If a page is dropped just then, another thread's READ can fill it anew
 * with the old bytes. Writes to one file take turns, so that can only have
 * happened since the last was answered; if it may have, the pages go again.
 */
#ifndef TOOLS_MOUNT_REFILL_H
#define TOOLS_MOUNT_REFILL_H

#include "tools/mount/request.h"

/* As a READ into the kernel's pages is answered. */
void refill_note(const struct request *rq);
/* For a WRITE whose data the library has. */
void need_no_refill(struct fs_op *op, fs_step_fn next);

#endif
