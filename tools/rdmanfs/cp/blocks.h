/* SPDX-License-Identifier: BSD-3-Clause */
/* The memory that large files share, registered with one connection. */
#ifndef TOOLS_RDMANFS_CP_BLOCKS_H
#define TOOLS_RDMANFS_CP_BLOCKS_H

#include <pthread.h>
#include <rdmanfs_fs.h>

#define BLOCKS_IN_POOL 32
#define BLOCKS_MOST 16 /* for one file */

struct block_pool {
	struct rdmanfs_fs *fs;
	size_t block_size;
	unsigned int count;

	pthread_mutex_t lock;
	pthread_cond_t returned;
	void *memory; /* NULL until it is needed */
	char *free[BLOCKS_IN_POOL];
	unsigned int nr_free;
};

struct blocks {
	char *block[BLOCKS_MOST];
	unsigned int count;
	size_t size; /* of each */
};

void block_pool_init(struct block_pool *pool, struct rdmanfs_fs *fs);
/* Safe for one that is zeroed, and twice. */
void block_pool_destroy(struct block_pool *pool);

/* Waits for "least", which is 1 or 2. Returns 0 or a negative errno. */
int blocks_take(struct block_pool *pool, unsigned int least, uint64_t most,
		struct blocks *blocks);
void blocks_return(struct block_pool *pool, struct blocks *blocks);

#endif
