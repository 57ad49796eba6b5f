/* SPDX-License-Identifier: BSD-3-Clause */
/* Objects of one size, kept for reuse; for any thread. Its lock is a leaf. */
#ifndef RPC_NFS_FREELIST_H
#define RPC_NFS_FREELIST_H

#include <pthread.h>
#include <stddef.h>

struct freelist {
	size_t size;
	pthread_mutex_t lock; /* over the rest */
	void *first; /* each begins with a pointer to the next */
	size_t room;
};

/* It keeps at most "limit" objects, and frees any more. */
void freelist_init(struct freelist *list, size_t size, size_t limit);
void freelist_destroy(struct freelist *list);

/* One that was kept, or NULL. It may be given to free(). */
void *freelist_take(struct freelist *list);
/* One that was kept, or else a new one; not cleared. NULL without memory. */
void *freelist_alloc(struct freelist *list);
void freelist_free(struct freelist *list, void *object);

#endif
