/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * With a ledger, copies are made in its blocks, and an extent says what each
 * stands for: one for a write until it is answered, and one for each range that
 * is left of it. So the extents are always just what would be lost, and writing
 * them in their order undoes no later write.
 */
#ifndef RPC_NFS_WRITE_JOURNAL_H
#define RPC_NFS_WRITE_JOURNAL_H

#include "rpc/nfs/ledger/records.h"

/* Another extent of the same write; NULL if there is no room. */
static inline struct ledger_extent *
nfs_journal_add_part(struct ledger *ledger, const struct ledger_extent *of,
		     uint64_t start, uint64_t end)
{
	struct ledger_extent *part = ledger_add(ledger, sizeof(*part));

	if (!part)
		return NULL;
	part->file = of->file;
	part->data = of->data;
	part->order = of->order;
	part->origin = of->origin;
	part->start = start;
	part->end = end;
	ledger_publish(part, LEDGER_EXTENT);
	return part;
}

#endif
