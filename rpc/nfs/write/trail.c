// SPDX-License-Identifier: BSD-3-Clause
#include "rpc/nfs/write/trail.h"

#include <string.h>
#include <sys/param.h>

/* When it is full the oldest goes, which only errs on the safe side. */
void nfs_trail_add(struct nfs_trail *trail, uint64_t from, uint64_t to)
{
	struct nfs_stretch *all = trail->stretches;
	unsigned int kept = 0;

	if (from > to)
		return;
	for (unsigned int i = 0; i < trail->count; i++) {
		if (all[i].to < from || to < all[i].from) {
			all[kept++] = all[i];
		} else {
			from = MIN(from, all[i].from);
			to = MAX(to, all[i].to);
		}
	}
	if (kept == NFS_TRAIL_STRETCHES)
		memmove(all, all + 1, --kept * sizeof(*all));
	all[kept] = (struct nfs_stretch){ from, to };
	trail->count = kept + 1;
}

bool nfs_trail_covers(const struct nfs_trail *trail, uint64_t from, uint64_t to)
{
	for (unsigned int i = 0; from < to && i < trail->count; i++)
		if (trail->stretches[i].from <= from &&
		    to <= trail->stretches[i].to)
			return true;
	return false;
}
