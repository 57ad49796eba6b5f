// SPDX-License-Identifier: BSD-3-Clause
#include "tests/sim/allocations.h"

#include <stdlib.h>

#ifndef __has_feature
#define __has_feature(feature) 0
#endif

_Thread_local unsigned long allocations;

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__) ||           \
	__has_feature(address_sanitizer) || __has_feature(thread_sanitizer)

/* A sanitizer has its own heap, and calls this. */
void __sanitizer_malloc_hook(const volatile void *memory, size_t size);

__attribute__((visibility("default"))) void
__sanitizer_malloc_hook(const volatile void *memory, size_t size)
{
	(void)memory;
	(void)size;
	allocations++;
}

#else

/* These stand in front of glibc's, to count. */
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t nmemb, size_t size);
void *__libc_realloc(void *ptr, size_t size);
void *__libc_memalign(size_t alignment, size_t size);

void *malloc(size_t size)
{
	allocations++;
	return __libc_malloc(size);
}

void *calloc(size_t nmemb, size_t size)
{
	allocations++;
	return __libc_calloc(nmemb, size);
}

void *realloc(void *ptr, size_t size)
{
	allocations++;
	return __libc_realloc(ptr, size);
}

void *aligned_alloc(size_t alignment, size_t size)
{
	allocations++;
	return __libc_memalign(alignment, size);
}

#endif
