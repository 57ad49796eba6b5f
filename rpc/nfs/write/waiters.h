/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Requests that wait for all the writes made before them: on wb->flushers until
 * those are answered, or on wb->syncers until they are settled. Each list is in
 * the order of the writes' numbers, so only its head need be looked at.
 */
#ifndef RPC_NFS_WRITE_WAITERS_H
#define RPC_NFS_WRITE_WAITERS_H

#include "rpc/nfs/core/request.h"
#include "rpc/nfs/write/state.h"

/* -EINPROGRESS if it waits; 0 if it need not; or -ECANCELED. */
int nfs_waiter_add_locked(struct nfs_writeback *wb,
			  struct cds_list_head *waiters,
			  struct nfs_request *request);
/* Takes out a request whose wait is over, if there is one. */
struct nfs_request *nfs_waiter_next_locked(struct nfs_writeback *wb);
/* If it waits, it goes on with -ECANCELED. */
void nfs_waiter_cancel(struct nfs_request *request);

/* The write that the oldest waits for; UINT64_MAX if none waits. */
uint64_t nfs_waiters_first(const struct cds_list_head *waiters);

#endif
