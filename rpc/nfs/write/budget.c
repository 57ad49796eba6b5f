// SPDX-License-Identifier: BSD-3-Clause
/*
 * Large copies go into registered blocks, which spare a registration for each
 * WRITE, unless locked memory is too scarce to pin the whole budget.
 */
#include "rpc/nfs/write/budget.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>

#define BLOCK_BYTES ((size_t)NFS_MAX_IO)
#define MAX_BLOCKS (NFS_BUDGET_BYTES / BLOCK_BYTES)
#define SLAB_BLOCKS 4
#define OVERHEAD 4096 /* a write's own bookkeeping, generously */
#define MAX_WINDOW (NFS_BUDGET_BYTES / 4)

struct nfs_budget {
	size_t window;
	atomic_size_t used;

	pthread_mutex_t lock; /* over the rest */
	bool may_pin;
	unsigned int blocks; /* made so far */
	unsigned int idle_count;
	char *idle[MAX_BLOCKS];
};

int nfs_budget_create(struct rdmanfs *fs)
{
	struct nfs_budget *budget = calloc(1, sizeof(*budget));
	size_t share = rpcrdma_memlock_for_calls(fs->client);

	if (!budget)
		return -ENOMEM;
	budget->window = MIN(share, MAX_WINDOW);
	budget->may_pin = rpcrdma_memlock_reserve(fs->client, NFS_BUDGET_BYTES,
						  NFS_BUDGET_BYTES);
	pthread_mutex_init(&budget->lock, NULL);
	fs->budget = budget;
	return 0;
}

void nfs_budget_destroy(struct rdmanfs *fs)
{
	if (!fs->budget)
		return;
	pthread_mutex_destroy(&fs->budget->lock);
	free(fs->budget);
}

size_t nfs_budget_window(const struct rdmanfs *fs)
{
	return fs->budget->window;
}

static void add_slab_locked(struct rdmanfs *fs)
{
	struct nfs_budget *budget = fs->budget;
	void *slab;

	if (rpcrdma_buffer_alloc(fs->client, SLAB_BLOCKS * BLOCK_BYTES,
				 &slab)) {
		budget->may_pin = false;
		return;
	}
	for (size_t i = 0; i < SLAB_BLOCKS; i++)
		budget->idle[budget->idle_count++] =
			(char *)slab + i * BLOCK_BYTES;
	budget->blocks += SLAB_BLOCKS;
}

static char *take_block(struct rdmanfs *fs)
{
	struct nfs_budget *budget = fs->budget;
	char *block = NULL;

	pthread_mutex_lock(&budget->lock);
	if (!budget->idle_count && budget->may_pin &&
	    budget->blocks < MAX_BLOCKS)
		add_slab_locked(fs);
	if (budget->idle_count)
		block = budget->idle[--budget->idle_count];
	pthread_mutex_unlock(&budget->lock);
	return block;
}

bool nfs_copy_alloc(struct rdmanfs *fs, size_t size, struct nfs_copy *copy)
{
	bool block = size > BLOCK_BYTES / 2 && size <= BLOCK_BYTES;
	size_t charge = (block ? BLOCK_BYTES : size) + OVERHEAD;

	copy->capacity = charge - OVERHEAD;
	if (atomic_fetch_add(&fs->budget->used, charge) + charge <=
	    NFS_BUDGET_BYTES) {
		copy->data = block ? take_block(fs) : NULL;
		copy->registered = copy->data;
		if (!copy->data)
			copy->data = malloc(copy->capacity);
		if (copy->data)
			return true;
	}
	fs->budget->used -= charge;
	copy->data = NULL;
	return false;
}

void nfs_copy_free(struct rdmanfs *fs, struct nfs_copy *copy)
{
	struct nfs_budget *budget = fs->budget;

	if (!copy->data)
		return;
	if (copy->registered) {
		pthread_mutex_lock(&budget->lock);
		budget->idle[budget->idle_count++] = copy->data;
		pthread_mutex_unlock(&budget->lock);
	} else {
		free(copy->data);
	}
	budget->used -= copy->capacity + OVERHEAD;
	copy->data = NULL;
}
