/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The files behind a context that is not ours to close. Its descriptors keep
 * their numbers, which librdmacm still owns.
 */
#ifndef XPRT_RDMA_DEVICE_FILES_H
#define XPRT_RDMA_DEVICE_FILES_H

#include <infiniband/verbs.h>
#include <stdbool.h>

/* To any other user this is what an adapter's removal does: its verbs fail. */
void device_files_release(const struct ibv_context *verbs);
/* Gives it new ones. Only a software device keeps nothing else in a context. */
bool device_files_reopen(const struct ibv_context *verbs);
/*
 * Mapped queues keep a file open too. This puts blank pages in place of all the
 * device's, as the kernel does for an adapter that is removed.
 */
void device_files_unmap(const struct ibv_context *verbs);

#endif
