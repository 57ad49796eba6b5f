// SPDX-License-Identifier: BSD-3-Clause
#include "rpc/nfs/core/inode.h"

#include <errno.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "rpc/nfs/write/writeback.h"

int nfs_handle_compare(const struct rdmanfs_fh *a, const struct rdmanfs_fh *b)
{
	if (a->len != b->len)
		return a->len < b->len ? -1 : 1;
	return memcmp(a->data, b->data, a->len);
}

/* An inode begins with its handle. */
static int compare(const void *a, const void *b)
{
	return nfs_handle_compare(a, b);
}

static struct nfs_inode *find_locked(struct rdmanfs *fs,
				     const struct rdmanfs_fh *fh)
{
	struct nfs_inode **found = tfind(fh, &fs->inode_tree, compare);

	if (!found)
		return NULL;
	(*found)->refs++;
	return *found;
}

struct nfs_inode *nfs_inode_find(struct rdmanfs *fs,
				 const struct rdmanfs_fh *fh)
{
	struct nfs_inode *inode;

	pthread_mutex_lock(&fs->lock);
	inode = find_locked(fs, fh);
	pthread_mutex_unlock(&fs->lock);
	return inode;
}

static void destroy(struct nfs_inode *inode)
{
	nfs_writeback_destroy(inode->writeback);
	free(inode);
}

static struct nfs_inode *create_locked(struct rdmanfs *fs,
				       const struct rdmanfs_fh *fh)
{
	struct nfs_inode *inode;

	inode = calloc(1, sizeof(*inode) + fs->version->inode_size);
	if (!inode)
		return NULL;
	inode->fh = *fh;
	inode->fs = fs;
	inode->state = inode->room;
	atomic_init(&inode->refs, 1);
	inode->writeback = nfs_writeback_create(inode);
	if (!inode->writeback || !tsearch(inode, &fs->inode_tree, compare)) {
		destroy(inode);
		return NULL;
	}
	cds_list_add(&inode->link, &fs->inodes);
	return inode;
}

void nfs_inode_put(struct nfs_inode *inode)
{
	struct rdmanfs *fs = inode->fs;
	unsigned int refs = inode->refs;
	bool last;

	/* Only the last reference needs the lock. */
	while (refs > 1)
		if (atomic_compare_exchange_weak(&inode->refs, &refs, refs - 1))
			return;
	pthread_mutex_lock(&fs->lock);
	last = --inode->refs == 0;
	if (last) {
		tdelete(inode, &fs->inode_tree, compare);
		cds_list_del(&inode->link);
	}
	pthread_mutex_unlock(&fs->lock);
	if (last)
		destroy(inode);
}

/* The inode after a place in the list, with a reference; or NULL. */
static struct nfs_inode *get_next(struct rdmanfs *fs,
				  const struct cds_list_head *place)
{
	struct nfs_inode *inode = NULL;

	pthread_mutex_lock(&fs->lock);
	if (place->next != &fs->inodes) {
		inode = cds_list_entry(place->next, struct nfs_inode, link);
		inode->refs++;
	}
	pthread_mutex_unlock(&fs->lock);
	return inode;
}

int nfs_inode_for_each(struct rdmanfs *fs,
		       int (*visit)(struct nfs_inode *inode))
{
	struct nfs_inode *inode = get_next(fs, &fs->inodes);
	int error = 0;

	while (inode) {
		int rc = visit(inode);
		struct nfs_inode *next = get_next(fs, &inode->link);

		error = error ?: rc;
		nfs_inode_put(inode);
		inode = next;
	}
	return error;
}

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
	struct rdmanfs *fs = file->fs;

	if (file->inode)
		return 0;
	pthread_mutex_lock(&fs->lock);
	file->inode = find_locked(fs, fh) ?: create_locked(fs, fh);
	pthread_mutex_unlock(&fs->lock);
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
