// SPDX-License-Identifier: BSD-3-Clause
#include "rpc/nfs/write/span.h"

static bool newer(const struct rdmanfs_attr *a, const struct rdmanfs_attr *b)
{
	return a->change != b->change ? a->change > b->change :
					a->size >= b->size;
}

/* Nobody else came between the changes if their steps add up to the whole. */
void nfs_span_add(struct nfs_span *span, const struct rdmanfs_change *change)
{
	struct rdmanfs_change *all = &span->change;

	if (!span->count++ || change->change_before < all->change_before)
		all->change_before = change->change_before;
	if (change->attr.mode && newer(&change->attr, &all->attr))
		all->attr = change->attr;
	if (!change->attr.mode)
		all->attr.mode = 0; /* until something newer is heard */
	span->covered += change->attr.change - change->change_before;
	span->has_gap |= !change->atomic || !change->attr.mode;
	all->atomic = !span->has_gap &&
		      span->covered == all->attr.change - all->change_before;
}
