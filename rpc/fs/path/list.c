// SPDX-License-Identifier: BSD-3-Clause
/* Listing a directory: each batch is copied as it comes, with what is cached.
 */
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "rpc/fs/access-cache.h"
#include "rpc/fs/dir.h"
#include "rpc/fs/names.h"
#include "rpc/fs/path/attr.h"
#include "rpc/fs/path/dir.h"
#include "rpc/fs/path/walk.h"

/* A listing in parts keeps one name's hash for so many bytes of "namecache". */
#define CACHE_BYTES_PER_HASH 64

struct item {
	struct rdmanfs_fs_entry entry;
	struct stat st;
	char name[];
};

struct rdmanfs_fs_listing {
	struct item **items;
	size_t count;
	size_t room;
};

static struct item *add_item(struct rdmanfs_fs_listing *listing,
			     const char *name)
{
	size_t size = strlen(name) + 1;
	struct item *item;

	if (listing->count == listing->room) {
		size_t room = 2 * listing->room + 64;
		struct item **items = NULL;

		if (room <= INT_MAX)
			items = reallocarray(listing->items, room,
					     sizeof(struct item *));
		if (!items)
			return NULL;
		listing->items = items;
		listing->room = room;
	}
	item = malloc(sizeof(*item) + size);
	if (!item)
		return NULL;
	memcpy(item->name, name, size);
	item->entry = (struct rdmanfs_fs_entry){ .name = item->name };
	listing->items[listing->count++] = item;
	return item;
}

static void add_from_reply(struct fs_op *op, size_t index, struct item *item)
{
	const struct rdmanfs_attr *attr =
		rdmanfs_listing_entry(op->list.listing, index)->attr;

	if (!attr)
		return;
	path_stat_attr(op->cache, attr, &item->st);
	item->entry.st = &item->st;
}

static void add_from_cache(struct fs_op *op, struct item *item)
{
	struct fs_name_state state;
	struct fs_inode *inode = fs_name_hold(op->inode, item->name, &state);

	if (inode && state.trusted && !fs_inode_has_writes(inode) &&
	    inode->valid_until >= path_request_of(op)->list.began) {
		path_stat(inode, &item->st);
		item->entry.st = &item->st;
	}
	fs_unhold(inode);
	fs_inode_put(inode);
}

static int copy_batch(struct fs_op *op)
{
	const struct fs_dir *dir = op->list.dir;
	int rights = fs_access_find(op->inode, &op->cred);

	/* The last cookie of a batch is also that of an earlier entry. */
	if (op->list.index && !op->list.rescans &&
	    op->list.cookie == dir->batch->end.cookie &&
	    op->list.index < dir->batch->count)
		return -ELOOP;
	for (size_t i = op->list.index; i < dir->batch->count;
	     i = fs_dir_next(dir, i + 1)) {
		struct item *item = add_item(path_request_of(op)->list.listing,
					     dir->batch->entries[i].name);

		if (!item)
			return -ENOMEM;
		/* Not for one who may not search, whoever filled the cache. */
		if (rights < 0 || !(rights & RDMANFS_ACCESS_LOOKUP))
			continue;
		if (op->list.uncached)
			add_from_reply(op, i, item);
		else
			add_from_cache(op, item);
	}
	return 0;
}

static void keep_place(struct fs_op *op, struct rdmanfs_fs_dir *dir, int status)
{
	struct fs_dir *stream = op->list.dir;

	dir->stream = stream;
	dir->error = status;
	if (!status && !dir->at_end) {
		dir->cookie = stream->batch->end.cookie;
		dir->at_end = stream->batch->eof;
		if (!stream->listed.sorted &&
		    stream->listed.count > op->cache->settings.max_bytes /
						   CACHE_BYTES_PER_HASH)
			fs_listed_clear(op->cache, &stream->listed, true);
	}
	/* A retry would take the place that another call may have by then. */
	path_insist(op);
	dir->listing = false;
}

static void end_listing(struct fs_op *op, int status)
{
	struct path_request *request = path_request_of(op);

	if (request->list.in_parts)
		keep_place(op, request->dir, status);
	else if (op->list.dir)
		fs_dir_close(op->list.dir);
	if (op->list.uncached)
		rdmanfs_listing_destroy(op->list.listing);
	if (status) {
		rdmanfs_fs_listing_destroy(request->list.listing);
	} else {
		*request->list.out = request->list.listing;
		status = (int)request->list.listing->count;
	}
	path_finish(op, status);
}

static void read_batch(struct fs_op *op, int status);

static void batch_read(struct fs_op *op, int status)
{
	status = status ?: copy_batch(op);
	if (status || op->list.dir->batch->eof ||
	    path_request_of(op)->list.in_parts) {
		end_listing(op, status);
		return;
	}
	op->list.cookie = op->list.dir->batch->end.cookie;
	fs_op_schedule(op, read_batch, 0);
}

static void read_batch(struct fs_op *op, int status)
{
	if (status || op->abandoned)
		end_listing(op, status ?: -ECANCELED);
	else
		fs_dir_read(op, batch_read);
}

/* Returns 0 or -ENOMEM; end_listing() follows either way. */
static int begin_listing(struct fs_op *op, struct fs_dir *stream)
{
	struct path_request *request = path_request_of(op);

	memset(&op->list, 0, sizeof(op->list));
	op->list.uncached = request->flags & RDMANFS_FS_UNCACHED;
	op->list.dir = stream;
	request->list.began = fs_now(op->cache);
	request->list.listing = calloc(1, sizeof(*request->list.listing));
	return stream && request->list.listing ? 0 : -ENOMEM;
}

static void open_dir(struct fs_op *op, int status)
{
	if (status)
		path_finish(op, status);
	else
		read_batch(op, begin_listing(op, fs_dir_open(op)));
}

static void check_dir(struct fs_op *op, int status)
{
	if (status || !S_ISDIR(op->inode->attr.mode))
		path_finish(op, status ?: -ENOTDIR);
	else
		fs_need_listable(op, open_dir);
}

static void start_list(struct fs_op *op, int status)
{
	(void)status;
	path_walk(op, true, check_dir);
}

static int create(struct rdmanfs_fs *fs, const char *path, unsigned int flags,
		  struct rdmanfs_fs_listing **listing,
		  const struct rdmanfs_fs_call *call,
		  struct path_request **request)
{
	int rc = path_request_create(fs, path, NULL, call, request);

	if (rc)
		return rc;
	if (flags & ~RDMANFS_FS_UNCACHED)
		return path_discard(*request, -EINVAL);
	(*request)->flags = (int)flags;
	(*request)->list.out = listing;
	return 0;
}

int rdmanfs_fs_list(struct rdmanfs_fs *fs, const char *path, unsigned int flags,
		    struct rdmanfs_fs_listing **listing,
		    const struct rdmanfs_fs_call *call)
{
	struct path_request *request;

	return create(fs, path, flags, listing, call, &request) ?:
		       path_run(request, start_list);
}

static void read_part(struct fs_op *op, int status)
{
	const struct rdmanfs_fs_dir *dir = path_request_of(op)->dir;
	int rc = begin_listing(op, dir->stream || status ? dir->stream :
							   fs_dir_open(op));

	op->list.cookie = dir->cookie;
	if (dir->at_end)
		end_listing(op, status ?: rc);
	else
		read_batch(op, status ?: rc);
}

static void start_part(struct fs_op *op, int status)
{
	const struct rdmanfs_fs_dir *dir = path_request_of(op)->dir;

	(void)status;
	path_set(&op->inode, dir->inode);
	if (dir->stream || dir->error)
		read_part(op, dir->error);
	else
		fs_need_listable(op, read_part);
}

int rdmanfs_fs_readdir(struct rdmanfs_fs_dir *dir, unsigned int flags,
		       struct rdmanfs_fs_listing **listing,
		       const struct rdmanfs_fs_call *call)
{
	struct path_request *request;
	int rc;

	if (!dir)
		return path_fail(-EBADF);
	rc = create(dir->fs, ".", flags, listing, call, &request);
	if (rc)
		return rc;
	if (atomic_exchange(&dir->listing, true))
		return path_discard(request, -EBUSY);
	path_dir_put(request->dir);
	request->dir = path_dir_get(dir);
	request->list.in_parts = true;
	return path_run(request, start_part);
}

const struct rdmanfs_fs_entry *
rdmanfs_fs_listing_entry(const struct rdmanfs_fs_listing *listing, size_t index)
{
	return index < listing->count ? &listing->items[index]->entry : NULL;
}

void rdmanfs_fs_listing_destroy(struct rdmanfs_fs_listing *listing)
{
	if (!listing)
		return;
	for (size_t i = 0; i < listing->count; i++)
		free(listing->items[i]);
	free(listing->items);
	free(listing);
}
