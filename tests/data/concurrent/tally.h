/* SPDX-License-Identifier: BSD-3-Clause */
#ifndef TESTS_DATA_CONCURRENT_TALLY_H
#define TESTS_DATA_CONCURRENT_TALLY_H

#include <stdbool.h>

/*
 * Counts what really happened, so that a run cannot pass by doing nothing.
 * A name is known by its address, which forks preserve.
 */
void tally_expect(const char *name);
/* Ignores a name that is not expected. */
void tally(const char *name);
unsigned long tally_count(const char *name);
/* An expected name that was never counted, or NULL. */
const char *tally_missing(void);
void tally_print(void);

#endif
