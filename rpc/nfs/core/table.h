/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A hash table that its user's own mutex guards, lookups included. So a node
 * that has been removed may be freed at once.
 */
#ifndef RPC_NFS_TABLE_H
#define RPC_NFS_TABLE_H

#include <stddef.h>
#include <urcu/rculfhash.h>

/* The most that the buckets take for each node, while a table grows. */
#define NFS_TABLE_BYTES_PER_NODE 8

struct nfs_table {
	struct cds_lfht *nodes;
	struct cds_lfht_iter cursor; /* of nfs_table_any() */
	size_t buckets;
	size_t count;
};

int nfs_table_init(struct nfs_table *table);
/* It must be empty, or zeroed. */
void nfs_table_destroy(struct nfs_table *table);

struct cds_lfht_node *nfs_table_find(struct nfs_table *table,
				     unsigned long hash,
				     cds_lfht_match_fct match, const void *key);
void nfs_table_add(struct nfs_table *table, unsigned long hash,
		   struct cds_lfht_node *node);
void nfs_table_remove(struct nfs_table *table, struct cds_lfht_node *node);

/* NULL if it is empty. Emptying a table this way takes linear time. */
struct cds_lfht_node *nfs_table_any(struct nfs_table *table);
/* The node after this one, or the first. Growth does not change the order. */
struct cds_lfht_node *nfs_table_next(struct nfs_table *table,
				     unsigned long hash,
				     const struct cds_lfht_node *node);
/* A visit may remove its own node, and make no other change. */
void nfs_table_for_each(struct nfs_table *table,
			void (*visit)(struct cds_lfht_node *node,
				      void *context),
			void *context);

/* Keyed with a secret of the process, since a server chooses the bytes. */
unsigned long nfs_table_hash(const void *bytes, size_t length,
			     unsigned long seed);

#endif
