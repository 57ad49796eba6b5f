// SPDX-License-Identifier: BSD-3-Clause
#include "rpc/nfs/core/table.h"

#include <stdlib.h>

#include "tests/unit/unit.h"

struct item {
	struct cds_lfht_node node;
	unsigned int key;
};

static struct nfs_table table;

static struct item *item_of(struct cds_lfht_node *node)
{
	return caa_container_of(node, struct item, node);
}

static int has_key(struct cds_lfht_node *node, const void *key)
{
	return item_of(node)->key == *(const unsigned int *)key;
}

static struct cds_lfht_node *find(unsigned int key)
{
	return nfs_table_find(&table, nfs_table_hash(&key, sizeof(key), 0),
			      has_key, &key);
}

static void add(unsigned int key)
{
	struct item *item = malloc(sizeof(*item));

	assert_non_null(item);
	item->key = key;
	nfs_table_add(&table, nfs_table_hash(&key, sizeof(key), 0),
		      &item->node);
}

static void drop(struct cds_lfht_node *node)
{
	nfs_table_remove(&table, node);
	free(item_of(node));
}

static void begin(unsigned int count)
{
	assert_int_equal(nfs_table_init(&table), 0);
	for (unsigned int key = 0; key < count; key++)
		add(key);
}

static void end(size_t count)
{
	struct cds_lfht_node *node;

	assert_int_equal(table.count, count);
	for (; (node = nfs_table_any(&table)); count--)
		drop(node);
	assert_int_equal(count, 0);
	nfs_table_destroy(&table);
}

static void drop_if_odd(struct cds_lfht_node *node, void *visits)
{
	++*(unsigned int *)visits;
	if (item_of(node)->key % 2)
		drop(node);
}

TEST(a_visit_may_free_its_node)
{
	unsigned int visits = 0;

	begin(1000);
	nfs_table_for_each(&table, drop_if_odd, &visits);
	assert_int_equal(visits, 1000);
	for (unsigned int key = 0; key < 1000; key++)
		assert_int_equal(!find(key), key % 2);
	end(500);
}

TEST(any_node_is_one_that_is_there_whatever_came_and_went)
{
	unsigned short random[3] = { 1 };
	size_t count = 0;

	begin(0);
	for (int step = 0; step < 20000; step++) {
		unsigned int key = nrand48(random) % 20;
		struct cds_lfht_node *node = nfs_table_any(&table);

		assert_int_equal(!node, !count);
		if (node)
			assert_ptr_equal(find(item_of(node)->key), node);
		if (step % 3)
			node = find(key);
		if (node)
			drop(node);
		else
			add(key);
		count = node ? count - 1 : count + 1;
	}
	end(count);
}

/* Work that was quadratic would not end in any reasonable time. */
TEST(very_many_nodes_are_no_burden)
{
	begin(500000);
	end(500000);
}

TEST(the_seed_is_part_of_the_key)
{
	assert_int_equal(nfs_table_hash("a", 1, 7), nfs_table_hash("a", 1, 7));
	assert_int_not_equal(nfs_table_hash("a", 1, 7),
			     nfs_table_hash("a", 1, 8));
}

int main(void)
{
	static const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_visit_may_free_its_node),
		cmocka_unit_test(
			any_node_is_one_that_is_there_whatever_came_and_went),
		cmocka_unit_test(very_many_nodes_are_no_burden),
		cmocka_unit_test(the_seed_is_part_of_the_key),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
