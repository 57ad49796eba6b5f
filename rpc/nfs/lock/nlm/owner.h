/* SPDX-License-Identifier: BSD-3-Clause */
/* Owners, and their records in the ledger. Nothing here calls the server. */
#ifndef RPC_NFS_LOCK_NLM_OWNER_H
#define RPC_NFS_LOCK_NLM_OWNER_H

#include "rpc/nfs/lock/nlm/client.h"
#include "rpc/nfs/lock/record.h"

/* The roster's first svid never has a lock. */
#define NLM_STRANGER 0

struct nlm_owner *nlm_owner_find(const struct nlm_inode *inode,
				 uint64_t caller_id);
/* Another owner's range that stands in the request's way; or NULL. */
const struct lock_range *nlm_owners_conflict(const struct nlm_inode *inode,
					     uint64_t caller_id,
					     const struct lock_range *request);

/* NULL without memory or a free svid. */
struct nlm_owner *nlm_owner_create(struct nlm_client *client,
				   const struct rdmanfs_file *file,
				   uint64_t caller_id);
/* All of its file is then in doubt. */
int nlm_owner_inherit(struct nlm_client *client,
		      const struct lock_adoption *adoption,
		      struct ledger_nlm_owner *record);
/* Frees it if it has no ranges and no doubt, and the manager has let go. */
void nlm_owner_retire(struct nlm_client *client, struct nlm_owner *owner);
/* Once all files are closed. Their records stay. */
void nlm_owners_destroy(struct nlm_client *client);

/* After each change of its ranges. */
void nlm_owner_changed(struct nlm_client *client, struct nlm_owner *owner);
/* The server has its locks now. */
void nlm_owner_confirm(const struct nlm_client *client,
		       struct nlm_owner *owner);
void nlm_owner_doubt(struct nlm_client *client, struct nlm_owner *owner,
		     uint64_t first, uint64_t last);
/* I/O fails until it has unlocked, and what the server has is given back. */
void nlm_owner_lose(struct nlm_client *client, struct nlm_owner *owner);

/* The LOCK or UNLOCK of a range. */
struct nlm_message nlm_owner_message(const struct nlm_owner *owner,
				     const struct lock_range *range);

#endif
