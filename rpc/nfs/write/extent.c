// SPDX-License-Identifier: BSD-3-Clause
/*
 * A treap: in order by offset, and a heap by priority. Priorities are random,
 * so its expected depth is O(log n) whatever the order of the writes.
 */
#include "rpc/nfs/write/extent.h"

#include <stddef.h>

/* Scrambles an address, which no peer chooses. The factor is 2^64 / phi. */
static unsigned long priority_of(const struct extent *extent)
{
	const uint64_t factor = 0x9e3779b97f4a7c15;
	uint64_t bits = (uintptr_t)extent * factor;

	return (bits ^ bits >> 32) * factor;
}

struct extent *extent_find(struct extent *tree, uint64_t start, uint64_t end)
{
	if (start >= end)
		return NULL;
	while (tree && (end <= tree->start || tree->end <= start))
		tree = end <= tree->start ? tree->left : tree->right;
	return tree;
}

static struct extent **child_towards(struct extent *parent,
				     const struct extent *extent)
{
	return extent->start < parent->start ? &parent->left : &parent->right;
}

/* It takes the place of a subtree, which is split to make its children. */
void extent_insert(struct extent **tree, struct extent *extent)
{
	struct extent **left = &extent->left, **right = &extent->right;

	extent->priority = priority_of(extent);
	while (*tree && (*tree)->priority > extent->priority)
		tree = child_towards(*tree, extent);
	for (struct extent *node = *tree; node;) {
		if (node->start < extent->start) {
			*left = node;
			left = &node->right;
			node = node->right;
		} else {
			*right = node;
			right = &node->left;
			node = node->left;
		}
	}
	*left = NULL;
	*right = NULL;
	*tree = extent;
}

/* Its children are merged in its place. */
void extent_remove(struct extent **tree, struct extent *extent)
{
	struct extent *left = extent->left, *right = extent->right;

	while (*tree != extent)
		tree = child_towards(*tree, extent);
	while (left && right) {
		if (left->priority > right->priority) {
			*tree = left;
			tree = &left->right;
			left = left->right;
		} else {
			*tree = right;
			tree = &right->left;
			right = right->left;
		}
	}
	*tree = left ?: right;
}
