/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Taking over the files that an earlier process had open; see
 * rpc/nfs/attach/resume.h. The user keeps a record of each, and of its inode.
 */
#ifndef RPC_FS_ADOPT_H
#define RPC_FS_ADOPT_H

#include "rpc/fs/file.h"
#include "rpc/nfs/attach/resume.h"

/* Zeroed before the first file. */
struct fs_adoption {
	struct nfs_heirs files;
	struct nfs_heirs handles;
};

/*
 * In the order of their records, with the inode held. The user has the file, as
 * after fs_file_hand_over(). NULL without memory.
 */
struct fs_file *fs_file_adopt(struct fs_adoption *adoption,
			      struct fs_inode *inode, int flags,
			      const struct rpcrdma_cred *cred,
			      ledger_ref record, ledger_ref state_record);
/* Then their locks, writes and silly names. Afterwards, clear the adoption. */
int fs_adopt_rest(struct fs_cache *cache, struct fs_adoption *adoption);
void fs_adoption_clear(struct fs_adoption *adoption);

#endif
