/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Who owns which bytes of a file: ranges that never overlap, in which newer
 * bytes replace older. A change costs O(log n) for each range that it touches.
 */
#ifndef RPC_NFS_RANGEMAP_H
#define RPC_NFS_RANGEMAP_H

#include <stdbool.h>
#include <stdint.h>
#include <urcu/list.h>

#include "rpc/nfs/write/extent.h"
#include "rpc/nfs/core/freelist.h"

struct range_owner {
	unsigned int holds; /* one for each range, and the user's own */
	struct cds_list_head link; /* in "idle", once there is none */
};

struct range {
	struct extent bytes;
	struct range_owner *owner;
	/* The user's; both halves of a split range keep them. */
	uint64_t commits;
	uint64_t verifier;
	/* See journal.h; or NULL. A range that is put gives its write's. */
	struct ledger_extent *extent;
	/* In "order", unless the user moves it. Halves stay side by side. */
	struct cds_list_head link;
};

struct range_map {
	struct extent *tree;
	struct cds_list_head order; /* oldest first */
	struct cds_list_head *idle;
	struct freelist *ranges; /* where they come from */
	struct ledger *ledger; /* the user sets it, if ranges have extents */
};

void range_map_init(struct range_map *map, struct cds_list_head *idle,
		    struct freelist *ranges);

/* Any range that has one of these bytes, or NULL. */
struct range *range_map_find(const struct range_map *map, uint64_t start,
			     uint64_t end);

/*
 * Both return -ENOMEM if they had to forget more than was asked. Even then
 * nothing older is left between start and end.
 */
int range_map_erase(struct range_map *map, uint64_t start, uint64_t end);
int range_map_put(struct range_map *map, const struct range *range);

void range_map_remove(struct range_map *map, struct range *range);
void range_owner_put(struct range_map *map, struct range_owner *owner);

#endif
