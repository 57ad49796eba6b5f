// SPDX-License-Identifier: BSD-3-Clause
#include "tools/rdmanfs/cp/blocks.h"

#include <rdmanfs.h>
#include <sys/param.h>

#define MAX_BLOCK_SIZE ((size_t)1 << 20)
#define MIN_BLOCK_SIZE ((size_t)16 << 10)
#define MIN_COUNT 4

/* Reads in flight are pinned, and the connections need locked memory too. */
void block_pool_init(struct block_pool *pool, struct rdmanfs_fs *fs)
{
	size_t share = rpcrdma_memlock_for_calls(
		rdmanfs_client(rdmanfs_fs_attachment(fs)));

	*pool = (struct block_pool){ .fs = fs,
				     .block_size = MAX_BLOCK_SIZE,
				     .count = BLOCKS_IN_POOL,
				     .lock = PTHREAD_MUTEX_INITIALIZER,
				     .returned = PTHREAD_COND_INITIALIZER };
	while (pool->count * pool->block_size > share &&
	       pool->block_size > MIN_BLOCK_SIZE) {
		if (pool->count > MIN_COUNT)
			pool->count /= 2;
		else
			pool->block_size /= 2;
	}
}

void block_pool_destroy(struct block_pool *pool)
{
	if (pool->memory)
		rdmanfs_fs_buffer_release(pool->fs, pool->memory);
	pool->memory = NULL;
	pool->fs = NULL;
}

static int fill(struct block_pool *pool)
{
	int rc = rdmanfs_fs_buffer_alloc(
		pool->fs, pool->count * pool->block_size, &pool->memory);

	for (; !rc && pool->nr_free < pool->count; pool->nr_free++)
		pool->free[pool->nr_free] =
			(char *)pool->memory + pool->nr_free * pool->block_size;
	return rc;
}

int blocks_take(struct block_pool *pool, unsigned int least, uint64_t most,
		struct blocks *blocks)
{
	int rc;

	*blocks = (struct blocks){ .size = pool->block_size };
	most = MAX(least, MIN(most, BLOCKS_MOST));
	pthread_mutex_lock(&pool->lock);
	rc = pool->memory ? 0 : fill(pool);
	while (!rc && pool->nr_free < least)
		pthread_cond_wait(&pool->returned, &pool->lock);
	while (pool->nr_free && blocks->count < most)
		blocks->block[blocks->count++] = pool->free[--pool->nr_free];
	pthread_mutex_unlock(&pool->lock);
	return rc;
}

void blocks_return(struct block_pool *pool, struct blocks *blocks)
{
	pthread_mutex_lock(&pool->lock);
	while (blocks->count)
		pool->free[pool->nr_free++] = blocks->block[--blocks->count];
	pthread_cond_broadcast(&pool->returned);
	pthread_mutex_unlock(&pool->lock);
}
