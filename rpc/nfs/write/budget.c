// SPDX-License-Identifier: BSD-3-Clause
/*
 * A copy's capacity is a power of two, and each size has a free list. What
 * those hold is given back to the heap when another size needs the room, so
 * that they and the copies in use stay within the budget.
 *
 * Copies of 1 MiB go into registered blocks, which spare a registration for
 * each WRITE, unless locked memory is too scarce. At most 64 are.
 *
 * With a ledger, all that memory is the ledger's.
 */
#include "rpc/nfs/write/budget.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>

#include "rpc/nfs/core/freelist.h"

#define BLOCK_BYTES ((size_t)NFS_MAX_IO)
#define MAX_BLOCKS (NFS_BUDGET_BYTES / BLOCK_BYTES)
#define SLAB_BLOCKS 4
#define SMALLEST ((size_t)512)
#define SIZES 16 /* to 16 MiB; a larger copy is neither rounded up nor kept */

_Static_assert(SLAB_BLOCKS *BLOCK_BYTES <= LEDGER_MAX_SIZE, "a slab must fit");

struct nfs_budget {
	struct ledger *ledger;
	size_t limit;
	size_t window;
	atomic_size_t used;
	atomic_size_t kept; /* bytes in the free lists */
	struct freelist sizes[SIZES];

	pthread_mutex_t lock; /* over the rest */
	unsigned int max_blocks;
	unsigned int blocks; /* made so far */
	unsigned int idle_count;
	char *idle[MAX_BLOCKS];
};

size_t nfs_budget_stride(const struct nfs_budget *budget)
{
	return budget->limit / 4;
}

int nfs_budget_create(struct rdmanfs *fs)
{
	struct nfs_budget *budget = calloc(1, sizeof(*budget));
	size_t share = rpcrdma_memlock_for_calls(fs->client);
	size_t pinned;

	if (!budget)
		return -ENOMEM;
	budget->ledger = fs->ledger;
	budget->limit =
		(size_t)rdmanfs_options_number(fs->options, "uncommitted");
	budget->window = MIN(share, nfs_budget_stride(budget));
	pinned = MIN(budget->limit, MAX_BLOCKS * BLOCK_BYTES);
	if (rpcrdma_memlock_reserve(fs->client, pinned, pinned))
		budget->max_blocks = pinned / BLOCK_BYTES;
	for (unsigned int i = 0; i < SIZES; i++)
		freelist_init(&budget->sizes[i], SMALLEST << i, SIZE_MAX);
	pthread_mutex_init(&budget->lock, NULL);
	fs->budget = budget;
	return 0;
}

static void give_back(const struct nfs_budget *budget, char *data)
{
	if (budget->ledger && data)
		ledger_block_give(budget->ledger, data);
	else
		free(data);
}

void nfs_budget_destroy(struct rdmanfs *fs)
{
	if (!fs->budget)
		return;
	for (unsigned int i = 0; i < SIZES; i++) {
		struct freelist *list = &fs->budget->sizes[i];

		while (list->first)
			give_back(fs->budget, freelist_take(list));
		freelist_destroy(list);
	}
	pthread_mutex_destroy(&fs->budget->lock);
	free(fs->budget);
}

size_t nfs_budget_window(const struct rdmanfs *fs)
{
	return fs->budget->window;
}

static void *make_slab(struct rdmanfs *fs)
{
	const size_t size = SLAB_BLOCKS * BLOCK_BYTES;
	void *slab;

	if (!fs->ledger)
		return rpcrdma_buffer_alloc(fs->client, size, &slab) ? NULL :
								       slab;
	slab = ledger_block_take(fs->ledger, size);
	if (!slab || !rpcrdma_buffer_register(fs->client, slab, size))
		return slab;
	ledger_block_give(fs->ledger, slab);
	return NULL;
}

static void add_slab_locked(struct rdmanfs *fs)
{
	struct nfs_budget *budget = fs->budget;
	void *slab = make_slab(fs);

	if (!slab) {
		budget->max_blocks = 0;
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
	if (!budget->idle_count &&
	    budget->blocks + SLAB_BLOCKS <= budget->max_blocks)
		add_slab_locked(fs);
	if (budget->idle_count)
		block = budget->idle[--budget->idle_count];
	pthread_mutex_unlock(&budget->lock);
	return block;
}

/* Which list has the smallest copies that are large enough; or SIZES. */
static unsigned int list_for(size_t size)
{
	unsigned int list = 0;

	while (list < SIZES && size > SMALLEST << list)
		list++;
	return list;
}

static char *take_kept(struct nfs_budget *budget, unsigned int list)
{
	char *data = freelist_take(&budget->sizes[list]);

	if (data)
		budget->kept -= SMALLEST << list;
	return data;
}

static char *take_new(struct nfs_budget *budget, size_t capacity)
{
	unsigned int i = SIZES;

	while (i && budget->used + budget->kept > budget->limit) {
		char *data = take_kept(budget, i - 1);

		if (!data)
			i--;
		give_back(budget, data);
	}
	return budget->ledger ? ledger_block_take(budget->ledger, capacity) :
				malloc(capacity);
}

static inline bool alloc_within(struct rdmanfs *fs, size_t limit, size_t size,
				struct nfs_copy *copy)
{
	struct nfs_budget *budget = fs->budget;
	unsigned int list =
		list_for(budget->ledger ? MAX(size, LEDGER_MIN_BLOCK) : size);
	size_t capacity = list < SIZES ? SMALLEST << list : size;
	size_t charge = capacity + NFS_COPY_OVERHEAD;

	copy->capacity = capacity;
	copy->extent = NULL;
	if (atomic_fetch_add(&budget->used, charge) + charge <= limit) {
		copy->data = capacity == BLOCK_BYTES ? take_block(fs) : NULL;
		copy->registered = copy->data;
		if (!copy->data && list < SIZES)
			copy->data = take_kept(budget, list);
		if (!copy->data)
			copy->data = take_new(budget, capacity);
		if (copy->data)
			return true;
	}
	budget->used -= charge;
	copy->data = NULL;
	return false;
}

bool nfs_copy_alloc(struct rdmanfs *fs, size_t size, struct nfs_copy *copy)
{
	return alloc_within(fs, fs->budget->limit, size, copy);
}

bool nfs_copy_alloc_beyond_limit(struct rdmanfs *fs, size_t size,
				 struct nfs_copy *copy)
{
	return alloc_within(fs, SIZE_MAX, size, copy);
}

void nfs_copy_free(struct rdmanfs *fs, struct nfs_copy *copy)
{
	struct nfs_budget *budget = fs->budget;
	unsigned int list = list_for(copy->capacity);

	if (!copy->data)
		return;
	ledger_remove(fs->ledger, copy->extent);
	copy->extent = NULL;
	if (copy->registered) {
		pthread_mutex_lock(&budget->lock);
		budget->idle[budget->idle_count++] = copy->data;
		pthread_mutex_unlock(&budget->lock);
	} else if (list < SIZES) {
		budget->kept += copy->capacity;
		freelist_free(&budget->sizes[list], copy->data);
	} else {
		give_back(budget, copy->data);
	}
	budget->used -= copy->capacity + NFS_COPY_OVERHEAD;
	copy->data = NULL;
}
