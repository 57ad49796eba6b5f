// SPDX-License-Identifier: BSD-3-Clause
/*
 * liburcu's table, with none of its concurrency. It grows in the call that
 * fills it and never shrinks, so nothing waits for a grace period. The read
 * locks are there because liburcu's interface asks for them.
 */
#include "rpc/nfs/core/table.h"

#include <errno.h>
#include <unistd.h>
#include <urcu/urcu-bp.h>
#include <xxhash.h>

#define FIRST_BUCKETS 8
/* At most. A bucket takes 16 bytes, and a search compares hashes first. */
#define NODES_PER_BUCKET 4

static unsigned char secret[XXH3_SECRET_SIZE_MIN];
static int secret_error;

static void draw_secret(void)
{
	if (getentropy(secret, sizeof(secret)))
		secret_error = -errno;
}

static int need_secret(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, draw_secret);
	return secret_error;
}

unsigned long nfs_table_hash(const void *bytes, size_t length,
			     unsigned long seed)
{
	XXH64_hash_t hash;

	need_secret(); /* without one, there is no table either */
	hash = XXH3_64bits_withSecret(bytes, length, secret, sizeof(secret));
	return seed ? XXH3_64bits_withSeed(&hash, sizeof(hash), seed) : hash;
}

int nfs_table_init(struct nfs_table *table)
{
	int rc = need_secret();

	*table = (struct nfs_table){ .buckets = FIRST_BUCKETS };
	if (rc)
		return rc;
	table->nodes = cds_lfht_new_flavor(FIRST_BUCKETS, FIRST_BUCKETS, 0, 0,
					   &urcu_bp_flavor, NULL);
	return table->nodes ? 0 : -ENOMEM;
}

void nfs_table_destroy(struct nfs_table *table)
{
	if (table->nodes)
		cds_lfht_destroy(table->nodes, NULL);
	table->nodes = NULL;
}

struct cds_lfht_node *nfs_table_find(struct nfs_table *table,
				     unsigned long hash,
				     cds_lfht_match_fct match, const void *key)
{
	struct cds_lfht_iter iter;

	urcu_bp_read_lock();
	cds_lfht_lookup(table->nodes, hash, match, key, &iter);
	urcu_bp_read_unlock();
	return cds_lfht_iter_get_node(&iter);
}

void nfs_table_add(struct nfs_table *table, unsigned long hash,
		   struct cds_lfht_node *node)
{
	if (++table->count > NODES_PER_BUCKET * table->buckets) {
		table->buckets *= 2;
		cds_lfht_resize(table->nodes, table->buckets);
	}
	cds_lfht_node_init(node);
	urcu_bp_read_lock();
	cds_lfht_add(table->nodes, hash, node);
	urcu_bp_read_unlock();
}

/* Moves to the next node or, from none, to the first. */
static struct cds_lfht_node *advance(struct nfs_table *table,
				     struct cds_lfht_iter *iter)
{
	urcu_bp_read_lock();
	if (cds_lfht_iter_get_node(iter))
		cds_lfht_next(table->nodes, iter);
	else
		cds_lfht_first(table->nodes, iter);
	urcu_bp_read_unlock();
	return cds_lfht_iter_get_node(iter);
}

void nfs_table_remove(struct nfs_table *table, struct cds_lfht_node *node)
{
	if (node == table->cursor.node)
		advance(table, &table->cursor);
	else if (node == table->cursor.next)
		table->cursor.node = NULL;
	urcu_bp_read_lock();
	cds_lfht_del(table->nodes, node);
	urcu_bp_read_unlock();
	table->count--;
}

/* To start afresh each time would walk over the buckets already emptied. */
struct cds_lfht_node *nfs_table_any(struct nfs_table *table)
{
	if (!table->count)
		return NULL;
	return table->cursor.node ?: advance(table, &table->cursor);
}

static int is_node(struct cds_lfht_node *node, const void *key)
{
	return node == key;
}

struct cds_lfht_node *nfs_table_next(struct nfs_table *table,
				     unsigned long hash,
				     const struct cds_lfht_node *node)
{
	struct cds_lfht_iter iter = { 0 };

	urcu_bp_read_lock();
	if (node)
		cds_lfht_lookup(table->nodes, hash, is_node, node, &iter);
	urcu_bp_read_unlock();
	return advance(table, &iter);
}

void nfs_table_for_each(struct nfs_table *table,
			void (*visit)(struct cds_lfht_node *node,
				      void *context),
			void *context)
{
	struct cds_lfht_iter iter = { 0 };

	while (advance(table, &iter))
		visit(cds_lfht_iter_get_node(&iter), context);
}
