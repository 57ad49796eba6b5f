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

/* Whether the CPU can read all these bytes, or write them. It faults them in.
 */
bool pages_allow(const void *start, size_t size, bool writing);

#endif
