/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * FUSE does not say that a LOOKUP is for an open. So we follow each thread, and
 * take one that has opened its last few new files, to read them, to go on so.
 */
#ifndef TOOLS_MOUNT_READERS_H
#define TOOLS_MOUNT_READERS_H

#include "tools/mount/request.h"

/* A LOOKUP has found op.child, by a name that was new to us. */
void reader_found_name(const struct request *rq);
/* For reading, and under a delegation: without one there is nothing to gain. */
void reader_opened_file(const struct request *rq, const struct fs_inode *inode);
/* If so, also gives a guess at the file's size. */
bool reader_will_open(const struct request *rq, uint64_t *size);

#endif
