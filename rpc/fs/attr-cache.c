// SPDX-License-Identifier: BSD-3-Clause
#include "rpc/fs/attr-cache.h"

#include <sys/param.h>
#include <sys/sysmacros.h>

#include "rpc/fs/access-cache.h"
#include "rpc/fs/xattr-cache.h"

#define DIR_BLOCK_SIZE 32768
#define SEARCHABLE_BY_ALL (S_IXUSR | S_IXGRP | S_IXOTH)
#define GOLDEN_RATIO UINT64_C(0x9e3779b97f4a7c15)

static void set_attr(struct fs_inode *inode, const struct rdmanfs_attr *attr)
{
	inode->attr = *attr;
	atomic_store_explicit(&inode->stub->unlinked, !attr->nlink,
			      memory_order_relaxed);
	atomic_store_explicit(&inode->number,
			      fs_inode_number(inode->cache, attr),
			      memory_order_relaxed);
}

const struct fs_lifetime *fs_inode_lifetimes(const struct fs_inode *inode)
{
	const struct fs_settings *settings = &inode->cache->settings;

	return S_ISDIR(inode->attr.mode) ? &settings->dirs : &settings->files;
}

static void renew(struct fs_inode *inode, uint64_t sent, bool changed)
{
	const struct fs_lifetime *lifetime = fs_inode_lifetimes(inode);

	if (changed)
		inode->lifetime = lifetime->min_ns;
	else if (inode->valid_until && sent >= inode->valid_until)
		inode->lifetime = MIN(2 * inode->lifetime, lifetime->max_ns);
	if (sent > inode->expired_at) {
		inode->valid_until = sent + inode->lifetime;
		atomic_store_explicit(&inode->stub->stale, false,
				      memory_order_relaxed);
	}
}

bool fs_inode_is_replaced(const struct fs_inode *inode,
			  const struct rdmanfs_attr *attr)
{
	return attr->mode && ((inode->attr.mode ^ attr->mode) & S_IFMT);
}

/* False if the server has given the handle to something else. */
static bool take_first_news(struct fs_inode *inode,
			    const struct rdmanfs_attr *attr, uint64_t sent)
{
	if (!inode->attr.mode) {
		set_attr(inode, attr);
		inode->updated_at = fs_now(inode->cache);
		renew(inode, sent, true);
	} else if (!fs_inode_is_replaced(inode, attr)) {
		fs_inode_update(inode,
				&(struct rdmanfs_change){ .attr = *attr }, sent,
				FS_SEEN);
	} else {
		return false;
	}
	return true;
}

struct fs_inode *fs_inode_find(struct fs_cache *cache,
			       const struct rdmanfs_fh *fh)
{
	struct nfs_inode *base = nfs_inode_pin(cache->fs, fh);
	struct fs_inode *inode;

	if (!base)
		return NULL;
	inode = fs_stub_inode(fs_stub_of(base));
	nfs_inode_unpin(base);
	return inode;
}

struct fs_inode *fs_inode_obtain(struct fs_cache *cache,
				 const struct rdmanfs_fh *fh,
				 const struct rdmanfs_attr *attr, uint64_t sent)
{
	struct fs_inode *inode;

	while ((inode = fs_inode_find(cache, fh))) {
		fs_hold(inode);
		if (take_first_news(inode, attr, sent))
			return inode;
		inode->stub->stale = true;
		fs_inode_expire(inode);
		nfs_inode_unhash(inode->base);
		fs_unhold(inode);
		fs_inode_put(inode);
	}
	return NULL;
}

void fs_inode_expire(struct fs_inode *inode)
{
	inode->expired_at = fs_now(inode->cache);
	inode->valid_until = 0;
	fs_notify(inode->cache, attr_outdated, inode);
}

void fs_inode_doubt_contents(struct fs_inode *inode)
{
	if (!++inode->generation)
		inode->generation = 1;
	inode->entries_changed_at = fs_now(inode->cache);
	fs_xattrs_outdate(inode);
	fs_notify(inode->cache, contents_doubted, inode);
}

void fs_inode_invalidate(struct fs_inode *inode)
{
	fs_inode_expire(inode);
	fs_inode_doubt_contents(inode);
}

void fs_inode_outdate(struct fs_inode *inode)
{
	fs_inode_invalidate(inode);
	fs_notify(inode->cache, contents_outdated, inode);
}

void fs_inode_acl_changed(struct fs_inode *inode)
{
	fs_access_clear(inode);
	fs_notify(inode->cache, rights_changed, inode);
	if (!S_ISDIR(inode->attr.mode))
		return;
	fs_inode_doubt_contents(inode);
	fs_notify(inode->cache, contents_outdated, inode);
}

void fs_inode_truncated(struct fs_inode *inode, uint64_t size, bool told)
{
	inode->modified_at = fs_now(inode->cache);
	if (told)
		inode->attr.size = size;
	fs_notify(inode->cache, truncated, inode, size, told);
	if (!told)
		fs_inode_outdate(inode);
}

bool fs_inode_is_fresh(const struct fs_inode *inode)
{
	return fs_now(inode->cache) < inode->valid_until ||
	       fs_inode_is_delegated(inode);
}

/* So nobody need be told when the delegation goes. */
void fs_inode_renew_if_delegated(struct fs_inode *inode)
{
	uint64_t now;

	if (!inode->delegation)
		return;
	now = fs_now(inode->cache);
	if (fs_inode_is_delegated(inode))
		inode->valid_until =
			MAX(inode->valid_until,
			    now + inode->cache->settings.files.min_ns);
}

static int compare_times(struct rdmanfs_time a, struct rdmanfs_time b)
{
	if (a.sec != b.sec)
		return a.sec < b.sec ? -1 : 1;
	return (a.nsec > b.nsec) - (a.nsec < b.nsec);
}

static bool same_rights(const struct rdmanfs_attr *a,
			const struct rdmanfs_attr *b)
{
	return a->mode == b->mode && a->uid == b->uid && a->gid == b->gid;
}

/* A coarse clock can give two states one change attribute. */
static bool same_contents(const struct rdmanfs_attr *a,
			  const struct rdmanfs_attr *b)
{
	return a->change == b->change && a->size == b->size &&
	       a->nlink == b->nlink && !compare_times(a->mtime, b->mtime);
}

static void replace_attr(struct fs_inode *inode,
			 const struct rdmanfs_change *change,
			 const struct rdmanfs_attr *attr, enum fs_news news)
{
	const struct fs_cache *cache = inode->cache;
	bool ours = (news != FS_SEEN && change->atomic &&
		     change->change_before == inode->attr.change) ||
		    ((news != FS_SEEN || fs_inode_has_writes(inode)) &&
		     fs_inode_is_delegated(inode));
	bool foreign = !ours && !same_contents(attr, &inode->attr) &&
		       !nfs_inode_changed_by_writes(
			       inode->base, inode->attr.change, attr->change);
	/* Without the state from just before, ours may be all there is. */
	bool surely_foreign =
		foreign && news == FS_SEEN && !fs_inode_has_writes(inode);
	bool resized = S_ISREG(attr->mode) && attr->size != inode->attr.size;
	bool new_rights = !same_rights(attr, &inode->attr);
	bool new_searchers = new_rights && S_ISDIR(attr->mode);

	if (foreign || resized || new_searchers)
		fs_inode_doubt_contents(inode);
	if (surely_foreign || resized || new_searchers)
		fs_notify(cache, contents_outdated, inode);
	/* An ACL can change with nothing to show for it but the ctime. */
	if (surely_foreign || new_rights)
		fs_access_clear(inode);
	if (new_rights) {
		fs_xattrs_outdate(inode);
		fs_notify(cache, rights_changed, inode);
	}
	if (resized)
		fs_notify(cache, resizing, inode, attr->size);
	fs_notify(cache, attr_outdated, inode);
	set_attr(inode, attr);
	inode->updated_at = fs_now(cache);
}

/* There is no telling which of two answers is the later. */
static void doubt_attr(struct fs_inode *inode, const struct rdmanfs_attr *attr)
{
	fs_inode_invalidate(inode);
	if (!S_ISREG(attr->mode) || attr->size <= inode->attr.size)
		return;
	fs_notify(inode->cache, contents_outdated, inode);
	fs_notify(inode->cache, resizing, inode, attr->size);
	inode->attr.size = attr->size;
}

void fs_inode_update(struct fs_inode *inode,
		     const struct rdmanfs_change *change, uint64_t sent,
		     enum fs_news news)
{
	struct rdmanfs_attr attr = change->attr;
	bool overlapped = sent <= inode->updated_at;
	bool changed;

	if (!attr.mode || fs_inode_is_replaced(inode, &attr)) {
		if (news != FS_SEEN)
			fs_inode_expire(inode);
		return;
	}
	/* The server may not have had all our writes when it answered. */
	if (fs_inode_has_writes(inode) ||
	    (news != FS_TRUNCATED && sent <= inode->modified_at))
		attr.size = MAX(attr.size, inode->attr.size);

	changed = !same_contents(&attr, &inode->attr) ||
		  !same_rights(&attr, &inode->attr);
	if (changed && overlapped &&
	    compare_times(attr.ctime, inode->attr.ctime) <= 0) {
		if (!compare_times(attr.ctime, inode->attr.ctime))
			doubt_attr(inode, &attr);
		else if (news != FS_SEEN)
			fs_inode_expire(inode);
		return;
	}
	if (changed || news != FS_SEEN)
		replace_attr(inode, change, &attr, news);
	else
		set_attr(inode, &attr);
	renew(inode, sent, changed);
	if (!fs_inode_has_writes(inode) && attr.size != change->attr.size)
		fs_inode_expire(inode);
}

bool fs_inode_is_public(const struct fs_inode *dir)
{
	return (dir->attr.mode & SEARCHABLE_BY_ALL) == SEARCHABLE_BY_ALL;
}

/* File ids repeat from one of the server's file systems to the next. */
uint64_t fs_inode_number(const struct fs_cache *cache,
			 const struct rdmanfs_attr *attr)
{
	return attr->fileid ^ ((attr->fsid - cache->root_fsid) * GOLDEN_RATIO);
}

static struct timespec to_timespec(struct rdmanfs_time time)
{
	return (struct timespec){ .tv_sec = time.sec, .tv_nsec = time.nsec };
}

void fs_attr_stat(const struct fs_cache *cache, const struct rdmanfs_attr *attr,
		  struct stat *st)
{
	*st = (struct stat){
		.st_mode = attr->mode,
		.st_nlink = attr->nlink,
		.st_uid = attr->uid,
		.st_gid = attr->gid,
		.st_rdev = makedev(attr->rdev_major, attr->rdev_minor),
		.st_size = (off_t)MIN(attr->size, INT64_MAX),
		.st_blksize = S_ISDIR(attr->mode) ? DIR_BLOCK_SIZE :
						    cache->info.wsize,
		.st_blocks = (blkcnt_t)howmany(attr->used, DEV_BSIZE),
		.st_atim = to_timespec(attr->atime),
		.st_mtim = to_timespec(attr->mtime),
		.st_ctim = to_timespec(attr->ctime),
	};
}

void fs_inode_stat(const struct fs_inode *inode, struct stat *st)
{
	fs_attr_stat(inode->cache, &inode->attr, st);
	st->st_ino = inode->number;
	st->st_nlink -= inode->silly && st->st_nlink;
}
