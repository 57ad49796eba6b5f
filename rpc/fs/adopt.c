// SPDX-License-Identifier: BSD-3-Clause
#include "rpc/fs/adopt.h"

#include "rpc/fs/open.h"
#include "rpc/fs/silly.h"
#include "rpc/nfs/write/sync.h"

struct fs_file *fs_file_adopt(struct fs_adoption *adoption,
			      struct fs_inode *inode, int flags,
			      const struct rpcrdma_cred *cred,
			      ledger_ref record, ledger_ref state_record)
{
	struct fs_op opener = { .cache = inode->cache, .cred = *cred };
	struct fs_file *file = fs_file_create(&opener, flags);

	if (!file)
		return NULL;
	file->handle = nfs_file_adopt(inode->cache->fs, fs_handle(inode),
				      fs_open_access(flags), cred, record,
				      state_record);
	if (!file->handle) {
		fs_file_discard(file);
		return NULL;
	}
	fs_file_attach(file, inode);
	opener.opened = file;
	fs_file_hand_over(&opener);
	if (nfs_heirs_add(&adoption->files, record, file) ||
	    nfs_heirs_add(&adoption->handles, record, file->handle))
		return NULL;
	return file;
}

static int note_lock_owner(void *context, ledger_ref file, uint64_t owner)
{
	const struct fs_adoption *adoption = context;

	return fs_file_add_lock_owner(nfs_heir_of(&adoption->files, file),
				      owner);
}

static void note_writes(struct fs_inode *inode)
{
	fs_hold(inode);
	if (nfs_inode_dirty(inode->base)) {
		inode->written_at = fs_now(inode->cache);
		inode->unsynced_since = inode->written_at;
		nfs_writeback_fix_size(inode->base->writeback, &inode->attr);
	}
	fs_unhold(inode);
}

int fs_adopt_rest(struct fs_cache *cache, struct fs_adoption *adoption)
{
	int rc = nfs_resume_end(cache->fs, &adoption->handles, note_lock_owner,
				adoption);

	if (rc)
		return rc;
	for (size_t i = 0; i < adoption->files.count; i++) {
		const struct fs_file *file = adoption->files.each[i].object;

		note_writes(file->inode);
	}
	return fs_silly_adopt_all(cache);
}

void fs_adoption_clear(struct fs_adoption *adoption)
{
	nfs_heirs_clear(&adoption->files);
	nfs_heirs_clear(&adoption->handles);
}
