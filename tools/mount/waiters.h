/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Frees callers that wait for us. Once we have read a request, not even SIGKILL
 * ends the wait. FUSE reports only a wait's first signal, without saying which,
 * and none for direct I/O or for the close at exit; so we look for ourselves.
 */
#ifndef TOOLS_MOUNT_WAITERS_H
#define TOOLS_MOUNT_WAITERS_H

#include "tools/mount/request.h"

/* For the main thread. Returns the milliseconds until it should be called
 * again. */
int waiters_check(struct mount *mount);
/* As a request starts: one of a dying thread is not kept. */
void waiters_note(const struct request *rq);
/* Mapped writes go on either way, but may be left their answer. */
void waiters_fail_all(struct mount *mount, bool mapped_too);

/* How many requests for locks could be left to another daemon. */
size_t waiters_for_locks(struct mount *mount);
/* Records those. They will not be answered here, so exit next. */
void waiters_leave_to_heir(struct mount *mount);

#endif
