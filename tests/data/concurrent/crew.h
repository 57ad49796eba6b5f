/* SPDX-License-Identifier: BSD-3-Clause */
#ifndef TESTS_DATA_CONCURRENT_CREW_H
#define TESTS_DATA_CONCURRENT_CREW_H

#include <stdbool.h>

/* Far beyond a grace period and the longest pause between tries of a lock. */
#define HANG_SECONDS 75

/*
 * The workers of a round. The coordinator never touches a mount, so it can
 * always report a hang.
 */

void crew_start(void);
/* Returns after some operations and at least this time. */
void crew_work(unsigned int ms);
/* How many the workers of a mount have finished in this round. */
unsigned long crew_operations(int mount);
/* Kills a worker and its children, unless its mount has only one left. */
bool crew_kill_one(void);
/* Whether each mount has a worker whose call has waited this long. */
bool crew_is_held_up(unsigned int ms);
/* Returns false if a worker found a violation. */
bool crew_finish(void);

/* True from before its death, so before its locks end. */
bool worker_is_doomed(int worker);

/* Runs "function" in several children of a worker at once. */
void in_children(unsigned int count, void (*function)(void *), void *argument);

#endif
