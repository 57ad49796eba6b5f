// SPDX-License-Identifier: BSD-3-Clause
#include "rpc/nfs/core/freelist.h"

#include <stdlib.h>

/* So that reuse does not hide a use after free. */
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(start, size) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(start, size) ((void)0)
#endif

void freelist_init(struct freelist *list, size_t size, size_t limit)
{
	*list = (struct freelist){ .size = size, .room = limit };
	pthread_mutex_init(&list->lock, NULL);
}

void freelist_destroy(struct freelist *list)
{
	while (list->first)
		free(freelist_take(list));
	pthread_mutex_destroy(&list->lock);
}

void *freelist_take(struct freelist *list)
{
	void **object;

	pthread_mutex_lock(&list->lock);
	object = list->first;
	if (object) {
		ASAN_UNPOISON_MEMORY_REGION(object, list->size);
		list->first = *object;
		list->room++;
	}
	pthread_mutex_unlock(&list->lock);
	return object;
}

void *freelist_alloc(struct freelist *list)
{
	return freelist_take(list) ?: malloc(list->size);
}

void freelist_free(struct freelist *list, void *object)
{
	pthread_mutex_lock(&list->lock);
	if (list->room) {
		*(void **)object = list->first;
		ASAN_POISON_MEMORY_REGION(object, list->size);
		list->first = object;
		list->room--;
		object = NULL;
	}
	pthread_mutex_unlock(&list->lock);
	free(object);
}
