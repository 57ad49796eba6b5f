/* SPDX-License-Identifier: BSD-3-Clause */
/* Memory that an adapter will use. */
#ifndef XPRT_PAGES_H
#define XPRT_PAGES_H

#include <stdbool.h>
#include <stddef.h>

/* Zeroed pages: huge ones if the size allows, and on the node if it is >= 0. */
void *pages_map(size_t size, int numa_node);
/* Addresses with no memory behind them, which nothing else will get. */
void *pages_reserve(size_t size);
void pages_unmap(void *pages, size_t size);

/* These fail where memcpy() would crash. */
bool pages_copy_from(void *ours, const void *doubtful, size_t size);
bool pages_copy_to(void *doubtful, const void *ours, size_t size);

#endif
