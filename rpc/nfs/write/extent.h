/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A search tree of extents that never overlap. Unlike tsearch(3) it allocates
 * nothing, since each extent is its own node. An empty tree is NULL.
 */
#ifndef RPC_NFS_WRITE_EXTENT_H
#define RPC_NFS_WRITE_EXTENT_H

#include <stdint.h>

struct extent {
	/* Not empty. While in a tree it may shrink, but not grow. */
	uint64_t start;
	uint64_t end; /* exclusive */
	/* The tree's */
	struct extent *left;
	struct extent *right;
	unsigned long priority;
};

/* Any extent that has one of these bytes, or NULL. */
struct extent *extent_find(struct extent *tree, uint64_t start, uint64_t end);
void extent_insert(struct extent **tree, struct extent *extent);
void extent_remove(struct extent **tree, struct extent *extent);

#endif
