// SPDX-License-Identifier: BSD-3-Clause
/*
 * Writes allocate nothing once as many have been in progress before. The event
 * thread is halted, so every round is alike and is all this thread's work.
 */
#include "rpc/nfs/write/budget.h"
#include "tests/sim/allocations.h"
#include "tests/sim/nfs/filer.h"

#define WARM_ROUNDS 2
#define ROUNDS 20

/* Not const: the transport copies what is read-only, to bind a window. */
static char data[2 * MIB] = "the first bytes";

static void ignore(void *context)
{
	(void)context;
}

static void put(size_t count, uint64_t offset, enum rdmanfs_write_kind kind)
{
	const struct rdmanfs_call call = { .size = sizeof(call),
					   .release = ignore };
	struct rdmanfs_result result = { .size = sizeof(result) };

	assert_int_equal(rdmanfs_write(filer.file, data, count, offset, kind,
				       &result, &call),
			 count);
}

static void repeat(void (*scene)(void), unsigned int rounds)
{
	allocations = 0;
	while (rounds--) {
		scene();
		assert_int_equal(rdmanfs_sync(filer.file, NULL, NULL), 0);
	}
}

static void assert_no_allocation(const char *options, void (*scene)(void))
{
	filer_begin(options);
	world_halt_event_thread();
	repeat(scene, WARM_ROUNDS);
	assert_int_not_equal(allocations, 0); /* the counter works */
	repeat(scene, ROUNDS);
	assert_int_equal(allocations, 0);
	world_resume_event_thread();
	filer_end();
}

static void write_stable(void)
{
	put(100, 0, RDMANFS_WRITE_STABLE);
	put(FILER_BYTES, 0, RDMANFS_WRITE_STABLE);
}

TEST(stable_writes_of_one_rpc_and_of_many)
{
	assert_no_allocation("wsize=4096", write_stable);
}

static void write_unstable(void)
{
	put(30000, 0, RDMANFS_WRITE_UNSTABLE);
	put(100, 5000, RDMANFS_WRITE_UNSTABLE);
}

TEST(unstable_writes_that_split_each_other)
{
	assert_no_allocation("", write_unstable);
}

static void append(void)
{
	for (uint64_t offset = 0; offset + 100 <= FILER_BYTES; offset += 100)
		put(100, offset, RDMANFS_WRITE_BUFFERED);
}

TEST(small_writes_that_are_gathered)
{
	assert_no_allocation("wsize=16384", append);
}

static void write_and_crash(void)
{
	put(20000, 0, RDMANFS_WRITE_BUFFERED);
	assert_int_equal(rdmanfs_truncate(filer.file, 10000, NULL, NULL), 0);
	filer_crash();
}

TEST(truncations_and_rewrites)
{
	assert_no_allocation("wsize=4096", write_and_crash);
	assert_true(filer.calls[NFSPROC3_WRITE] >= ROUNDS * (5 + 3));
}

static void write_and_read(void)
{
	static char back[20000];

	put(sizeof(back), 0, RDMANFS_WRITE_BUFFERED);
	assert_int_equal(
		rdmanfs_read(filer.file, back, sizeof(back), 0, NULL, NULL),
		sizeof(back));
	assert_memory_equal(back, data, sizeof(back));
}

TEST(reads_of_many_rpcs_that_wait_for_a_write)
{
	assert_no_allocation("rsize=4096", write_and_read);
}

static bool takes_any_size(struct sim_call *call, enum nfsproc3 procedure)
{
	WRITE3args args = { 0 };

	if (procedure != NFSPROC3_WRITE)
		return false;
	xdr_WRITE3args(&call->args, &args);
	PUT(call, NFS3_OK, 0, 0, args.count, args.stable, 0, filer.verifier);
	xdr_free((xdrproc_t)xdr_WRITE3args, &args);
	return true;
}

static void write_large(void)
{
	filer.quirk = takes_any_size;
	for (size_t size = sizeof(data); size >= 1000; size /= 2)
		put(size - 1, 2 * size, RDMANFS_WRITE_BUFFERED);
}

TEST(copies_of_many_sizes)
{
	assert_no_allocation("", write_large);
}

/* Takes all that the budget allows, frees it, and says how many were new. */
static unsigned long fill_budget(size_t size)
{
	struct nfs_copy copies[64];
	size_t count = 0;

	allocations = 0;
	while (nfs_copy_alloc(filer.fs, size, &copies[count]))
		count++;
	while (count)
		nfs_copy_free(filer.fs, &copies[--count]);
	return allocations;
}

TEST(copies_that_are_kept_make_room_for_another_size)
{
	filer_begin("");
	assert_int_equal(fill_budget(2 * sizeof(data)), 15);
	assert_int_equal(fill_budget(2 * sizeof(data)), 0);
	assert_int_equal(fill_budget(sizeof(data)), 31);
	assert_int_equal(fill_budget(2 * sizeof(data)), 15);
	filer_end();
}

int main(int argc, char **argv)
{
	static const struct CMUnitTest tests[] = {
		WORLD_TEST(stable_writes_of_one_rpc_and_of_many),
		WORLD_TEST(unstable_writes_that_split_each_other),
		WORLD_TEST(small_writes_that_are_gathered),
		WORLD_TEST(truncations_and_rewrites),
		WORLD_TEST(reads_of_many_rpcs_that_wait_for_a_write),
		WORLD_TEST(copies_of_many_sizes),
		WORLD_TEST(copies_that_are_kept_make_room_for_another_size),
	};

	return RUN_TESTS(tests, argc, argv);
}
