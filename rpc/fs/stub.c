// SPDX-License-Identifier: BSD-3-Clause
/*
 * An inode's references reach and leave 0 only under its stub's lock, and all
 * together hold one pin. With none left, nobody holds the inode's own lock or
 * has an operation on it, so its fields can be read.
 */
#include "rpc/fs/stub.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "rpc/fs/access-cache.h"
#include "rpc/fs/attr-cache.h"
#include "rpc/fs/first-read.h"
#include "rpc/fs/xattr-cache.h"
#include "rpc/nfs/core/clock.h"

/* About what a stub takes, so that neighbours have different locks. */
#define STUB_STRIDE 256
#define MAX_DOUBLINGS 31

static struct fs_cache *cache_of(const struct fs_stub *stub)
{
	return fs_stub_base(stub)->fs->upper;
}

static pthread_mutex_t *lock_stub(const struct fs_stub *stub)
{
	size_t index = (uintptr_t)stub / STUB_STRIDE % FS_STUB_LOCKS;
	pthread_mutex_t *lock = &cache_of(stub)->stub_locks[index];

	pthread_mutex_lock(lock);
	return lock;
}

static size_t inode_size(const struct fs_cache *cache)
{
	return sizeof(struct fs_inode) + cache->observer->inode_size;
}

/* Packing */

static bool pack_time(struct rdmanfs_time time, int64_t *ns)
{
	*ns = (int64_t)((uint64_t)time.sec * NS_PER_SEC + time.nsec);
	return time.sec >= 0 && time.sec < (int64_t)(INT64_MAX / NS_PER_SEC) &&
	       time.nsec < NS_PER_SEC;
}

/* Finds its place, or takes a free one; -1 if there is none. */
static int pack_fsid(struct fs_cache *cache, uint64_t fsid)
{
	if (!fsid)
		return 0;
	for (int i = 1; i < FS_MAX_FSIDS; i++) {
		uint64_t seen = cache->fsids[i];

		if ((!seen && atomic_compare_exchange_strong(&cache->fsids[i],
							     &seen, fsid)) ||
		    seen == fsid)
			return i;
	}
	return -1;
}

static bool pack_attr(struct fs_cache *cache, const struct rdmanfs_attr *attr,
		      struct fs_packed_inode *packed)
{
	int fsid = pack_fsid(cache, attr->fsid);
	int64_t atime, mtime, ctime;

	if (fsid < 0 || !pack_time(attr->atime, &atime) ||
	    !pack_time(attr->mtime, &mtime) || !pack_time(attr->ctime, &ctime))
		return false;
	*packed = (struct fs_packed_inode){
		.size = attr->size,
		.fsid = (uint8_t)fsid,
		.fileid = attr->fileid,
		.change = attr->change,
		.atime = atime,
		.mtime = mtime,
		.ctime = ctime,
		.blocks = (uint32_t)howmany(attr->used, DEV_BSIZE),
		.uid = attr->uid,
		.gid = attr->gid,
		.nlink = (uint16_t)attr->nlink,
		.mode = (uint16_t)attr->mode,
	};
	return attr->used <= (uint64_t)UINT32_MAX * DEV_BSIZE &&
	       packed->mode == attr->mode && packed->nlink == attr->nlink &&
	       !attr->rdev_major && !attr->rdev_minor;
}

/* What only matters while there is a reference need not be tested here. */
static bool has_more_to_remember(const struct fs_inode *inode)
{
	return inode->access || inode->xattrs || inode->link_text ||
	       inode->silly || inode->delegation ||
	       fs_inode_has_writes(inode) || inode->base->refs ||
	       nfs_inode_errors(inode->base, NULL);
}

static bool pack(const struct fs_inode *inode, struct fs_packed_inode *packed)
{
	const struct fs_observer *observer = inode->cache->observer;
	uint64_t latest =
		MAX(MAX(inode->updated_at, inode->expired_at),
		    MAX(inode->modified_at, inode->entries_changed_at));

	if ((observer->pack && !observer->pack(inode, &latest)) ||
	    has_more_to_remember(inode) ||
	    !pack_attr(inode->cache, &inode->attr, packed))
		return false;
	packed->valid_until = inode->valid_until;
	packed->latest = latest;
	packed->expired = inode->expired_at;
	packed->modified = inode->modified_at;
	packed->entries_changed = inode->entries_changed_at;
	for (uint64_t ns = fs_inode_lifetimes(inode)->min_ns;
	     ns && ns < inode->lifetime && packed->doublings < MAX_DOUBLINGS;
	     ns *= 2)
		packed->doublings++;
	return true;
}

static void inode_destroy(struct fs_inode *inode)
{
	fs_access_clear(inode);
	fs_xattrs_clear(inode);
	fs_first_read_drop(inode->cache, &inode->first_read);
	inode->cache->bytes -= fs_heap_size(inode_size(inode->cache));
	if (inode->link_text)
		inode->cache->bytes -=
			fs_heap_size(strlen(inode->link_text) + 1);
	free(inode->link_text);
	pthread_mutex_destroy(&inode->lock);
	free(inode);
}

static void put_last(struct fs_inode *inode)
{
	struct fs_stub *stub = inode->stub;
	pthread_mutex_t *lock = lock_stub(stub);
	struct fs_packed_inode packed;
	bool last = !--inode->refs;
	bool was_packed = last && pack(inode, &packed);

	if (was_packed) {
		stub->packed = packed;
		stub->unpacked = false;
	}
	pthread_mutex_unlock(lock);
	if (was_packed)
		inode_destroy(inode);
	if (last)
		fs_stub_unpin(stub);
}

void fs_inode_put(struct fs_inode *inode)
{
	unsigned int refs;

	if (!inode)
		return;
	refs = inode->refs;
	while (refs > 1)
		if (atomic_compare_exchange_weak(&inode->refs, &refs, refs - 1))
			return;
	put_last(inode);
}

/* Unpacking */

static struct rdmanfs_time unpack_time(uint64_t ns)
{
	return (struct rdmanfs_time){ (int64_t)(ns / NS_PER_SEC),
				      ns % NS_PER_SEC };
}

static void unpack(const struct fs_packed_inode *packed, struct fs_inode *inode)
{
	const struct fs_lifetime *lifetimes;

	inode->attr = (struct rdmanfs_attr){
		.mode = packed->mode,
		.nlink = packed->nlink,
		.uid = packed->uid,
		.gid = packed->gid,
		.size = packed->size,
		.used = (uint64_t)packed->blocks * DEV_BSIZE,
		.fsid = inode->cache->fsids[packed->fsid],
		.fileid = packed->fileid,
		.change = packed->change,
		.atime = unpack_time(packed->atime),
		.mtime = unpack_time(packed->mtime),
		.ctime = unpack_time(packed->ctime),
	};
	atomic_init(&inode->number,
		    fs_inode_number(inode->cache, &inode->attr));
	inode->valid_until = packed->valid_until;
	inode->updated_at = packed->latest;
	inode->expired_at = packed->expired ? packed->latest : 0;
	inode->modified_at = packed->modified ? packed->latest : 0;
	inode->entries_changed_at =
		packed->entries_changed ? packed->latest : 0;
	lifetimes = fs_inode_lifetimes(inode);
	inode->lifetime =
		MIN(lifetimes->min_ns << packed->doublings, lifetimes->max_ns);
}

static void unpack_locked(struct fs_stub *stub)
{
	struct fs_cache *cache = cache_of(stub);
	/* calloc(3) would not reuse the last one, and leave holes among stubs.
	 */
	struct fs_inode *inode = malloc(inode_size(cache));

	if (!inode)
		return;
	cache->bytes += fs_heap_size(inode_size(cache));
	*inode = (struct fs_inode){
		.base = fs_stub_base(stub),
		.stub = stub,
		.cache = cache,
		.generation = 1,
	};
	memset(inode->upper, 0, cache->observer->inode_size);
	pthread_mutex_init(&inode->lock, NULL);
	CDS_INIT_LIST_HEAD(&inode->settle_queue);
	CDS_INIT_LIST_HEAD(&inode->sync_queue);
	CDS_INIT_LIST_HEAD(&inode->files);
	unpack(&stub->packed, inode);
	fs_notify(cache, unpacked, inode);
	stub->inode = inode;
	stub->unpacked = true;
}

struct fs_inode *fs_stub_inode(struct fs_stub *stub)
{
	pthread_mutex_t *lock = lock_stub(stub);
	struct fs_inode *inode;

	if (!stub->unpacked)
		unpack_locked(stub);
	inode = stub->unpacked ? stub->inode : NULL;
	if (inode && !inode->refs++)
		fs_stub_pin(stub);
	pthread_mutex_unlock(lock);
	return inode;
}

bool fs_stub_is_used(struct fs_stub *stub)
{
	pthread_mutex_t *lock = lock_stub(stub);
	bool used = stub->unpacked && stub->inode->refs;

	pthread_mutex_unlock(lock);
	return used;
}

bool fs_stub_is_open(struct fs_stub *stub)
{
	pthread_mutex_t *lock = lock_stub(stub);
	bool open = stub->unpacked && stub->inode->opens;

	pthread_mutex_unlock(lock);
	return open;
}

void fs_stub_init(struct nfs_inode *base)
{
	struct fs_stub *stub = fs_stub_of(base);
	struct fs_cache *cache = cache_of(stub);

	cache->bytes += fs_stub_bytes(stub);
	cache->nameless_bytes += fs_stub_bytes(stub);
	cache->nr_inodes++;
	fs_notify(cache, stub_made, stub);
}

void fs_stub_failed(struct nfs_inode *base)
{
	struct fs_stub *stub = fs_stub_of(base);

	fs_notify(cache_of(stub), write_failed, stub);
}

/* The rights came with the delegation, and would keep the inode unpacked. */
void fs_stub_undelegated(struct nfs_inode *base)
{
	struct fs_inode *inode = fs_stub_inode(fs_stub_of(base));

	if (!inode)
		return;
	fs_hold(inode);
	if (inode->delegation != base->delegation) {
		inode->delegation = 0;
		fs_access_clear(inode);
		fs_first_read_drop(inode->cache, &inode->first_read);
	}
	fs_unhold(inode);
	fs_inode_put(inode);
}

void fs_stub_release(struct nfs_inode *base)
{
	struct fs_stub *stub = fs_stub_of(base);
	struct fs_cache *cache = cache_of(stub);

	if (stub->unpacked)
		inode_destroy(stub->inode);
	fs_notify(cache, stub_freed, stub);
	cache->nameless_bytes -= fs_stub_bytes(stub);
	cache->bytes -= fs_stub_bytes(stub);
	cache->nr_inodes--;
}
