/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Inodes, one for each file handle, and the open files that share them.
 *
 * An inode has two counts. A pin keeps only the structure, which is small: the
 * layer above pins every inode that it caches. A reference keeps it open, with
 * its write-back state and the version's, which are fresh at each first open.
 * All the references together hold one pin.
 */
#ifndef RPC_NFS_INODE_H
#define RPC_NFS_INODE_H

#include "rpc/nfs/core/clock.h"
#include "rpc/nfs/core/ops.h"

/* How the layer above extends each inode, in inode->upper. */
struct nfs_inode_class {
	size_t size;
	/* Under fs->lock, before anyone else can find the inode. */
	void (*init)(struct nfs_inode *inode);
	/* Just before the free, with no lock held; on any thread, ours too. */
	void (*release)(struct nfs_inode *inode);
	/* Some time after its delegation has ended; otherwise as "release". */
	void (*undelegated)(struct nfs_inode *inode);
	/* Optional. An error has been counted; it may take no lock. */
	void (*failed)(struct nfs_inode *inode);
};

int nfs_handle_compare(const struct rdmanfs_fh *a, const struct rdmanfs_fh *b);

/* Copies the inode's handle, and returns the copy. */
struct rdmanfs_fh *nfs_inode_handle(const struct nfs_inode *inode,
				    struct rdmanfs_fh *fh);
/* What it takes of the heap. */
size_t nfs_inode_size(const struct nfs_inode *inode);

/* Pins; the layer above drops all of its own before rdmanfs_detach(). */

/* Finds or makes the inode; NULL without memory. */
struct nfs_inode *nfs_inode_pin(struct rdmanfs *fs,
				const struct rdmanfs_fh *fh);
/* By one who has a pin. */
void nfs_inode_pin_again(struct nfs_inode *inode);
/* Takes fs->lock only if it is the last. */
void nfs_inode_unpin(struct nfs_inode *inode);
/* The server has reused the handle: the next pin or open makes a new inode. */
void nfs_inode_unhash(struct nfs_inode *inode);
/*
 * Visits each inode, hashed or not, pinned and with no lock held. It may miss
 * those that are made meanwhile.
 */
void nfs_inode_for_each_pinned(struct rdmanfs *fs,
			       void (*visit)(struct nfs_inode *inode,
					     void *context),
			       void *context);

/*
 * The number of its delegation, or 0 if it has none that can be trusted now.
 * Between two readings of one number no other client has changed the file. For
 * any thread that has a pin.
 */
static inline unsigned int nfs_inode_delegation(const struct nfs_inode *inode)
{
	unsigned int number = inode->delegation;

	/* Those that the server took are given up before the lease moves on. */
	if (number % 2 == 0 ||
	    nfs_lease_clock_ms() >= inode->fs->delegations.trusted_until)
		return 0;
	return inode->delegation == number ? number : 0;
}

/* Writes and their errors; for any thread that has a pin. */

/*
 * How many writes have failed or been lost whose callers could not be told,
 * and, unless "latest" is NULL, the last one's -errno.
 */
unsigned int nfs_inode_errors(struct nfs_inode *inode, int *latest);
/* Counts one more, which each file that is open will report. */
void nfs_inode_count_error(struct nfs_inode *inode, int error);
/* From class->init: as an earlier process had counted them. */
void nfs_inode_inherit_errors(struct nfs_inode *inode, unsigned int count,
			      int latest);
/* Whether it has writes that are neither stable nor counted as failed. */
bool nfs_inode_dirty(struct nfs_inode *inode);
/*
 * As a buffered rdmanfs_write() that has completed, if it takes only a copy,
 * and leaves nothing to send; else false. It reports no error.
 */
bool nfs_write_at_once(struct rdmanfs_file *file, const void *data,
		       size_t count, uint64_t offset);
/* Whether they account for this move of the change attribute; write/trail.h */
bool nfs_inode_changed_by_writes(struct nfs_inode *inode, uint64_t from,
				 uint64_t to);
/*
 * As rdmanfs_sync(), for the earlier writes of every file, but it neither
 * reports nor uses up a counted error. The inode need not be open.
 */
int nfs_inode_sync(struct nfs_inode *inode, struct rdmanfs_result *result,
		   const struct rdmanfs_call *call);

/* References */

/* The inode of a file that is open, with a reference; or NULL. */
struct nfs_inode *nfs_inode_find(struct rdmanfs *fs,
				 const struct rdmanfs_fh *fh);
/* The same inode with a reference, or NULL if it is not open. */
struct nfs_inode *nfs_inode_get(struct nfs_inode *inode);
void nfs_inode_put(struct nfs_inode *inode);

/*
 * Visits each open inode, with no lock held. It may miss those that are opened
 * meanwhile. Returns the first error, having visited all.
 */
int nfs_inode_for_each_open(struct rdmanfs *fs,
			    int (*visit)(struct nfs_inode *inode));

/* Files */

struct rdmanfs_file *nfs_file_create(struct rdmanfs *fs, int access,
				     const struct rpcrdma_cred *cred);
/* Lists a file that has been opened, for detach to find. */
void nfs_file_publish(struct rdmanfs_file *file);
void nfs_file_unpublish(struct rdmanfs_file *file);
/* Any file that is listed, or NULL. */
struct rdmanfs_file *nfs_file_any(struct rdmanfs *fs);
void nfs_file_destroy(struct rdmanfs_file *file);

static inline struct rdmanfs_file *nfs_file_get(struct rdmanfs_file *file)
{
	atomic_fetch_add_explicit(&file->users, 1, memory_order_relaxed);
	return file;
}

static inline void nfs_file_put(struct rdmanfs_file *file)
{
	if (--file->users == 0)
		nfs_op_complete_later(file->closer, 0);
}

#endif
