/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Open files whose read(2) and write(2) pass the kernel's pages by, whatever
 * their flags: FOPEN_DIRECT_IO.
 *
 * Only through those does the kernel let several threads write to a file at
 * once, and only within its size, while it has no other kind of open file and
 * no shared mapping. The price is that the pieces of one large call take turns.
 */
#ifndef TOOLS_MOUNT_UNCACHED_H
#define TOOLS_MOUNT_UNCACHED_H

#include "tools/mount/request.h"

/* For the answer to INIT. */
void uncached_init(const struct mount *mount, void *answer);
/* Answers an OPEN or a CREATE with op->opened; false if it was not taken. */
bool send_open_file(struct request *rq);

#endif
