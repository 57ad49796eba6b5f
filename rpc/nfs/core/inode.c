// SPDX-License-Identifier: BSD-3-Clause
/*
 * fs->lock guards the hash table and the lists. Counts move without it, except
 * to and from 0, so whatever is found under the lock is alive. A walk
 * drops the lock for each visit, and keeps its place by holding the inode.
 */
#include "rpc/nfs/core/inode.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <urcu/compiler.h>

#include "rpc/nfs/write/state.h"

int nfs_handle_compare(const struct rdmanfs_fh *a, const struct rdmanfs_fh *b)
{
	if (a->len != b->len)
		return a->len < b->len ? -1 : 1;
	return memcmp(a->data, b->data, a->len);
}

static unsigned long hash_of(const struct rdmanfs_fh *fh)
{
	return nfs_table_hash(fh->data, fh->len, 0);
}

static size_t handle_offset(const struct rdmanfs *fs)
{
	return sizeof(struct nfs_inode) +
	       (fs->inode_class ? fs->inode_class->size : 0);
}

static const void *handle_of(const struct nfs_inode *inode)
{
	return (const char *)inode + handle_offset(inode->fs);
}

struct rdmanfs_fh *nfs_inode_handle(const struct nfs_inode *inode,
				    struct rdmanfs_fh *fh)
{
	fh->len = inode->handle_length;
	memcpy(fh->data, handle_of(inode), fh->len);
	return fh;
}

size_t nfs_inode_size(const struct nfs_inode *inode)
{
	return handle_offset(inode->fs) + inode->handle_length;
}

/* One that is not hashed stays in the table, for walks to find. */
static int has_handle(struct cds_lfht_node *node, const void *key)
{
	const struct nfs_inode *inode =
		caa_container_of(node, struct nfs_inode, node);
	const struct rdmanfs_fh *fh = key;

	return inode->hashed && inode->handle_length == fh->len &&
	       !memcmp(handle_of(inode), fh->data, fh->len);
}

static struct nfs_inode *
find_locked(struct rdmanfs *fs, const struct rdmanfs_fh *fh, unsigned long hash)
{
	struct cds_lfht_node *node =
		nfs_table_find(&fs->inode_table, hash, has_handle, fh);

	return node ? caa_container_of(node, struct nfs_inode, node) : NULL;
}

/* Returns true, with fs->lock held, if the count has reached 0. */
static bool drop_and_lock(struct rdmanfs *fs, atomic_uint *count)
{
	unsigned int seen = *count;

	while (seen > 1)
		if (atomic_compare_exchange_weak(count, &seen, seen - 1))
			return false;
	pthread_mutex_lock(&fs->lock);
	if (--*count == 0)
		return true;
	pthread_mutex_unlock(&fs->lock);
	return false;
}

/* Pins */

static struct nfs_inode *
pin_locked(struct rdmanfs *fs, const struct rdmanfs_fh *fh, unsigned long hash)
{
	const struct nfs_inode_class *class = fs->inode_class;
	struct nfs_inode *inode = find_locked(fs, fh, hash);

	if (inode) {
		nfs_inode_pin_again(inode);
		return inode;
	}
	inode = calloc(1, handle_offset(fs) + fh->len);
	if (!inode)
		return NULL;
	memcpy((char *)inode + handle_offset(fs), fh->data, fh->len);
	inode->handle_length = (uint8_t)fh->len;
	inode->fs = fs;
	inode->hashed = true;
	atomic_init(&inode->pins, 1);
	if (class && class->init)
		class->init(inode);
	nfs_table_add(&fs->inode_table, hash, &inode->node);
	return inode;
}

struct nfs_inode *nfs_inode_pin(struct rdmanfs *fs, const struct rdmanfs_fh *fh)
{
	unsigned long hash = hash_of(fh);
	struct nfs_inode *inode;

	pthread_mutex_lock(&fs->lock);
	inode = pin_locked(fs, fh, hash);
	pthread_mutex_unlock(&fs->lock);
	return inode;
}

void nfs_inode_pin_again(struct nfs_inode *inode)
{
	atomic_fetch_add_explicit(&inode->pins, 1, memory_order_relaxed);
}

void nfs_inode_unhash(struct nfs_inode *inode)
{
	pthread_mutex_lock(&inode->fs->lock);
	inode->hashed = false;
	pthread_mutex_unlock(&inode->fs->lock);
}

void nfs_inode_unpin(struct nfs_inode *inode)
{
	struct rdmanfs *fs = inode->fs;
	const struct nfs_inode_class *class = fs->inode_class;

	if (!drop_and_lock(fs, &inode->pins))
		return;
	nfs_table_remove(&fs->inode_table, &inode->node);
	pthread_mutex_unlock(&fs->lock);
	if (class && class->release)
		class->release(inode);
	free(inode);
}

/* The inode after this one, or the first, pinned; or NULL. */
static struct nfs_inode *pin_next(struct rdmanfs *fs, struct nfs_inode *inode)
{
	struct cds_lfht_node *node;
	struct rdmanfs_fh fh;

	pthread_mutex_lock(&fs->lock);
	node = inode ? nfs_table_next(&fs->inode_table,
				      hash_of(nfs_inode_handle(inode, &fh)),
				      &inode->node) :
		       nfs_table_next(&fs->inode_table, 0, NULL);
	inode = node ? caa_container_of(node, struct nfs_inode, node) : NULL;
	if (inode)
		nfs_inode_pin_again(inode);
	pthread_mutex_unlock(&fs->lock);
	return inode;
}

void nfs_inode_for_each_pinned(struct rdmanfs *fs,
			       void (*visit)(struct nfs_inode *inode,
					     void *context),
			       void *context)
{
	struct nfs_inode *inode = pin_next(fs, NULL), *next;

	for (; inode; inode = next) {
		visit(inode, context);
		next = pin_next(fs, inode);
		nfs_inode_unpin(inode);
	}
}

/* Errors: the count and the latest errno change together, in one word. */

unsigned int nfs_inode_errors(struct nfs_inode *inode, int *latest)
{
	uint64_t errors = inode->errors;

	if (latest)
		*latest = -(int)(uint32_t)errors;
	return errors >> 32;
}

void nfs_inode_count_error(struct nfs_inode *inode, int error)
{
	const struct nfs_inode_class *class = inode->fs->inode_class;
	uint64_t seen = inode->errors;

	while (error && !atomic_compare_exchange_weak(&inode->errors, &seen,
						      ((seen >> 32) + 1) << 32 |
							      (uint32_t)-error))
		continue;
	if (error && class && class->failed)
		class->failed(inode);
}

void nfs_inode_inherit_errors(struct nfs_inode *inode, unsigned int count,
			      int latest)
{
	inode->errors = (uint64_t)count << 32 | (uint32_t)-latest;
}

bool nfs_inode_dirty(struct nfs_inode *inode)
{
	return inode->unstable_writes;
}

/* References */

void *nfs_inode_state(const struct nfs_inode *inode)
{
	return inode->writeback->version_state;
}

static struct nfs_inode *open_locked(struct nfs_inode *inode)
{
	struct nfs_writeback *wb =
		nfs_writeback_create(inode, nfs_inode_errors(inode, NULL));

	if (!wb)
		return NULL;
	nfs_inode_handle(inode, &wb->fh);
	inode->writeback = wb;
	cds_list_add(&wb->link, &inode->fs->open_inodes);
	nfs_inode_pin_again(inode);
	inode->refs = 1;
	return inode;
}

struct nfs_inode *nfs_inode_get(struct nfs_inode *inode)
{
	unsigned int refs = inode->refs;

	while (refs)
		if (atomic_compare_exchange_weak(&inode->refs, &refs, refs + 1))
			return inode;
	return NULL;
}

struct nfs_inode *nfs_inode_find(struct rdmanfs *fs,
				 const struct rdmanfs_fh *fh)
{
	unsigned long hash = hash_of(fh);
	struct nfs_inode *inode;

	pthread_mutex_lock(&fs->lock);
	inode = find_locked(fs, fh, hash);
	if (inode)
		inode = nfs_inode_get(inode);
	pthread_mutex_unlock(&fs->lock);
	return inode;
}

void nfs_inode_put(struct nfs_inode *inode)
{
	struct nfs_writeback *wb;

	if (!drop_and_lock(inode->fs, &inode->refs))
		return;
	wb = inode->writeback;
	cds_list_del(&wb->link);
	inode->writeback = NULL;
	pthread_mutex_unlock(&inode->fs->lock);
	nfs_writeback_destroy(wb);
	nfs_inode_unpin(inode);
}

/* The inode after a place in fs->open_inodes, with a reference; or NULL. */
static struct nfs_inode *get_next(struct rdmanfs *fs,
				  const struct cds_list_head *place)
{
	struct nfs_inode *inode = NULL;

	pthread_mutex_lock(&fs->lock);
	if (place->next != &fs->open_inodes)
		inode = nfs_inode_get(
			cds_list_entry(place->next, struct nfs_writeback, link)
				->inode);
	pthread_mutex_unlock(&fs->lock);
	return inode;
}

int nfs_inode_for_each_open(struct rdmanfs *fs,
			    int (*visit)(struct nfs_inode *inode))
{
	struct nfs_inode *inode = get_next(fs, &fs->open_inodes), *next;
	int error = 0;

	for (; inode; inode = next) {
		int rc = visit(inode);

		error = error ?: rc;
		next = get_next(fs, &inode->writeback->link);
		nfs_inode_put(inode);
	}
	return error;
}

/* Files */

struct rdmanfs_file *nfs_file_create(struct rdmanfs *fs, int access,
				     const struct rpcrdma_cred *cred)
{
	struct rdmanfs_file *file;

	file = calloc(1, sizeof(*file) + fs->version->file_size);
	if (!file)
		return NULL;
	file->fs = fs;
	file->access = access;
	file->cred = *cred;
	file->state = file->room;
	atomic_init(&file->users, 1);
	CDS_INIT_LIST_HEAD(&file->link);
	return file;
}

int nfs_file_bind(struct rdmanfs_file *file, const struct rdmanfs_fh *fh)
{
	unsigned long hash = hash_of(fh);
	struct rdmanfs *fs = file->fs;
	struct nfs_inode *inode;

	if (file->inode)
		return 0;
	pthread_mutex_lock(&fs->lock);
	inode = pin_locked(fs, fh, hash);
	if (inode)
		file->inode = nfs_inode_get(inode) ?: open_locked(inode);
	pthread_mutex_unlock(&fs->lock);
	if (file->inode)
		file->fh = &inode->writeback->fh;
	if (inode)
		nfs_inode_unpin(inode);
	return file->inode ? 0 : -ENOMEM;
}

void nfs_file_publish(struct rdmanfs_file *file)
{
	pthread_mutex_lock(&file->fs->lock);
	cds_list_add(&file->link, &file->fs->files);
	pthread_mutex_unlock(&file->fs->lock);
}

void nfs_file_unpublish(struct rdmanfs_file *file)
{
	pthread_mutex_lock(&file->fs->lock);
	cds_list_del_init(&file->link);
	pthread_mutex_unlock(&file->fs->lock);
}

struct rdmanfs_file *nfs_file_any(struct rdmanfs *fs)
{
	struct rdmanfs_file *file = NULL;

	pthread_mutex_lock(&fs->lock);
	if (!cds_list_empty(&fs->files))
		file = cds_list_first_entry(&fs->files, struct rdmanfs_file,
					    link);
	pthread_mutex_unlock(&fs->lock);
	return file;
}

void nfs_file_destroy(struct rdmanfs_file *file)
{
	if (file->fs->version->forget)
		file->fs->version->forget(file);
	if (file->inode)
		nfs_inode_put(file->inode);
	free(file);
}
