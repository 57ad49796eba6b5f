// SPDX-License-Identifier: BSD-3-Clause
#include "tools/mount/node.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "tools/common/clock.h"
#include "tools/mount/grants.h"
#include "tools/mount/kernel-attr.h"
#include "tools/mount/kernel-names.h"

#define DIR_BLOCK_SIZE 32768
#define SEARCHABLE_BY_ALL (S_IXUSR | S_IXGRP | S_IXOTH)
#define GOLDEN_RATIO UINT64_C(0x9e3779b97f4a7c15)

static int compare_handles(const void *left, const void *right)
{
	const struct rdmanfs_fh *a = left, *b = right;

	if (a->len != b->len)
		return a->len < b->len ? -1 : 1;
	return memcmp(a->data, b->data, a->len);
}

static void unindex(struct mount *mount, struct node *node)
{
	if (node->indexed)
		tdelete(node, &mount->nodes, compare_handles);
	node->indexed = false;
}

static void node_free(void *pointer)
{
	struct node *node = pointer;

	grants_free(node->grants);
	free(node->link_text);
	free(node);
}

static void free_if_unused(struct mount *mount, struct node *node)
{
	if (node->refs || node->lookups)
		return;
	unindex(mount, node);
	grants_clear(mount, node);
	node_free(node);
	mount->nr_nodes--;
}

struct node *node_get(struct node *node)
{
	if (node)
		node->refs++;
	return node;
}

void node_put(struct mount *mount, struct node *node)
{
	if (!node)
		return;
	node->refs--;
	free_if_unused(mount, node);
}

void node_forget(struct mount *mount, struct node *node, uint64_t lookups)
{
	node->lookups -= MIN(lookups, node->lookups);
	if (!node->lookups) {
		node->kernel.has_pages = false;
		kernel_size_set(node, node->attr.size);
	}
	free_if_unused(mount, node);
}

void nodes_destroy(struct mount *mount)
{
	tdestroy(mount->nodes, node_free);
	mount->nodes = NULL;
}

struct node *node_of(const struct mount *mount, fuse_ino_t id)
{
	return id == FUSE_ROOT_ID ? mount->root : handle_pointer(id);
}

fuse_ino_t node_id(const struct mount *mount, const struct node *node)
{
	return node == mount->root ? FUSE_ROOT_ID : (uintptr_t)node;
}

static void renew(const struct mount *mount, struct node *node, uint64_t sent,
		  bool changed)
{
	const struct cache_time *time = S_ISDIR(node->attr.mode) ?
						&mount->settings->dir_time :
						&mount->settings->file_time;

	if (changed)
		node->lifetime = time->min_ns;
	else if (node->valid_until && sent >= node->valid_until)
		node->lifetime = MIN(2 * node->lifetime, time->max_ns);
	if (sent > node->expired_at) {
		node->valid_until = sent + node->lifetime;
		node->stale = false;
	}
}

static struct node *node_create(struct mount *mount,
				const struct rdmanfs_fh *fh,
				const struct rdmanfs_attr *attr, uint64_t sent)
{
	struct node *node = calloc(1, sizeof(*node));

	if (!node)
		return NULL;
	node->fh = *fh;
	if (!tsearch(node, &mount->nodes, compare_handles)) {
		free(node);
		return NULL;
	}
	node->indexed = true;
	node->mount = mount;
	node->attr = *attr;
	node->updated_at = now_ns();
	node->generation = 1;
	CDS_INIT_LIST_HEAD(&node->settle_queue);
	CDS_INIT_LIST_HEAD(&node->files);
	CDS_INIT_LIST_HEAD(&node->reads);
	CDS_INIT_LIST_HEAD(&node->writes);
	CDS_INIT_LIST_HEAD(&node->kernel.queue);
	CDS_INIT_LIST_HEAD(&node->kernel.lent);
	node->kernel.generation = node->generation;
	renew(mount, node, sent, true);
	mount->nr_nodes++;
	return node;
}

static bool same_type(const struct node *node, const struct rdmanfs_attr *attr)
{
	return !((node->attr.mode ^ attr->mode) & S_IFMT);
}

struct node *node_obtain(struct mount *mount, const struct rdmanfs_fh *fh,
			 const struct rdmanfs_attr *attr, uint64_t sent)
{
	struct node **found = tfind(fh, &mount->nodes, compare_handles);
	struct node *node = found ? *found : NULL;

	if (node && same_type(node, attr)) {
		node_update(mount, node,
			    &(struct rdmanfs_change){ .attr = *attr }, sent,
			    NODE_SEEN);
		return node_get(node);
	}
	if (node) {
		/* The server has given the handle to something else. */
		node->stale = true;
		node_expire(node);
		unindex(mount, node);
	}
	return node_get(node_create(mount, fh, attr, sent));
}

void node_expire(struct node *node)
{
	node->expired_at = now_ns();
	node->valid_until = 0;
	kernel_attr_recall(node);
}

void node_doubt_data(struct node *node)
{
	if (!++node->generation)
		node->generation = 1;
	node->entries_changed_at = now_ns();
	if (node->acl != ACL_UNTOLD)
		node->acl = ACL_UNKNOWN;
}

void node_invalidate(struct node *node)
{
	node_expire(node);
	node_doubt_data(node);
}

static void outdate_kernel(struct node *node)
{
	if (S_ISDIR(node->attr.mode))
		kernel_names_recall(node);
	else
		node->kernel.outdated = true;
}

void node_outdate(struct node *node)
{
	node_invalidate(node);
	outdate_kernel(node);
}

void node_truncated(struct node *node, uint64_t size, bool seen)
{
	node->modified_at = now_ns();
	node->kernel.dropped = true;
	if (seen) {
		node->attr.size = size;
		kernel_size_set(node, size);
	} else {
		kernel_size_lost(node);
		node_outdate(node);
	}
}

bool node_is_fresh(const struct node *node)
{
	return now_ns() < node->valid_until;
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

static void replace_attr(struct mount *mount, struct node *node,
			 const struct rdmanfs_change *change,
			 const struct rdmanfs_attr *attr, enum node_news news)
{
	bool ours = news != NODE_SEEN && change->atomic &&
		    change->change_before == node->attr.change;
	bool foreign = !ours && !same_contents(attr, &node->attr);
	/* Without a change attribute from just before, ours may be all there
	 * is. */
	bool surely_foreign = foreign && news == NODE_SEEN && !node->writers;
	bool resized = S_ISREG(attr->mode) && attr->size != node->attr.size;
	bool new_rights = !same_rights(attr, &node->attr);
	bool new_searchers = new_rights && S_ISDIR(attr->mode);

	if (foreign || resized || new_searchers)
		node_doubt_data(node);
	if (surely_foreign || resized || new_searchers)
		outdate_kernel(node);
	/* An ACL can change with nothing to show for it but the ctime. */
	if (surely_foreign || new_rights)
		grants_clear(mount, node);
	if (new_rights)
		node->refuses = false;
	if (resized)
		kernel_size_overtaken(node, attr->size);
	kernel_attr_recall(node);
	node->attr = *attr;
	node->updated_at = now_ns();
}

/* There is no telling which of two answers is the later. */
static void doubt_attr(struct node *node, const struct rdmanfs_attr *attr)
{
	node_invalidate(node);
	if (!S_ISREG(attr->mode) || attr->size <= node->attr.size)
		return;
	outdate_kernel(node);
	kernel_size_overtaken(node, attr->size);
	node->attr.size = attr->size;
}

void node_update(struct mount *mount, struct node *node,
		 const struct rdmanfs_change *change, uint64_t sent,
		 enum node_news news)
{
	struct rdmanfs_attr attr = change->attr;
	bool overlapped = sent <= node->updated_at;
	bool changed;

	if (!attr.mode || !same_type(node, &attr)) {
		if (news != NODE_SEEN)
			node_expire(node);
		return;
	}
	/* The server may not have had all our writes when it answered. */
	if (node->writers ||
	    (news != NODE_TRUNCATED && sent <= node->modified_at))
		attr.size = MAX(attr.size, node->attr.size);

	changed = !same_contents(&attr, &node->attr) ||
		  !same_rights(&attr, &node->attr);
	if (changed && overlapped &&
	    compare_times(attr.ctime, node->attr.ctime) <= 0) {
		if (!compare_times(attr.ctime, node->attr.ctime))
			doubt_attr(node, &attr);
		else if (news != NODE_SEEN)
			node_expire(node);
		return;
	}
	if (changed || news != NODE_SEEN)
		replace_attr(mount, node, change, &attr, news);
	else
		node->attr = attr;
	renew(mount, node, sent, changed);
	if (!node->writers && attr.size != change->attr.size)
		node_expire(node);
}

bool node_is_public(const struct node *dir)
{
	return (dir->attr.mode & SEARCHABLE_BY_ALL) == SEARCHABLE_BY_ALL;
}

bool node_opens_unasked(const struct node *node)
{
	uint32_t mode = node->attr.mode;

	return S_ISFIFO(mode) || (node->mount->settings->devices &&
				  (S_ISCHR(mode) || S_ISBLK(mode)));
}

/* File ids repeat from one of the server's file systems to the next. */
uint64_t inode_number(const struct mount *mount,
		      const struct rdmanfs_attr *attr)
{
	return attr->fileid ^ ((attr->fsid - mount->root_fsid) * GOLDEN_RATIO);
}

static struct timespec to_timespec(struct rdmanfs_time time)
{
	return (struct timespec){ .tv_sec = time.sec, .tv_nsec = time.nsec };
}

void node_stat(const struct mount *mount, const struct node *node,
	       struct stat *st)
{
	const struct rdmanfs_attr *attr = &node->attr;

	*st = (struct stat){
		.st_ino = inode_number(mount, attr),
		.st_mode = attr->mode,
		.st_nlink = attr->nlink - (node->silly && attr->nlink),
		.st_uid = attr->uid,
		.st_gid = attr->gid,
		.st_rdev = makedev(attr->rdev_major, attr->rdev_minor),
		.st_size = (off_t)MIN(attr->size, INT64_MAX),
		.st_blksize = S_ISDIR(attr->mode) ? DIR_BLOCK_SIZE :
						    mount->info.wsize,
		.st_blocks = (blkcnt_t)howmany(attr->used, DEV_BSIZE),
		.st_atim = to_timespec(attr->atime),
		.st_mtim = to_timespec(attr->mtime),
		.st_ctim = to_timespec(attr->ctime),
	};
}
