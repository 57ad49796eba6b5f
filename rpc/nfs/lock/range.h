/* SPDX-License-Identifier: BSD-3-Clause */
/* The bytes that one owner has locked, as a sorted list without overlaps. */
#ifndef RPC_NFS_LOCK_RANGE_H
#define RPC_NFS_LOCK_RANGE_H

#include "rpc/nfs/core/ops.h"

struct lock_range {
	struct cds_list_head link;
	uint64_t first;
	uint64_t last; /* UINT64_MAX: to the end, however far */
	int type; /* F_RDLCK or F_WRLCK; F_UNLCK only in a request */
	const struct rdmanfs_file *file; /* through which it was locked */
};

/* What a LOCK or a TEST_LOCK asks for. */
struct lock_range lock_range_of(const struct nfs_op *op);

/* Set aside before a request is sent, so that its grant can be recorded. */
struct lock_range_reserve {
	struct lock_range *nodes[2];
};

int lock_range_reserve_fill(struct lock_range_reserve *reserve);
void lock_range_reserve_free(struct lock_range_reserve *reserve);

/* Replaces whatever lies within the request, as fcntl() does. */
void lock_ranges_apply(struct cds_list_head *ranges,
		       const struct lock_range *request,
		       struct lock_range_reserve *reserve);

/* Removes the ranges of one file, and says whether there were any. */
bool lock_ranges_drop(struct cds_list_head *ranges,
		      const struct rdmanfs_file *file);

/* The first range of a file, or the first that reaches "offset"; or NULL. */
const struct lock_range *lock_ranges_of(struct cds_list_head *ranges,
					const struct rdmanfs_file *file);
const struct lock_range *lock_ranges_from(struct cds_list_head *ranges,
					  uint64_t offset);

/* The first range that shares a byte with the request; or NULL. */
const struct lock_range *lock_ranges_overlap(struct cds_list_head *ranges,
					     const struct lock_range *request);
/* The same, for one that would keep another owner from having the request. */
const struct lock_range *lock_ranges_conflict(struct cds_list_head *ranges,
					      const struct lock_range *request);

/* Whether every byte of the request is locked. */
bool lock_ranges_cover(struct cds_list_head *ranges,
		       const struct lock_range *request);
/* Whether no locked byte lies outside the request. */
bool lock_ranges_within(struct cds_list_head *ranges,
			const struct lock_range *request);

/* A lock that a server tells of. A length of 0, or too much, is to the end. */
struct rdmanfs_lock lock_described(uint64_t offset, uint64_t length,
				   bool exclusive);

/* As NFSv4 counts it. */
static inline uint64_t lock_range_length(const struct lock_range *range)
{
	return range->last == UINT64_MAX ? UINT64_MAX :
					   range->last - range->first + 1;
}

#endif
