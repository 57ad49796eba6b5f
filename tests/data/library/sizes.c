// SPDX-License-Identifier: BSD-3-Clause
/* Transfers of every size, through each way that data can travel. */
#include "tests/data/library/fixture.h"

#define LARGEST 8300
#define DEPTH 16
#define GUARD 67
#define GUARD_BYTE 0x5a
#define SLOT_BYTES (LARGEST + 2 * GUARD)

/* One transfer in flight. Half use the library's memory, half the heap. */
struct slot {
	char *memory;
	struct rdmanfs_result result;
	size_t size;
	size_t offset;
	int status;
	int done;
	bool used;
};

static struct slot slots[DEPTH];

static bool over_rdma(void)
{
	return connection().proto == RPCRDMA_PROTO_RDMA;
}

/* LIBRARY_STRIDE thins the sizes out, for the lab's sake. */
static size_t stride(void)
{
	return strtoul(getenv("LIBRARY_STRIDE") ?: "1", NULL, 10);
}

static void make_slots(void)
{
	for (int i = 0; i < DEPTH; i++) {
		void *memory = NULL;

		if (i % 2)
			memory = malloc(SLOT_BYTES);
		else
			rpcrdma_buffer_alloc(rdmanfs_client(fs), SLOT_BYTES,
					     &memory);
		assert_non_null(memory);
		slots[i] = (struct slot){ .memory = memory };
	}
}

static void finished(void *context, int status)
{
	struct slot *slot = context;

	slot->status = status;
	rpcrdma_wake(rdmanfs_client(fs), &slot->done);
}

static void assert_guards(const char *memory, size_t size)
{
	for (size_t i = 0; i < GUARD; i++)
		if (memory[i] != GUARD_BYTE ||
		    memory[GUARD + size + i] != GUARD_BYTE)
			fail_msg("a guard byte of %zu bytes was changed", size);
}

/* Either way, the buffer ends up holding what the file has. */
static void check_slot(struct slot *slot, const char *file, size_t file_size)
{
	size_t count = MIN(slot->size, file_size - slot->offset);

	if (!slot->used)
		return;
	assert_ok(rpcrdma_wait(rdmanfs_client(fs), &slot->done, -1));
	assert_int_equal(slot->status, count);
	if (memcmp(slot->memory + GUARD, file + slot->offset, count) != 0)
		fail_msg("%zu bytes at %zu differ", slot->size, slot->offset);
	assert_guards(slot->memory, slot->size);
	if (count < slot->size)
		assert_true(slot->result.eof);
}

static struct rdmanfs_call use_slot(struct slot *slot, size_t size,
				    size_t offset)
{
	*slot = (struct slot){
		.memory = slot->memory,
		.result.size = sizeof(slot->result),
		.size = size,
		.offset = offset,
		.used = true,
	};
	memset(slot->memory, GUARD_BYTE, size + 2 * GUARD);
	return (struct rdmanfs_call){ .size = sizeof(struct rdmanfs_call),
				      .done = finished,
				      .context = slot };
}

static void end_slots(const char *file, size_t file_size)
{
	for (int i = 0; i < DEPTH; i++) {
		check_slot(&slots[i], file, file_size);
		if (i % 2)
			free(slots[i].memory);
	}
	assert_int_equal(connection().reconnects, 0);
}

CASE(every_size_is_written_exactly)
{
	size_t room = (size_t)LARGEST * (LARGEST / stride() + 1) / 2 + MIB;
	struct rdmanfs_file *file = create_file("data");
	char *expected = pattern(1, room);
	size_t end = 0, count = 0;

	make_slots();
	for (size_t size = 0; size <= LARGEST; size += stride()) {
		struct slot *slot = &slots[count++ % DEPTH];
		size_t offset = (end + 1) | 1;
		struct rdmanfs_call call;

		/* A stray byte of padding would show in the gap. */
		memset(expected + end, 0, offset - end);
		end = offset + size;
		check_slot(slot, expected, room);
		call = use_slot(slot, size, offset);
		memcpy(slot->memory + GUARD, expected + offset, size);
		assert_ok(rdmanfs_write(file, slot->memory + GUARD, size,
					offset, RDMANFS_WRITE_STABLE, NULL,
					&call));
	}
	end_slots(expected, room);
	assert_ok(rdmanfs_close(file, NULL));
	assert_file("data", expected, end);
	if (over_rdma()) {
		assert_true(connection().inline_calls > 0);
		assert_true(connection().read_chunks > 0);
	}
	free(expected);
}

CASE(every_size_is_read_exactly)
{
	const size_t file_size = 3 * LARGEST + 1;
	char *data = pattern(2, file_size);
	struct rdmanfs_file *file;
	size_t count = 0;

	put_file("data", data, file_size);
	file = open_file("data", O_RDONLY);
	make_slots();
	for (size_t size = 0; size <= LARGEST; size += stride()) {
		/* Within the file, and across its end */
		const size_t offsets[] = { size | 1,
					   (file_size - size * 2 / 3 - 1) | 1 };

		for (int i = 0; i < 2; i++) {
			struct slot *slot = &slots[(count++ + size) % DEPTH];
			struct rdmanfs_call call;

			check_slot(slot, data, file_size);
			call = use_slot(slot, size, offsets[i]);
			assert_ok(rdmanfs_read(file, slot->memory + GUARD, size,
					       offsets[i], &slot->result,
					       &call));
		}
	}
	end_slots(data, file_size);
	assert_ok(rdmanfs_close(file, NULL));
	if (over_rdma())
		assert_true(connection().write_chunks > 0);
	free(data);
}

static void transfer_large(char *memory, size_t size)
{
	struct rdmanfs_file *file = create_file("data");
	char *expected = pattern(size, size + 3), *buffer = memory + GUARD;
	RESULT(result);

	memset(expected, 0, 3);
	memset(memory, GUARD_BYTE, size + 2 * GUARD);
	memcpy(buffer, expected + 3, size);
	assert_ok(rdmanfs_truncate(file, 0, NULL, NULL));
	assert_int_equal(rdmanfs_write(file, buffer, size, 3,
				       RDMANFS_WRITE_STABLE, NULL, NULL),
			 size);

	assert_int_equal(rdmanfs_read(file, buffer, size, 1, &result, NULL),
			 size);
	assert_false(result.eof);
	assert_ok(memcmp(buffer, expected + 1, size));
	assert_int_equal(rdmanfs_read(file, buffer, size, 1001, &result, NULL),
			 size - 998);
	assert_true(result.eof);
	assert_ok(memcmp(buffer, expected + 1001, size - 998));
	assert_ok(rdmanfs_read(file, buffer, size, size + 5, NULL, NULL));
	assert_guards(memory, size);

	assert_ok(rdmanfs_close(file, NULL));
	assert_file("data", expected, size + 3);
	free(expected);
}

CASE(large_transfers_are_exact)
{
	size_t rsize = fs_info().rsize, room = 3 * rsize + 5 + 2 * GUARD;
	const size_t sizes[] = { rsize - 1, rsize, rsize + 1, 3 * rsize + 5 };
	char *heap = malloc(room);
	void *ours;

	assert_non_null(heap);
	assert_ok(rpcrdma_buffer_alloc(rdmanfs_client(fs), room, &ours));
	for (int i = 0; i < 4; i++)
		transfer_large(ours, sizes[i]);
	/* Only the odd byte past rsize is small enough to go inline. */
	if (over_rdma())
		assert_in_range(connection().copied_bytes, 0, 100);
	transfer_large(heap, sizes[3]);
	assert_int_equal(connection().reconnects, 0);
	free(heap);
}

static uint64_t chunks_of(const struct rpcrdma_connection_info *info)
{
	return info->read_chunks + info->write_chunks + info->reply_chunks +
	       info->long_calls;
}

CASE(only_what_needs_a_chunk_offers_one)
{
	struct rpcrdma_connection_info before = connection(), after;
	struct rdmanfs_file *file = create_file("data");
	char *data = pattern(3, 65537), text[RDMANFS_MAX_PATH + 1];
	RESULT(link);

	assert_ok(rdmanfs_mkdir(fs, root, "folder", 0755, NULL, NULL));
	assert_ok(
		rdmanfs_rename(fs, root, "folder", root, "moved", NULL, NULL));
	assert_ok(rdmanfs_getattr(fs, root, NULL, NULL));
	assert_int_equal(rdmanfs_write(file, data, 101, 0, RDMANFS_WRITE_STABLE,
				       NULL, NULL),
			 101);
	assert_int_equal(rdmanfs_read(file, text, 101, 0, NULL, NULL), 101);
	after = connection();
	assert_true(after.inline_calls - before.inline_calls >= 6);
	assert_int_equal(chunks_of(&after), chunks_of(&before));

	assert_int_equal(rdmanfs_write(file, data, 65537, 0,
				       RDMANFS_WRITE_STABLE, NULL, NULL),
			 65537);
	assert_int_equal(rdmanfs_read(file, data, 65537, 0, NULL, NULL), 65537);
	after = connection();
	assert_int_equal(after.read_chunks - before.read_chunks, 1);
	assert_int_equal(after.write_chunks - before.write_chunks, 1);
	assert_int_equal(after.reply_chunks - before.reply_chunks, 0);

	memset(data, 'x', 4001);
	data[4001] = '\0';
	assert_ok(rdmanfs_symlink(fs, root, "link", data, &link, NULL));
	assert_int_equal(
		rdmanfs_readlink(fs, &link.fh, text, sizeof(text), NULL), 4001);
	assert_string_equal(text, data);
	assert_ok(rdmanfs_close(file, NULL));
	free(data);
}

CASE(a_listing_comes_by_reply_chunk)
{
	uint64_t before = connection().reply_chunks;
	struct rdmanfs_cursor cursor = { 0 };
	struct rdmanfs_listing *listing;

	put_file("name", "", 0);
	assert_ok(rdmanfs_readdir(fs, root, &cursor, RDMANFS_READDIR_PLUS,
				  &listing, NULL, NULL));
	assert_string_equal(rdmanfs_listing_entry(listing, 0)->name, "name");
	rdmanfs_listing_destroy(listing);
	assert_int_equal(connection().reply_chunks - before, 1);
}
