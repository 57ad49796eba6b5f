// SPDX-License-Identifier: BSD-3-Clause
#include "rpc/nfs/lock/range.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>

/* The common code has checked that it does not wrap. */
struct lock_range lock_range_of(const struct nfs_op *op)
{
	const struct rdmanfs_lock *lock = &op->lock;

	return (struct lock_range){
		.first = lock->offset,
		.last = lock->length ? lock->offset + lock->length - 1 :
				       UINT64_MAX,
		.type = lock->type,
		.file = op->file,
	};
}

struct rdmanfs_lock lock_described(uint64_t offset, uint64_t length,
				   bool exclusive)
{
	return (struct rdmanfs_lock){
		.offset = offset,
		.length = length < UINT64_MAX - offset ? length : 0,
		.type = exclusive ? F_WRLCK : F_RDLCK,
	};
}

int lock_range_reserve_fill(struct lock_range_reserve *reserve)
{
	for (int i = 0; i < 2; i++) {
		if (!reserve->nodes[i])
			reserve->nodes[i] = malloc(sizeof(struct lock_range));
		if (!reserve->nodes[i])
			return -ENOMEM;
	}
	return 0;
}

void lock_range_reserve_free(struct lock_range_reserve *reserve)
{
	free(reserve->nodes[0]);
	free(reserve->nodes[1]);
	*reserve = (struct lock_range_reserve){ 0 };
}

static struct lock_range *insert_copy(const struct lock_range *model,
				      struct cds_list_head *before,
				      struct lock_range **spare)
{
	struct lock_range *range = *spare;

	*spare = NULL;
	*range = *model;
	cds_list_add_tail(&range->link, before);
	return range;
}

static void delete_range(struct lock_range *range)
{
	cds_list_del(&range->link);
	free(range);
}

/* Clears the request's bytes, and returns the link that follows them. */
static struct cds_list_head *punch(struct cds_list_head *ranges,
				   const struct lock_range *hole,
				   struct lock_range **spare)
{
	struct lock_range *range, *next;

	cds_list_for_each_entry_safe(range, next, ranges, link) {
		if (range->last < hole->first)
			continue;
		if (range->first > hole->last)
			return &range->link;
		if (range->last > hole->last) {
			if (range->first < hole->first)
				insert_copy(range, &range->link, spare)->last =
					hole->first - 1;
			range->first = hole->last + 1;
			return &range->link;
		}
		if (range->first < hole->first)
			range->last = hole->first - 1;
		else
			delete_range(range);
	}
	return ranges;
}

/* Lets the range at "link" take in the one before it, if they are alike. */
static void merge(const struct cds_list_head *ranges,
		  struct cds_list_head *link)
{
	struct lock_range *left, *right;

	if (link == ranges || link->prev == ranges)
		return;
	left = cds_list_entry(link->prev, struct lock_range, link);
	right = cds_list_entry(link, struct lock_range, link);
	if (left->last + 1 == right->first && left->type == right->type &&
	    left->file == right->file) {
		right->first = left->first;
		delete_range(left);
	}
}

void lock_ranges_apply(struct cds_list_head *ranges,
		       const struct lock_range *request,
		       struct lock_range_reserve *reserve)
{
	struct cds_list_head *next = punch(ranges, request, &reserve->nodes[0]);

	if (request->type == F_UNLCK)
		return;
	merge(ranges, &insert_copy(request, next, &reserve->nodes[1])->link);
	merge(ranges, next);
}

bool lock_ranges_drop(struct cds_list_head *ranges,
		      const struct rdmanfs_file *file)
{
	struct lock_range *range, *next;
	bool found = false;

	cds_list_for_each_entry_safe(range, next, ranges, link) {
		if (range->file == file) {
			delete_range(range);
			found = true;
		}
	}
	return found;
}

const struct lock_range *lock_ranges_of(struct cds_list_head *ranges,
					const struct rdmanfs_file *file)
{
	const struct lock_range *range;

	cds_list_for_each_entry(range, ranges, link)
		if (range->file == file)
			return range;
	return NULL;
}

const struct lock_range *lock_ranges_from(struct cds_list_head *ranges,
					  uint64_t offset)
{
	const struct lock_range *range;

	cds_list_for_each_entry(range, ranges, link)
		if (range->last >= offset)
			return range;
	return NULL;
}

const struct lock_range *lock_ranges_overlap(struct cds_list_head *ranges,
					     const struct lock_range *request)
{
	const struct lock_range *range =
		lock_ranges_from(ranges, request->first);

	return range && range->first <= request->last ? range : NULL;
}

const struct lock_range *lock_ranges_conflict(struct cds_list_head *ranges,
					      const struct lock_range *request)
{
	const struct lock_range *range;

	cds_list_for_each_entry(range, ranges, link)
		if (range->last >= request->first &&
		    range->first <= request->last &&
		    (range->type == F_WRLCK || request->type == F_WRLCK))
			return range;
	return NULL;
}

bool lock_ranges_cover(struct cds_list_head *ranges,
		       const struct lock_range *request)
{
	const struct lock_range *range;
	uint64_t next = request->first;

	cds_list_for_each_entry(range, ranges, link) {
		if (range->last < next)
			continue;
		if (range->first > next)
			return false;
		if (range->last >= request->last)
			return true;
		next = range->last + 1;
	}
	return false;
}

bool lock_ranges_within(struct cds_list_head *ranges,
			const struct lock_range *request)
{
	const struct lock_range *range;

	cds_list_for_each_entry(range, ranges, link)
		if (range->first < request->first ||
		    range->last > request->last)
			return false;
	return true;
}
