/* SPDX-License-Identifier: BSD-3-Clause */
/* A listing as the kernel takes it: offsets, and answers to READDIR(PLUS). */
#ifndef TOOLS_MOUNT_DIRENTS_H
#define TOOLS_MOUNT_DIRENTS_H

#include "tools/mount/request.h"

uint64_t cookie_of(off_t offset);

/*
 * The last step, after fs_dir_read(). It answers from one batch only, so that
 * wherever the kernel stops is in the one that the directory keeps.
 */
void reply_dirents(struct fs_op *op, int status);

#endif
