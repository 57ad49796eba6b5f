/* SPDX-License-Identifier: BSD-3-Clause */
#ifndef TESTS_DATA_CONCURRENT_FAMILY_H
#define TESTS_DATA_CONCURRENT_FAMILY_H

#include <stdatomic.h>
#include <stdbool.h>

#include "tests/data/concurrent/run.h"

struct operation {
	const char *name;
	/* Returns false if it found nothing to do or to check. */
	bool (*perform)(void);
	unsigned int weight;
	unsigned int needs; /* enum condition */
};

/*
 * Files of one kind, a model of them in shared memory, and the operations that
 * hold the mounts against it. All of it is new in each round.
 */
struct family {
	/* In the coordinator, before the workers and after them. Optional. */
	void (*prepare)(void);
	void (*audit)(void);
	/* In each worker, before any worker begins. Optional. */
	void (*join)(void);
	/* Ends with a NULL name. */
	const struct operation *operations;
};

extern const struct family busy_family, log_family, passed_family, error_family,
	close_family, name_family, listing_family, delegated_family,
	attribute_family;

/* Keeps the operations that match and whose needs some round will meet. */
void families_select(const char *pattern, unsigned int conditions);
void families_prepare(void);
void families_audit(void);
void families_join(void);
void perform_one_operation(void);

/*
 * A killed worker's last call can take effect at any later time. So what it
 * had claimed stays claimed, and is out of use for the rest of the round.
 */
static inline bool claim(atomic_int *holder)
{
	int nobody = 0;

	return atomic_compare_exchange_strong(holder, &nobody, run.worker);
}

#endif
