// SPDX-License-Identifier: BSD-3-Clause
#include "xprt/budget.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/param.h>

#include "xprt/fork.h"
#include "xprt/rcu.h"
#include "xprt/rdma/memlock.h"

/* The largest payload that is copied, which is also NFS's. */
#define STAGED_PAYLOAD_MAX ((size_t)1 << 20)

/* The limit is the process's, so its contexts must leave room for each other.
 */
static struct {
	size_t rings;
	size_t staging[NR_STAGING_USES];
} all;

static void forget_charges(void)
{
	memset(&all, 0, sizeof(all));
}
AFTER_FORK_IN_CHILD(forget_charges)

/* Asked afresh each time, for a process may raise its limit. */
static size_t quarter(const struct budget *budget)
{
	size_t whole = memlock_limit();

	if (budget->limit)
		whole = MIN(whole, budget->limit);
	return whole == SIZE_MAX ? SIZE_MAX : whole / 4;
}

static size_t left_of(size_t share, size_t used)
{
	return share > used ? share - used : 0;
}

void budget_add_connections(struct budget *budget, int count)
{
	__atomic_add_fetch(&budget->connections, count, __ATOMIC_RELAXED);
}

/* Older connections keep a larger part until they are made again. */
size_t budget_for_rings(const struct budget *budget)
{
	unsigned int connections = hint_get(budget->connections);
	size_t share = quarter(budget), used = hint_get(budget->rings);
	size_t spare = left_of(memlock_limit() / 2, hint_get(all.rings)) / 2;

	return MIN(MIN(share / MAX(connections, 1), left_of(share, used)),
		   spare);
}

void budget_charge_rings(struct budget *budget, size_t bytes)
{
	__atomic_add_fetch(&budget->rings, bytes, __ATOMIC_RELAXED);
	__atomic_add_fetch(&all.rings, bytes, __ATOMIC_RELAXED);
}

void budget_refund_rings(struct budget *budget, size_t bytes)
{
	__atomic_sub_fetch(&budget->rings, bytes, __ATOMIC_RELAXED);
	__atomic_sub_fetch(&all.rings, bytes, __ATOMIC_RELAXED);
}

/* A call's other chunks must fit beside its payload. */
static size_t with_margin(size_t payload)
{
	return payload == SIZE_MAX ? payload : payload + payload / 16;
}

size_t budget_for_stage(const struct budget *budget)
{
	return with_margin(MIN(quarter(budget), STAGED_PAYLOAD_MAX));
}

static size_t share_for(enum staging_use use, size_t for_calls)
{
	return use == FOR_RESERVE ? with_margin(for_calls) : for_calls / 2;
}

bool budget_charge_staging(struct budget *budget, enum staging_use use,
			   size_t bytes, size_t to_spare)
{
	size_t ours = __atomic_add_fetch(&budget->staging[use], bytes,
					 __ATOMIC_RELAXED);
	size_t whole =
		__atomic_add_fetch(&all.staging[use], bytes, __ATOMIC_RELAXED);

	if (ours + to_spare <= share_for(use, quarter(budget)) &&
	    whole + to_spare <= share_for(use, memlock_limit() / 4))
		return true;
	budget_refund_staging(budget, use, bytes);
	return false;
}

void budget_refund_staging(struct budget *budget, enum staging_use use,
			   size_t bytes)
{
	__atomic_sub_fetch(&budget->staging[use], bytes, __ATOMIC_RELAXED);
	__atomic_sub_fetch(&all.staging[use], bytes, __ATOMIC_RELAXED);
}

// NOLINTNEXTLINE(readability-non-const-parameter): the atomic add writes it
size_t budget_reserve(struct budget *budget, size_t *total, size_t least,
		      size_t most)
{
	size_t share = quarter(budget), reserved = hint_get(budget->reserved);
	size_t granted;

	if (share == SIZE_MAX)
		return most < least ? 0 : most;
	do {
		granted = MIN(MIN(most, share), left_of(2 * share, reserved));
		if (granted < least)
			return 0;
	} while (!__atomic_compare_exchange_n(
		&budget->reserved, &reserved, reserved + granted, false,
		__ATOMIC_RELAXED, __ATOMIC_RELAXED));
	__atomic_add_fetch(total, granted, __ATOMIC_RELAXED);
	return granted;
}

void budget_unreserve(struct budget *budget, size_t total)
{
	__atomic_sub_fetch(&budget->reserved, total, __ATOMIC_RELAXED);
}

bool budget_is_limited(const struct budget *budget)
{
	return quarter(budget) != SIZE_MAX;
}

size_t budget_for_calls(const struct budget *budget)
{
	return quarter(budget);
}
