/* SPDX-License-Identifier: BSD-3-Clause */
/* Adds and removes a context's regions, with their registrations. */
#ifndef XPRT_BUFFER_H
#define XPRT_BUFFER_H

#include "xprt/cause.h"
#include "xprt/region.h"

void memory_init(struct memory *memory);
/* After the context's last endpoint is destroyed. */
void memory_destroy(struct memory *memory);

/* Adds one like that. If it has no start, it is mapped, and *start is set. */
int buffer_add(struct memory *memory, const struct region *wanted, void **start,
	       struct cause *cause);
int buffer_remove(struct memory *memory, void *start, struct cause *cause);
/* Removes all that were added with this owner. It cannot fail. */
void buffers_remove_owned(struct memory *memory, const void *owner);

#endif
