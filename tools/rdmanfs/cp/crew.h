/* SPDX-License-Identifier: BSD-3-Clause */
/* The threads that keep many files in flight, and the short queue that feeds
 * them. */
#ifndef TOOLS_RDMANFS_CP_CREW_H
#define TOOLS_RDMANFS_CP_CREW_H

#include <stdbool.h>

struct crew;
struct item;

/* NULL without memory. The threads start when there is work for them. */
struct crew *crew_create(void (*run)(struct item *item));
void crew_destroy(struct crew *crew);

/* For work that gives the crew no more. It waits while the queue is full. */
void crew_give(struct crew *crew, struct item *item);
/*
 * For work that does give more. Only a few may be at that, or none would be
 * left to empty the queue, so it returns false if the caller must do it
 * instead.
 */
bool crew_offer(struct crew *crew, struct item *item);
/* Returns once all is done. */
void crew_wait(struct crew *crew);

#endif
