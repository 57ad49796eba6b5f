/* SPDX-License-Identifier: BSD-3-Clause */
/* What a running mount tells its operator. */
#ifndef TOOLS_MOUNT_LOG_H
#define TOOLS_MOUNT_LOG_H

#include "tools/mount/kernel-inode.h"

/* An rpcrdma_event_fn, for a struct mount. It also keeps "lost_at". */
void log_connection_event(void *context, const struct rpcrdma_event *event);

/* Says what it costs if the default has found no memory windows. */
void log_memreg(const struct mount *mount);

/* For an error that no write, fsync or close is left to return. */
void log_lost_writes(struct fs_inode *inode, int status);

/* Says why, now and then, if the server is the cause of an ENOLCK. */
void log_lock_refusal(const struct mount *mount, int status);
/* From now on, says what locks wait for, and if they cannot be listed. */
void log_lock_notices(struct mount *mount);

/* Sends libfuse's messages the way of ours. */
void log_capture_libfuse(void);
void log_hangup(const char *directory);

#endif
