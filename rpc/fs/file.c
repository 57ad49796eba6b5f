// SPDX-License-Identifier: BSD-3-Clause
#include "rpc/fs/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <urcu/compiler.h>

#include "rpc/fs/first-read.h"
#include "rpc/fs/settle.h"
#include "rpc/fs/silly.h"
#include "rpc/nfs/calls/cached.h"

struct fs_lock_owner {
	struct fs_lock_owner *next;
	uint64_t id;
};

static struct fs_file *file_of(struct fs_op *closer)
{
	return caa_container_of(closer, struct fs_file, closer);
}

static void file_free(struct fs_op *closer)
{
	struct fs_file *file = file_of(closer);

	for (struct fs_lock_owner *next; file->lock_owners;
	     file->lock_owners = next) {
		next = file->lock_owners->next;
		free(file->lock_owners);
	}
	fs_first_read_drop(closer->cache, &file->first_read);
	free(file);
}

struct fs_file *fs_file_create(struct fs_op *op, int flags)
{
	struct fs_file *file =
		calloc(1, sizeof(*file) + op->cache->observer->file_size);

	if (!file)
		return NULL;
	file->flags = flags;
	file->cred = *fs_op_cred(op);
	fs_op_init(&file->closer, op->cache, file_free);
	return file;
}

void fs_file_discard(struct fs_file *file)
{
	fs_op_put(&file->closer);
}

void fs_count_open(struct fs_inode *inode, int change)
{
	inode->opens += change;
	fs_silly_review(inode);
}

void fs_file_attach(struct fs_file *file, struct fs_inode *inode)
{
	file->inode = inode;
	file->closer.inode = fs_inode_get(inode);
	file->handle->upper_reports_errors = true;
	atomic_init(&file->refs, 1);
	fs_errors_open(inode, &file->errors, file->flags);
	cds_list_add_tail(&file->in_inode, &inode->files);
	fs_count_open(inode, 1);
}

struct fs_file *fs_file_hand_over(struct fs_op *op)
{
	struct fs_file *file = op->opened;

	op->opened = NULL;
	file->handed_over = true;
	pthread_mutex_lock(&op->cache->opens_lock);
	cds_list_add_tail(&file->in_cache, &op->cache->files);
	pthread_mutex_unlock(&op->cache->opens_lock);
	return file;
}

void fs_file_release(struct fs_file *file)
{
	struct fs_inode *inode = file->inode;

	fs_hold(inode);
	if (file->handed_over) {
		pthread_mutex_lock(&inode->cache->opens_lock);
		cds_list_del(&file->in_cache);
		pthread_mutex_unlock(&inode->cache->opens_lock);
	}
	file->handed_over = false;
	fs_notify(inode->cache, released, inode);
	file->closer.ticket = fs_unsettle(inode);
	fs_count_open(inode, -1);
	fs_file_put(file);
	fs_unhold(inode);
}

/* What close could say of the writes has been counted, and was reported. */
static void closed(struct fs_op *op, int status)
{
	(void)status;
	fs_errors_close(op->inode);
	fs_notify(op->cache, closed, file_of(op));
	cds_list_del(&file_of(op)->in_inode);
	fs_silly_review(op->inode);
	fs_settle(op->inode, op->ticket);
	fs_op_put(op);
}

static void send_close(struct fs_op *op, int status)
{
	(void)status;
	if (nfs_close_at_once(file_of(op)->handle))
		closed(op, 0);
	else
		fs_op_sent(op, rdmanfs_close(file_of(op)->handle,
					     fs_op_file_call(op, closed)));
}

/* The close would sync too, but lose the attributes that the writes left. */
static void sync_and_close(struct fs_op *op, int status)
{
	const struct fs_file *file = file_of(op);

	if (fs_file_allows(file, FS_WRITES) || file->lock_owners)
		fs_need_synced(op, op->inode, send_close);
	else
		send_close(op, status);
}

struct fs_file *fs_file_get(struct fs_file *file)
{
	if (file)
		atomic_fetch_add_explicit(&file->refs, 1, memory_order_relaxed);
	return file;
}

void fs_file_put(struct fs_file *file)
{
	if (file && !--file->refs)
		fs_op_schedule(&file->closer, sync_and_close, 0);
}

void fs_op_drop_files(struct fs_op *op)
{
	if (op->opened)
		fs_file_release(op->opened);
	fs_file_put(op->file);
	fs_file_put(op->source);
	op->opened = NULL;
	op->file = NULL;
	op->source = NULL;
}

bool fs_file_allows(const struct fs_file *file, unsigned int uses)
{
	int access = file->flags & O_ACCMODE;

	return !((uses & FS_READS) && access == O_WRONLY) &&
	       !((uses & FS_WRITES) && access == O_RDONLY);
}

struct fs_file *fs_file_for(const struct fs_inode *inode, unsigned int uses)
{
	struct fs_file *file;

	cds_list_for_each_entry(file, &inode->files, in_inode)
		if (file->handed_over && fs_file_allows(file, uses))
			return file;
	return NULL;
}

/* Moves a mark past the next file, and returns a reference to it; or NULL. */
static struct fs_file *pass_next(struct fs_cache *cache,
				 struct cds_list_head *mark)
{
	struct fs_file *file = NULL;

	pthread_mutex_lock(&cache->opens_lock);
	if (mark->next != &cache->files) {
		file = cds_list_entry(mark->next, struct fs_file, in_cache);
		cds_list_move(mark, &fs_file_get(file)->in_cache);
	}
	pthread_mutex_unlock(&cache->opens_lock);
	return file;
}

void fs_files_for_each(struct fs_cache *cache,
		       bool (*visit)(struct fs_file *file))
{
	struct cds_list_head mark;
	struct fs_file *file;
	bool go_on = true;

	pthread_mutex_lock(&cache->opens_lock);
	cds_list_add(&mark, &cache->files);
	pthread_mutex_unlock(&cache->opens_lock);
	while (go_on && (file = pass_next(cache, &mark))) {
		fs_hold(file->inode);
		go_on = !file->handed_over || visit(file);
		fs_unhold(file->inode);
		fs_file_put(file);
	}
	pthread_mutex_lock(&cache->opens_lock);
	cds_list_del(&mark);
	pthread_mutex_unlock(&cache->opens_lock);
}

static struct fs_lock_owner **find_owner(struct fs_file *file, uint64_t id)
{
	struct fs_lock_owner **link = &file->lock_owners;

	while (*link && (*link)->id != id)
		link = &(*link)->next;
	return link;
}

int fs_file_add_lock_owner(struct fs_file *file, uint64_t owner)
{
	struct fs_lock_owner **link = find_owner(file, owner);

	if (!*link)
		*link = calloc(1, sizeof(**link));
	if (!*link)
		return -ENOLCK;
	(*link)->id = owner;
	return 0;
}

bool fs_remove_lock_owner(struct fs_inode *inode, uint64_t owner)
{
	struct fs_file *file;
	bool found = false;

	cds_list_for_each_entry(file, &inode->files, in_inode) {
		struct fs_lock_owner **link = find_owner(file, owner);
		struct fs_lock_owner *entry = *link;

		if (!entry)
			continue;
		*link = entry->next;
		free(entry);
		found = true;
	}
	return found;
}
