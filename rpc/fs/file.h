/* SPDX-License-Identifier: BSD-3-Clause */
/* Open files: their lifetime and their lock owners. */
#ifndef RPC_FS_FILE_H
#define RPC_FS_FILE_H

#include "rpc/fs/sync.h"

struct fs_first_read;
struct fs_lock_owner;

enum {
	FS_READS = 1 << 0,
	FS_WRITES = 1 << 1,
};

/* Under its inode's lock. */
struct fs_file {
	struct rdmanfs_file *handle;
	struct fs_inode *inode;
	struct rpcrdma_cred cred; /* of the open */
	int flags;
	atomic_uint refs; /* the user's and operations'; 0 while it closes */
	bool handed_over; /* the user has it */
	struct cds_list_head in_inode;
	struct cds_list_head in_cache; /* while it has; cache->opens_lock */
	struct fs_lock_owner *lock_owners; /* who has locked through it */
	struct fs_error_marks errors;
	struct fs_first_read *first_read; /* or NULL */
	struct fs_op closer; /* so that closing cannot fail */
	uint64_t upper[]; /* the observer's */
};

/* For an open that is under way; an attached file counts by itself. */
void fs_count_open(struct fs_inode *inode, int change);

/* Before the library's open; fs_file_attach() or fs_file_discard() follows. */
struct fs_file *fs_file_create(struct fs_op *op, int flags);
void fs_file_discard(struct fs_file *file);
/* Gives it the reference that is the user's once it has been handed over. */
void fs_file_attach(struct fs_file *file, struct fs_inode *inode);
/* Takes op->opened, whose inode is held, for the user. */
struct fs_file *fs_file_hand_over(struct fs_op *op);
/* Drops that reference; it holds the inode. The last one closes the file. */
void fs_file_release(struct fs_file *file);
/* These two need no lock. NULL will do for a file. */
struct fs_file *fs_file_get(struct fs_file *file);
void fs_file_put(struct fs_file *file);
/* In its last step: puts op->file and op->source, and releases op->opened. */
void fs_op_drop_files(struct fs_op *op);

/* Whether it is open for all of these FS_* uses. */
bool fs_file_allows(const struct fs_file *file, unsigned int uses);
/* Any such file that the user has open, or NULL. */
struct fs_file *fs_file_for(const struct fs_inode *inode, unsigned int uses);
/*
 * Visits, with its inode held, each file that the user has open throughout,
 * until a visit returns false. For one thread at a time, which holds nothing.
 */
void fs_files_for_each(struct fs_cache *cache,
		       bool (*visit)(struct fs_file *file));

int fs_file_add_lock_owner(struct fs_file *file, uint64_t owner);
/* From all of the inode's files. Returns whether any had it. */
bool fs_remove_lock_owner(struct fs_inode *inode, uint64_t owner);

#endif
