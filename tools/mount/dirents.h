/* SPDX-License-Identifier: BSD-3-Clause */
/* A listing as the kernel takes it: offsets, and answers to READDIR(PLUS). */
#ifndef TOOLS_MOUNT_DIRENTS_H
#define TOOLS_MOUNT_DIRENTS_H

#include "tools/mount/pages.h"
#include "tools/mount/request.h"

uint64_t cookie_of(off_t offset);

/* The first entry from there on that is not left out; at most the count. */
size_t next_to_list(const struct open_dir *dir, size_t index);

/*
 * Answers from the open page only, so that wherever the kernel stops is in it,
 * and destroys the request.
 */
void reply_dirents(struct request *rq, size_t index);

#endif
