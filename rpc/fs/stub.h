/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * What is left of an inode while nobody uses it, so that millions can be
 * cached.
 *
 * A stub extends the inode of rpc/nfs, and lasts as long as that is pinned: by
 * a name, by the observer, or by its struct fs_inode. The last reference to an
 * fs_inode packs it into the stub and frees it, and the next user unpacks it.
 * One that has more to remember than a stub can hold stays as it is.
 */
#ifndef RPC_FS_STUB_H
#define RPC_FS_STUB_H

#include "rpc/fs/cache.h"
#include "rpc/nfs/core/inode.h"

struct fs_packed_inode {
	uint64_t size;
	uint64_t fileid;
	uint64_t change;
	int64_t atime; /* these three: ns since 1970 */
	int64_t mtime;
	int64_t ctime;
	uint64_t valid_until;
	uint64_t latest; /* stands for each of its times that was set */
	uint32_t blocks;
	uint32_t uid;
	uint32_t gid;
	uint16_t nlink;
	uint16_t mode;
	uint8_t fsid; /* its place in cache->fsids */
	uint8_t doublings : 5; /* of its lifetime */
	bool expired : 1;
	bool modified : 1;
	bool entries_changed : 1;
} __attribute__((packed));

/* Every cached file has one: fields for files in use go in struct fs_inode. */
struct fs_stub {
	struct fs_name *name; /* the latest that led here; the names' lock */
	union { /* under one of cache->stub_locks, as is "unpacked" */
		struct fs_inode *inode;
		struct fs_packed_inode packed;
	} __attribute__((packed));
	bool unpacked;
	atomic_bool unlinked;
	atomic_bool stale;
	uint16_t names; /* under the names' lock; it may wrap */
	uint64_t upper[]; /* the observer's */
};

_Static_assert(sizeof(struct fs_stub) <= 96, "a name may take 400 bytes");

static inline struct fs_stub *fs_stub_of(struct nfs_inode *base)
{
	return (struct fs_stub *)base->upper;
}

static inline struct nfs_inode *fs_stub_base(const struct fs_stub *stub)
{
	return (struct nfs_inode *)((char *)stub -
				    offsetof(struct nfs_inode, upper));
}

/* Pins need no lock, and NULL will do for a stub. */
static inline struct fs_stub *fs_stub_pin(struct fs_stub *stub)
{
	if (stub)
		nfs_inode_pin_again(fs_stub_base(stub));
	return stub;
}

static inline void fs_stub_unpin(struct fs_stub *stub)
{
	if (stub)
		nfs_inode_unpin(fs_stub_base(stub));
}

/* By one who has a pin. Returns a reference, or NULL without memory. */
struct fs_inode *fs_stub_inode(struct fs_stub *stub);
/* Whether its inode has a reference, as a directory has from each name in it.
 */
bool fs_stub_is_used(struct fs_stub *stub);
bool fs_stub_is_open(struct fs_stub *stub);

static inline size_t fs_stub_bytes(const struct fs_stub *stub)
{
	return fs_heap_size(nfs_inode_size(fs_stub_base(stub))) +
	       NFS_TABLE_BYTES_PER_NODE;
}

/* For struct nfs_inode_class. */
void fs_stub_init(struct nfs_inode *base);
void fs_stub_undelegated(struct nfs_inode *base);
void fs_stub_failed(struct nfs_inode *base);
void fs_stub_release(struct nfs_inode *base);

#endif
