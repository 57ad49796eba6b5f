/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The requests that an earlier daemon had read and not answered. The kernel
 * sends them again in no useful order, so all are read before any is begun.
 */
#ifndef TOOLS_MOUNT_BACKLOG_H
#define TOOLS_MOUNT_BACKLOG_H

#include "tools/mount/mount.h"

struct backlog {
	struct fuse_in_header **requests; /* the unanswered first, in order */
	size_t count;
	size_t room;
	size_t nr_unanswered;
};

/* "handed_over" if that daemon left its requests for locks in the ledger. */
int backlog_read(struct mount *mount, bool handed_over,
		 struct backlog *backlog);
bool backlog_has(const struct backlog *backlog, uint64_t unique);
/* Before the workers start. It leaves the backlog empty. */
int backlog_begin(struct mount *mount, struct backlog *backlog);

#endif
