/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The attribute cache, and what it tells of the other caches.
 *
 * Answers come in any order, and overlap our own writes. So an answer is taken
 * only if it cannot be older than what we have, and a change counts as ours
 * only if the server says that the state just before it was the one that we
 * knew. Any other change starts a new generation, which ends the trust in a
 * file's data and in a directory's names and listing. All here needs the
 * inode's lock.
 */
#ifndef RPC_FS_ATTR_CACHE_H
#define RPC_FS_ATTR_CACHE_H

#include "rpc/fs/locking.h"

enum fs_news {
	FS_SEEN,
	FS_MODIFIED, /* by the call that brought the news */
	FS_TRUNCATED, /* likewise, and attr.size has been set */
};

/* A reference to the handle's inode, which may be new and blank; or NULL. */
struct fs_inode *fs_inode_find(struct fs_cache *cache,
			       const struct rdmanfs_fh *fh);
/* The same, but it is held, and has been told these attributes. */
struct fs_inode *fs_inode_obtain(struct fs_cache *cache,
				 const struct rdmanfs_fh *fh,
				 const struct rdmanfs_attr *attr,
				 uint64_t sent);

/* Takes in what a call found, unless a later call has overtaken it. */
void fs_inode_update(struct fs_inode *inode,
		     const struct rdmanfs_change *change, uint64_t sent,
		     enum fs_news news);
/* After our own truncation; "told" as for the observer. */
void fs_inode_truncated(struct fs_inode *inode, uint64_t size, bool told);
/* After our own change of its ACL, which the mode need not show. */
void fs_inode_acl_changed(struct fs_inode *inode);
/* The attributes must be fetched before they are trusted again. */
void fs_inode_expire(struct fs_inode *inode);
/* So must the data, or the names and the listing. */
void fs_inode_doubt_contents(struct fs_inode *inode);
/* Both of those. */
void fs_inode_invalidate(struct fs_inode *inode);
/* The same, and the observer's copy of the contents must go. */
void fs_inode_outdate(struct fs_inode *inode);
const struct fs_lifetime *fs_inode_lifetimes(const struct fs_inode *inode);
bool fs_inode_is_fresh(const struct fs_inode *inode);
/* A delegation does for the GETATTR that would find nothing changed. */
void fs_inode_renew_if_delegated(struct fs_inode *inode);
/* Whether these show that the server has given its handle to something else. */
bool fs_inode_is_replaced(const struct fs_inode *inode,
			  const struct rdmanfs_attr *attr);

/* Whether a directory's mode lets everyone search it. */
bool fs_inode_is_public(const struct fs_inode *dir);
uint64_t fs_inode_number(const struct fs_cache *cache,
			 const struct rdmanfs_attr *attr);
/* All but st_ino. */
void fs_attr_stat(const struct fs_cache *cache, const struct rdmanfs_attr *attr,
		  struct stat *st);
void fs_inode_stat(const struct fs_inode *inode, struct stat *st);

#endif
