/* SPDX-License-Identifier: BSD-3-Clause */
/* NFSv3's locks: its part of struct nfs_version. See client.h. */
#ifndef RPC_NFS_LOCK_NLM_NLM_H
#define RPC_NFS_LOCK_NLM_NLM_H

#include "rpc/nfs/lock/nlm/client.h"

void nlm_client_init(struct nlm_client *client, struct rdmanfs *fs);
void nlm_client_destroy(struct nlm_client *client);

/* Sees to what dead attachments of this host left, if there are any. */
void nlm_attach(struct rdmanfs *fs);
int nlm_resume(struct rdmanfs *fs, const struct nfs_heirs *files,
	       nfs_locked_fn locked, void *context);
void nlm_detach(struct rdmanfs *fs);

/* NFS_LOCK and NFS_TEST_LOCK */
int nlm_start_lock(struct nfs_op *op);
int nlm_start_close(struct nfs_op *op);
void nlm_cancel(struct nfs_op *op);
void nlm_forget(struct rdmanfs_file *file);
/* Gives the cause of the latest -ENOLCK to nfs_fail(). */
int nlm_explain(struct rdmanfs *fs);
void nlm_set_notices(struct rdmanfs *fs,
		     void (*notice)(void *context, const char *text),
		     void *context);

int nlm_may_send(void *context, uint64_t connected_ns);
/* For a SETATTR, which may come without a file. */
int nlm_may_resize(void *context, uint64_t connected_ns);

/*
 * The "may_send" of a call that reads or changes a file's data, and whose
 * context is the operation. Under a lock, it goes only on a connection on which
 * the server is known to have that; under a lost one it fails with -EIO.
 */
static inline typeof(&nlm_may_send) nlm_guard(const struct nfs_op *op)
{
	return nlm_client_of(op->fs)->nr_with_ranges ? nlm_may_send : NULL;
}

#endif
