// SPDX-License-Identifier: BSD-3-Clause
#include "rpc/fs/dir.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "rpc/fs/attr-cache.h"
#include "rpc/fs/names.h"
#include "rpc/fs/revalidate.h"
#include "rpc/fs/settle.h"

/* In one operation; a directory that changes faster cannot be listed. */
#define MAX_RESCANS 16

/* The cache of listings: one READDIRPLUS is cheaper than a call for each entry.
 */

static bool has_its_names(struct fs_inode *dir, struct fs_batch *batch)
{
	uint64_t evicted = dir->cache->evicted_names;

	if (batch->evicted_names == evicted)
		return true;
	/* This also makes them the last to be evicted. */
	for (size_t i = 0; i < batch->count; i++)
		if (fs_dirent_type(&batch->entries[i]) &&
		    !fs_name_peek(dir, batch->entries[i].name).exists)
			return false;
	batch->evicted_names = evicted;
	return true;
}

static bool worth_reading_again(struct fs_inode *dir, struct fs_batch *batch)
{
	const struct fs_cache *cache = dir->cache;

	if (!cache->settings.readdir_plus)
		return false;
	return (dir->entries_wanted && fs_now(cache) + fs_dir_margin(cache) >
					       batch->entries_fresh_until) ||
	       !has_its_names(dir, batch);
}

/* Returns a reference, or NULL. */
static struct fs_batch *find_cached(struct fs_inode *dir,
				    const struct rdmanfs_cursor *start)
{
	struct fs_batch *batch = fs_listings_find(dir, start);

	if (!batch || !worth_reading_again(dir, batch))
		return batch;
	fs_batch_put(batch);
	return NULL;
}

/* Opening */

static void revalidate_dir(struct fs_op *op, int status)
{
	if (status)
		fs_op_return(op, status);
	else
		fs_need_attr_for_open(op, op->inode, fs_op_resume);
}

static void check_dir(struct fs_op *op, int status)
{
	if (status)
		fs_op_return(op, status);
	else
		fs_need_access(op, op->inode, R_OK, revalidate_dir);
}

void fs_need_listable(struct fs_op *op, fs_step_fn next)
{
	fs_op_push(op, next);
	fs_need_settled(op, op->inode, check_dir);
}

struct fs_dir *fs_dir_create(struct fs_inode *inode,
			     const struct rpcrdma_cred *cred)
{
	struct fs_cache *cache = inode->cache;
	struct fs_dir *dir = calloc(1, sizeof(*dir));

	if (!dir)
		return NULL;
	dir->inode = fs_inode_get(inode);
	inode->opens++;
	dir->cred = *cred;
	pthread_mutex_lock(&cache->opens_lock);
	cds_list_add(&dir->in_cache, &cache->dirs);
	pthread_mutex_unlock(&cache->opens_lock);
	return dir;
}

struct fs_dir *fs_dir_open(struct fs_op *op)
{
	return fs_dir_create(op->inode, fs_op_cred(op));
}

void fs_dir_close(struct fs_dir *dir)
{
	struct fs_inode *inode = dir->inode;
	struct fs_cache *cache = inode->cache;

	fs_hold(inode);
	pthread_mutex_lock(&cache->opens_lock);
	cds_list_del(&dir->in_cache);
	pthread_mutex_unlock(&cache->opens_lock);
	fs_batch_put(dir->batch);
	fs_dir_drop_listing(dir);
	fs_listed_clear(cache, &dir->listed, false);
	free(dir);
	inode->opens--;
	fs_unhold(inode);
	fs_inode_put(inode);
}

struct fs_inode *fs_dirs_find(struct fs_cache *cache,
			      bool (*match)(const struct fs_dir *dir))
{
	struct fs_inode *inode = NULL;
	const struct fs_dir *dir;

	pthread_mutex_lock(&cache->opens_lock);
	cds_list_for_each_entry(dir, &cache->dirs, in_cache) {
		if (match(dir)) {
			inode = fs_inode_get(dir->inode);
			break;
		}
	}
	pthread_mutex_unlock(&cache->opens_lock);
	return inode;
}

uint64_t fs_dir_keep_listing(struct fs_dir *dir)
{
	static const struct rdmanfs_cursor top;
	const struct rdmanfs_cursor *start = &top;
	struct fs_batch *batch;
	uint64_t latest = 0;

	dir->kept = calloc(FS_DIR_MAX_KEPT, sizeof(struct fs_batch *));
	if (!dir->kept)
		return 0;
	while (dir->nr_kept < FS_DIR_MAX_KEPT &&
	       (batch = find_cached(dir->inode, start))) {
		dir->kept[dir->nr_kept++] = batch;
		latest = MAX(latest, batch->cached_at);
		if (batch->eof)
			return latest;
		start = &batch->end;
	}
	fs_dir_drop_listing(dir);
	return 0;
}

void fs_dir_drop_listing(struct fs_dir *dir)
{
	while (dir->nr_kept)
		fs_batch_put(dir->kept[--dir->nr_kept]);
	free(dir->kept);
	dir->kept = NULL;
}

/* Reading */

size_t fs_dir_next(const struct fs_dir *dir, size_t index)
{
	while (index < dir->batch->count &&
	       fs_listed_before(&dir->listed, dir->batch->entries[index].name))
		index++;
	return index;
}

static void keep_batch(struct fs_dir *dir, struct fs_batch *batch)
{
	fs_batch_put(dir->batch);
	dir->batch = batch;
}

static void seek(struct fs_op *op, const struct fs_batch *batch)
{
	op->list.start = (struct rdmanfs_cursor){ .cookie = op->list.cookie };
	if (batch && op->list.cookie)
		memcpy(op->list.start.verifier, batch->end.verifier,
		       sizeof(batch->end.verifier));
	fs_listed_clear(op->cache, &op->list.dir->listed, op->list.cookie);
}

static void note_listed(struct fs_op *op, const struct fs_batch *batch)
{
	for (size_t i = 0; i < batch->count; i++)
		fs_listed_add(op->cache, &op->list.dir->listed,
			      batch->entries[i].name);
}

/* Goes on as if we had given what the user has had from its own copy. */
static void catch_up(struct fs_op *op)
{
	struct fs_dir *dir = op->list.dir;
	size_t at = 0;

	if (!dir->nr_kept || dir->kept_are_old ||
	    (dir->batch &&
	     fs_batch_index_after(dir->batch, op->list.cookie) >= 0))
		return;
	while (fs_batch_index_after(dir->kept[at], op->list.cookie) < 0)
		if (++at == dir->nr_kept)
			return;
	fs_listed_clear(op->cache, &dir->listed, false);
	for (size_t i = 0; i < at; i++)
		note_listed(op, dir->kept[i]);
	dir->kept[at]->refs++;
	keep_batch(dir, dir->kept[at]);
}

/* -EAGAIN: not in this batch; op->list.start says which comes next. */
static int find_in(struct fs_op *op, const struct fs_batch *batch)
{
	ssize_t index =
		batch ? fs_batch_index_after(batch, op->list.cookie) : -1;

	if (!batch || (index < 0 && !op->list.seeking)) {
		seek(op, batch);
		return -EAGAIN;
	}
	if (index >= 0) {
		op->list.index = fs_dir_next(op->list.dir, (size_t)index);
		if (batch->eof || op->list.index < batch->count)
			return 0;
		note_listed(op, batch);
		op->list.cookie = batch->end.cookie;
	} else if (batch->eof) {
		/* The place has gone, and we cannot tell what came after it. */
		return -EIO;
	}
	op->list.start = batch->end;
	return -EAGAIN;
}

static void batch_read(struct fs_op *op, int status);

static void read_batch(struct fs_op *op)
{
	unsigned int flags =
		op->cache->settings.readdir_plus ? RDMANFS_READDIR_PLUS : 0;

	if (op->list.uncached)
		rdmanfs_listing_destroy(op->list.listing);
	op->list.listing = NULL;
	op->list.cursor = op->list.start;
	fs_op_sent(op,
		   rdmanfs_readdir(op->cache->fs, fs_handle(op->inode),
				   &op->list.cursor, flags, &op->list.listing,
				   &op->result, fs_op_call(op, batch_read)));
}

static void advance(struct fs_op *op, int status)
{
	struct fs_dir *dir = op->list.dir;

	if (status) {
		fs_op_return(op, status);
		return;
	}
	while ((status = find_in(op, dir->batch)) == -EAGAIN) {
		struct fs_batch *batch =
			op->list.uncached ?
				NULL :
				find_cached(op->inode, &op->list.start);

		if (!batch) {
			read_batch(op);
			return;
		}
		keep_batch(dir, batch);
	}
	if (!status)
		dir->rescanning = false;
	fs_op_return(op, status);
}

/* Each inode's lock can let a change to the directory in. */
static void cache_names(struct fs_op *op, struct fs_batch *batch)
{
	struct fs_inode *dir = op->inode;
	uint64_t changed_at = dir->entries_changed_at;
	uint64_t soonest = op->sent + op->cache->settings.files.min_ns;
	uint64_t until = UINT64_MAX;
	const struct rdmanfs_entry *entry;

	batch->evicted_names = op->cache->evicted_names;
	batch->entries_fresh_until = soonest;
	for (size_t i = 0; (entry = rdmanfs_listing_entry(op->list.listing, i));
	     i++) {
		struct fs_inode *inode;

		if (!entry->fh || !entry->attr)
			continue;
		inode = fs_inode_obtain(op->cache, entry->fh, entry->attr,
					op->sent);
		if (inode && inode != op->cache->root && inode != dir &&
		    dir->entries_changed_at == changed_at)
			fs_name_set(dir, entry->name, inode, true);
		if (inode)
			until = MIN(until, inode->valid_until);
		fs_unhold(inode);
		fs_inode_put(inode);
	}
	/* An entry that is being written must not spoil it for the rest. */
	batch->entries_fresh_until = MAX(until, soonest);
}

static struct fs_batch *take_listing(struct fs_op *op)
{
	struct fs_inode *dir = op->inode;
	bool current = op->sent > dir->entries_changed_at;
	struct fs_batch *batch = fs_batch_create(dir, op->list.listing);

	fs_inode_update(dir,
			op->result.dir.attr.mode ? &op->result.dir :
						   &op->result.object,
			op->sent, FS_SEEN);
	if (batch) {
		batch->start = op->list.start;
		batch->end = op->list.cursor;
	}
	if (op->list.uncached)
		return batch;
	if (batch && current) {
		fs_listings_add(dir, batch);
		cache_names(op, batch);
		if (!batch->start.cookie)
			dir->entries_wanted = false;
	}
	rdmanfs_listing_destroy(op->list.listing);
	return batch;
}

/*
 * The server has withdrawn its cookies. Start from the top, and leave out the
 * names that were listed or, if we do not know them, look for the cookie.
 */
static void rescan(struct fs_op *op)
{
	struct fs_listed *listed = &op->list.dir->listed;

	if (op->list.rescans++ == MAX_RESCANS) {
		fs_op_return(op, -EIO);
		return;
	}
	op->list.dir->rescanning = true;
	op->list.seeking = listed->incomplete;
	if (!listed->incomplete) {
		fs_listed_start_again(listed);
		op->list.cookie = 0;
	}
	op->list.start = (struct rdmanfs_cursor){ 0 };
	fs_inode_invalidate(op->inode);
	read_batch(op);
}

static void batch_read(struct fs_op *op, int status)
{
	struct fs_batch *batch = status ? NULL : take_listing(op);

	if (op->abandoned) {
		fs_batch_put(batch);
		fs_op_return(op, -ECANCELED);
	} else if (status == -ESPIPE) {
		rescan(op);
	} else if (!batch) {
		fs_op_return(op, status ?: -ENOMEM);
	} else {
		keep_batch(op->list.dir, batch);
		advance(op, 0);
	}
}

static void rewound(struct fs_op *op, int status)
{
	struct fs_dir *dir = op->list.dir;

	if (!status && dir->nr_kept &&
	    op->inode->entries_changed_at >= dir->kept[0]->cached_at)
		dir->kept_are_old = true;
	advance(op, status);
}

void fs_dir_read(struct fs_op *op, fs_step_fn next)
{
	fs_op_push(op, next);
	op->list.seeking = false;
	op->list.rescans = 0;
	if (op->list.rewind && (op->list.dir->batch || op->list.dir->nr_kept)) {
		keep_batch(op->list.dir, NULL);
		fs_need_attr(op, op->inode, rewound);
	} else if (op->list.dir->rescanning && op->list.cookie) {
		rescan(op);
	} else {
		catch_up(op);
		advance(op, 0);
	}
}
