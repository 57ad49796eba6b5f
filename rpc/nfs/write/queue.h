/* SPDX-License-Identifier: BSD-3-Clause */
/* A write's life, and the rules for which may be sent next. */
#ifndef RPC_NFS_WRITE_QUEUE_H
#define RPC_NFS_WRITE_QUEUE_H

#include "rpc/nfs/write/state.h"

/* With no file or data, as for a change of size; or NULL. */
struct nfs_write *nfs_write_create_empty(struct nfs_writeback *wb,
					 uint64_t start, uint64_t end);
/* A write with its first RPC, or NULL. */
struct nfs_write *nfs_write_create(struct rdmanfs_file *file, const void *data,
				   uint64_t start, uint64_t end);
/* One more RPC for a write, or NULL. */
struct nfs_write_rpc *nfs_write_rpc_create(struct nfs_write *write);
void nfs_write_rpc_destroy(struct nfs_write_rpc *rpc);

/* Whether the file has as many copied bytes unanswered as it may. */
bool nfs_queue_window_full_locked(const struct nfs_writeback *wb);
/* Moves the head of the queue to wb->sent, if it may start; or NULL. */
struct nfs_write *nfs_queue_next_locked(struct nfs_writeback *wb);

/* The steps of a write, in order. A rewrite is never queued. */
void nfs_write_enqueue_locked(struct nfs_write *write);
void nfs_write_sent_locked(struct nfs_write *write);
void nfs_write_answered_locked(struct nfs_write *write);
void nfs_write_destroy_locked(struct nfs_write *write);

#endif
