/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A context's budget of locked memory, which all its clients draw on:
 *
 *   a quarter   the queues and rings of all its connections
 *   a half      buffers that stay registered; at most a quarter at one asking
 *   a quarter   calls in flight: what they are copied through, or register
 *
 * All the contexts of a process keep their rings within half of its limit, and
 * their reserves within a quarter.
 *
 * It plans, and the kernel enforces: a call that finds no room waits for others
 * to end, and a connection takes fewer slots. It may be used from any thread.
 */
#ifndef XPRT_BUDGET_H
#define XPRT_BUDGET_H

#include <stdbool.h>
#include <stddef.h>

enum staging_use {
	FOR_RESERVE,
	/* Up to an eighth, where there are no windows and so no buffer is
	 * pinned. */
	FOR_BOUNCES,
	NR_STAGING_USES
};

/* Zero at first. All but the limit are atomic. */
struct budget {
	size_t limit; /* 0: only the process's own */
	size_t rings;
	size_t staging[NR_STAGING_USES];
	size_t reserved;
	unsigned int connections; /* that will want rings */
};

void budget_add_connections(struct budget *budget, int count);
/* The most that one more connection's queues and rings should take. */
size_t budget_for_rings(const struct budget *budget);
void budget_charge_rings(struct budget *budget, size_t bytes);
void budget_refund_rings(struct budget *budget, size_t bytes);

/* The size that holds any one call which keeps to its share. */
size_t budget_for_stage(const struct budget *budget);
/* False, with nothing charged, unless there is room for "to_spare" as well. */
bool budget_charge_staging(struct budget *budget, enum staging_use use,
			   size_t bytes, size_t to_spare);
void budget_refund_staging(struct budget *budget, enum staging_use use,
			   size_t bytes);

/* Returns from "least" to "most" bytes, or 0; and adds to the user's total. */
size_t budget_reserve(struct budget *budget, size_t *total, size_t least,
		      size_t most);
void budget_unreserve(struct budget *budget, size_t total);

bool budget_is_limited(const struct budget *budget);
/* SIZE_MAX if there is no limit. */
size_t budget_for_calls(const struct budget *budget);

#endif
