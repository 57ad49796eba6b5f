/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * What is cached of one object on the server, while it is in use. The inode of
 * rpc/nfs has the handle, the dirty ranges and the count of failed writes.
 *
 * Fields for open files go here, where size matters little. But the last
 * reference frees all this, and leaves only a stub (stub.h). A field that must
 * outlast it needs a test in has_more_to_remember(), in stub.c.
 */
#ifndef RPC_FS_INODE_H
#define RPC_FS_INODE_H

#include "rpc/fs/stub.h"

struct fs_access_entry;
struct fs_first_read;
struct fs_silly_name;
struct fs_xattr_entry;

/*
 * Its lock guards all that is neither atomic nor said to be another's. Times
 * are fs_now(), and "sent" is always when the call in question was made.
 */
struct fs_inode {
	struct nfs_inode *base;
	struct fs_stub *stub;
	struct fs_cache *cache;
	atomic_uint refs;
	pthread_mutex_t lock;

	/* attr-cache.h */
	struct rdmanfs_attr attr; /* the size includes our unsent writes */
	uint64_t updated_at;
	uint64_t expired_at; /* when we last learnt that attr is behind */
	uint64_t modified_at; /* when a write of ours last ended */
	uint64_t valid_until;
	uint64_t lifetime; /* grows while the object stays the same */
	uint32_t generation; /* counts changes that may not be ours; never 0 */
	unsigned int delegation; /* the last under which attr was fetched */
	_Atomic uint64_t number; /* st_ino */

	struct fs_access_entry *access; /* most recently used first */
	struct fs_xattr_entry *xattrs; /* likewise; these two: xattr-cache.h */
	uint64_t xattrs_cleared_at;
	atomic_int opens; /* by the user, those under way included */

	/* settle.h */
	uint32_t unsettled;
	uint32_t removals; /* of its names, under way */
	uint64_t tickets;
	struct cds_list_head settle_queue;

	/* Regular files; sync.h */
	struct cds_list_head files;
	struct fs_silly_name *silly;
	/* While one is being removed, the count of links is in doubt. */
	unsigned int silly_removals;
	uint64_t silly_removed_at;
	struct fs_first_read *first_read; /* for the next open; open-ahead.h */
	uint32_t writes; /* in flight */
	bool syncing;
	struct cds_list_head sync_queue;
	uint64_t unsynced_since; /* when the first such write was sent, or 0 */
	uint64_t written_at;
	uint64_t synced_at; /* when the last sync that has ended began */
	unsigned int errors_seen; /* the count when we last looked */
	unsigned int errors_reported; /* to any caller, or to the observer */
	unsigned int errors_synced; /* to an fsync */

	/* Directories */
	uint64_t entries_changed_at;
	atomic_bool entries_wanted; /* listings are followed by look-ups */

	char *link_text;
	uint64_t upper[]; /* the observer's */
};

/* A copy, which lasts as long as the block. */
#define fs_handle(inode)                                                       \
	nfs_inode_handle((inode)->base, &(struct rdmanfs_fh){ 0 })

/* References need no lock, and NULL will do for an inode. */
static inline struct fs_inode *fs_inode_get(struct fs_inode *inode)
{
	if (inode)
		atomic_fetch_add_explicit(&inode->refs, 1,
					  memory_order_relaxed);
	return inode;
}

void fs_inode_put(struct fs_inode *inode);

/* Whether what is cached is known to be true: no other client can change it. */
static inline bool fs_inode_is_delegated(const struct fs_inode *inode)
{
	return inode->delegation && inode->valid_until &&
	       inode->delegation == nfs_inode_delegation(inode->base);
}

/* NULL will do for an inode. */
static inline const struct nfs_inode *fs_base(const struct fs_inode *inode)
{
	return inode ? inode->base : NULL;
}

/* Whether the attributes may have yet to show writes of ours. */
static inline bool fs_inode_has_writes(const struct fs_inode *inode)
{
	return inode->writes || inode->unsynced_since;
}

#endif
