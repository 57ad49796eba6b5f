// SPDX-License-Identifier: BSD-3-Clause
/* NFSv3 replies that lie, or that leave out all that they may. */
#include <sys/stat.h>

#include "tests/sim/nfs/filer.h"
#include "tests/sim/server/export.h"
#include "tests/unit/unit.h"

#define CHUNKED 32768U /* too large to go inline */
#define GUARD_BYTE 0x5a

/* What the quirks below answer */
static struct {
	uint32_t count;
	uint32_t length;
	uint32_t stable;
	const char *name;
	uint32_t name_length;
	uint32_t cycle;
	uint32_t chunk;
	uint32_t status;
	uint32_t word;
} script;

static const char zeroes[2 * CHUNKED];

static bool reads_as_scripted(struct sim_call *call, enum nfsproc3 procedure)
{
	if (procedure != NFSPROC3_READ)
		return false;
	PUT(call, NFS3_OK, 0, script.count, FALSE);
	sim_call_place(call, zeroes, script.length);
	return true;
}

/* Returns the read's status, having checked the bytes after its buffer. */
static int read_with(uint32_t asked, uint32_t count, uint32_t length)
{
	static char buffer[2 * CHUNKED];
	int rc;

	memset(buffer, GUARD_BYTE, sizeof(buffer));
	script.count = count;
	script.length = length;
	filer.quirk = reads_as_scripted;
	rc = rdmanfs_read(filer.file, buffer, asked, 0, NULL, NULL);
	for (size_t i = asked; i < sizeof(buffer); i++)
		assert_int_equal(buffer[i], GUARD_BYTE);
	return rc;
}

TEST(a_read_whose_count_is_not_its_length_fails)
{
	filer_begin("");
	assert_int_equal(read_with(100, 100, 100), 100);
	assert_int_equal(read_with(100, 100, 96), -EBADMSG);
	assert_int_equal(read_with(100, 96, 100), -EBADMSG);
	assert_int_equal(read_with(100, 104, 104), -EBADMSG);
	assert_int_equal(read_with(CHUNKED, CHUNKED, CHUNKED), CHUNKED);
	assert_int_equal(read_with(CHUNKED, CHUNKED, 4), -EBADMSG);
	assert_int_equal(read_with(CHUNKED, UINT32_MAX, CHUNKED), -EBADMSG);
	filer_end();
}

static void resize_chunk(const struct sim_call *call, struct sim_reply *reply,
			 void *context)
{
	(void)call;
	(void)context;
	if (reply->header.write.count)
		reply->header.write.segments[0].length = script.chunk;
}

TEST(a_read_whose_count_is_not_its_chunks_fails)
{
	world_begin(&sim_mlx5);
	world.server.tamper = resize_chunk;
	filer_attach("");
	for (script.chunk = 0; script.chunk < CHUNKED; script.chunk += 16380)
		assert_int_equal(read_with(CHUNKED, CHUNKED, CHUNKED),
				 -EBADMSG);
	script.chunk = 8;
	assert_int_equal(read_with(CHUNKED, 4, 4), -EBADMSG);
	filer_end();
}

static bool claims_unwritten_bytes(struct sim_call *call,
				   enum nfsproc3 procedure)
{
	PUT(call, NFS3_OK, FALSE);
	if (procedure == NFSPROC3_READ)
		PUT(call, script.chunk, TRUE);
	PUT(call, script.chunk);
	return true;
}

static void claim_chunk(const struct sim_call *call, struct sim_reply *reply,
			void *context)
{
	if (reply->header.write.count && filer.quirk)
		resize_chunk(call, reply, context);
}

static void hear_of_unwritten_bytes(void)
{
	static const char *const modes[] = { "memreg=window", "memreg=call",
					     "memreg=pool" };
	static char buffer[CHUNKED];

	world.server.tamper = claim_chunk;
	filer_attach(modes[world.config.memreg - RPCRDMA_MEMREG_WINDOW]);
	for (script.chunk = 4092; script.chunk <= CHUNKED; script.chunk *= 2) {
		uint32_t count = script.chunk;

		filer.quirk = NULL;
		memset(buffer, 's', count);
		assert_int_equal(rdmanfs_write(filer.file, buffer, count, 0,
					       RDMANFS_WRITE_STABLE, NULL,
					       NULL),
				 count);
		assert_int_equal(
			rdmanfs_read(filer.file, buffer, count, 0, NULL, NULL),
			count);

		filer.quirk = claims_unwritten_bytes;
		memset(buffer, 1, count);
		assert_int_equal(
			rdmanfs_read(filer.file, buffer, count, 0, NULL, NULL),
			count);
		assert_null(memchr(buffer, 's', count));
	}
	script.chunk = 100;
	assert_int_equal(rdmanfs_readlink(filer.fs, &filer.fh, buffer,
					  sizeof(buffer), NULL),
			 -EBADMSG);
	world.client = NULL;
	assert_int_equal(rdmanfs_detach(filer.fs), 0);
}

TEST(bytes_that_were_never_written_are_not_an_earlier_calls)
{
	in_every_memreg(hear_of_unwritten_bytes);
}

TEST(endless_empty_reads_end)
{
	filer_begin("");
	assert_int_equal(read_with(100, 0, 0), -EIO);
	assert_int_equal(filer.calls[NFSPROC3_READ], 1);
	filer_end();
}

static bool writes_as_scripted(struct sim_call *call, enum nfsproc3 procedure)
{
	if (procedure == NFSPROC3_WRITE)
		PUT(call, NFS3_OK, 0, 0, script.count, script.stable, 0, 0);
	return procedure == NFSPROC3_WRITE;
}

static int write_with(uint32_t count, uint32_t stable)
{
	script.count = count;
	script.stable = stable;
	filer.quirk = writes_as_scripted;
	return rdmanfs_write(filer.file, zeroes, 100, 0, RDMANFS_WRITE_STABLE,
			     NULL, NULL);
}

TEST(a_write_that_takes_nothing_or_too_much_or_is_not_stable_fails)
{
	filer_begin("");
	assert_int_equal(write_with(0, FILE_SYNC), -EIO);
	assert_int_equal(write_with(101, FILE_SYNC), -EBADMSG);
	assert_int_equal(write_with(100, UNSTABLE), -EIO);
	assert_int_equal(write_with(100, 3), -EBADMSG);
	assert_int_equal(filer.calls[NFSPROC3_WRITE], 4);
	assert_int_equal(write_with(25, FILE_SYNC), 100);
	filer_end();
}

#define WRITE_REPLY_WORDS (NFS3_WRITE_REPLY_BYTES / 4)

/* Each WRITE takes the ctime one second on. A reply has "length" words. */
static bool writes_with_attr(struct sim_call *call, enum nfsproc3 procedure)
{
	uint32_t words[WRITE_REPLY_WORDS] = { NFS3_OK, script.word };
	uint32_t *after = &words[script.word ? 8 : 2];

	if (procedure != NFSPROC3_WRITE)
		return false;
	words[6] = script.word ? script.cycle : 0;
	after[0] = TRUE;
	after[1] = NF3REG;
	after[20] = ++script.cycle;
	after[22] = script.count;
	after[23] = FILE_SYNC;
	put_words(call, words, script.length);
	return true;
}

static int write_for_attr(bool has_before, uint32_t words, uint32_t taken,
			  struct rdmanfs_change *change)
{
	struct rdmanfs_result result = { .size = sizeof(result) };
	int rc;

	script.word = has_before;
	script.length = words;
	script.count = taken;
	script.cycle = 1;
	filer.quirk = writes_with_attr;
	rc = rdmanfs_write(filer.file, zeroes, 100, 0, RDMANFS_WRITE_STABLE,
			   &result, NULL);
	*change = result.object;
	return rc;
}

TEST(a_write_gives_the_attributes_around_all_its_parts)
{
	struct rdmanfs_change change;

	filer_begin("");
	for (uint32_t parts = 1; parts <= 4; parts *= 2) {
		assert_int_equal(write_for_attr(true, WRITE_REPLY_WORDS,
						100 / parts, &change),
				 100);
		assert_true(change.atomic);
		assert_int_equal(change.change_before, 1000000000);
		assert_int_equal(change.attr.ctime.sec, 1 + parts);
	}
	/* As long as a reply with all attributes, but laid out otherwise. */
	assert_int_equal(write_for_attr(false, WRITE_REPLY_WORDS, 100, &change),
			 100);
	assert_false(change.atomic);
	assert_int_equal(change.attr.ctime.sec, 2);
	for (uint32_t words = 0; words < WRITE_REPLY_WORDS; words++) {
		assert_int_equal(write_for_attr(true, words, 100, &change),
				 -EBADMSG);
		assert_int_equal(change.attr.mode, 0);
	}
	filer_end();
}

TEST(endless_empty_writes_reach_the_close)
{
	filer_begin("wsize=4096");
	script.count = 0;
	script.stable = UNSTABLE;
	filer.quirk = writes_as_scripted;
	assert_int_equal(rdmanfs_write(filer.file, zeroes, 8192, 0,
				       RDMANFS_WRITE_BUFFERED, NULL, NULL),
			 8192);
	assert_int_equal(rdmanfs_close(filer.file, NULL), -EIO);
	assert_int_equal(filer.calls[NFSPROC3_WRITE], 2);
	filer_end();
}

static enum sim_verdict has_odd_limits(struct sim_call *call, void *context)
{
	uint32_t most = script.count;

	if (call->rpc.rm_call.cb_proc != NFSPROC3_FSINFO)
		return sim_export_serve(call, context);
	PUT(call, NFS3_OK, FALSE, most, most, 1, most, most, 1, most, ~0U, ~0U,
	    0, 0, 0);
	return SIM_REPLY;
}

TEST(transfer_sizes_are_capped_or_refused)
{
	world_begin(&sim_mlx5);
	world.server.handle = has_odd_limits;
	world_start();
	script.count = 1023;
	assert_int_equal(sim_export_attach("", &filer.fs), -EPROTO);
	assert_contains(rdmanfs_last_error(), "only 1023 bytes");

	script.count = UINT32_MAX;
	assert_int_equal(sim_export_attach("", &filer.fs), 0);
	assert_int_equal(filer_info().rsize, MIB);
	assert_int_equal(filer_info().wsize, MIB);
	assert_int_equal(filer_info().max_file_size, INT64_MAX);
	filer_end();
}

/* One entry a batch, with no attributes and no handle, and never the end. */
static bool lists_as_scripted(struct sim_call *call, enum nfsproc3 procedure)
{
	uint32_t batch = filer.calls[procedure];

	PUT(call, NFS3_OK, 0, 0, 0);
	if (script.name) {
		PUT(call, TRUE, 0, 42);
		put_bytes(call, script.name, script.name_length);
		PUT(call, 0, batch < 10 ? batch : 10 + batch % script.cycle);
		if (procedure == NFSPROC3_READDIRPLUS)
			PUT(call, FALSE, FALSE);
	}
	PUT(call, FALSE, FALSE);
	return true;
}

static int list_with(const char *name, uint32_t length,
		     struct rdmanfs_cursor *cursor)
{
	const struct rdmanfs_entry *entry;
	struct rdmanfs_listing *listing;
	int rc;

	script.name = name;
	script.name_length = length;
	rc = rdmanfs_readdir(filer.fs, rdmanfs_root(filer.fs), cursor,
			     RDMANFS_READDIR_PLUS, &listing, NULL, NULL);
	if (rc)
		return rc;
	entry = rdmanfs_listing_entry(listing, 0);
	if (entry) {
		assert_string_equal(entry->name, name);
		assert_null(entry->attr);
		assert_null(entry->fh);
	}
	rdmanfs_listing_destroy(listing);
	return entry != NULL;
}

TEST(names_that_no_file_can_have_never_reach_the_caller)
{
	struct rdmanfs_cursor cursor = { 0 };
	char long_name[RDMANFS_MAX_NAME + 1];

	memset(long_name, 'n', sizeof(long_name));
	filer_begin("");
	filer.quirk = lists_as_scripted;
	assert_int_equal(list_with("plain", 5, &cursor), 1);
	assert_int_equal(list_with(".", 1, &cursor), 0);
	assert_int_equal(list_with("..", 2, &cursor), 0);
	assert_int_equal(list_with("...", 3, &cursor), 1);
	assert_int_equal(list_with("../up", 5, &cursor), -EBADMSG);
	assert_int_equal(list_with("a\0b", 3, &cursor), -EBADMSG);
	assert_int_equal(list_with("", 0, &cursor), -EBADMSG);
	assert_int_equal(list_with(long_name, sizeof(long_name), &cursor),
			 -EBADMSG);
	filer_end();
}

TEST(cookies_that_loop_are_noticed)
{
	struct rdmanfs_cursor start = { 0 };

	filer_begin("");
	filer.quirk = lists_as_scripted;
	for (script.cycle = 1; script.cycle < 100; script.cycle += 14) {
		struct rdmanfs_cursor cursor = { 0 };
		int rc;

		filer.calls[NFSPROC3_READDIRPLUS] = 0;
		while ((rc = list_with("name", 4, &cursor)) == 1)
			continue;
		assert_int_equal(rc, -ELOOP);
		assert_in_range(filer.calls[NFSPROC3_READDIRPLUS],
				10 + script.cycle, 3 * (10 + script.cycle));
	}
	assert_int_equal(list_with(NULL, 0, &start), -ELOOP);
	filer_end();
}

/* It has no READDIRPLUS and no exclusive CREATE, and sends nothing optional. */
static bool is_minimal(struct sim_call *call, enum nfsproc3 procedure)
{
	CREATE3args args = { 0 };

	switch (procedure) {
	case NFSPROC3_READDIR:
		return lists_as_scripted(call, procedure);
	case NFSPROC3_READDIRPLUS:
		PUT(call, NFS3ERR_NOTSUPP, 0);
		return true;
	case NFSPROC3_CREATE:
		xdr_CREATE3args(&call->args, &args);
		if (args.how.mode == GUARDED)
			PUT(call, NFS3_OK, FALSE, FALSE, FALSE, FALSE);
		else
			PUT(call, NFS3ERR_NOTSUPP, FALSE, FALSE);
		xdr_free((xdrproc_t)xdr_CREATE3args, &args);
		return true;
	case NFSPROC3_LOOKUP:
		PUT(call, NFS3_OK);
		put_bytes(call, zeroes, script.length);
		PUT(call, FALSE, FALSE);
		return true;
	default:
		return false;
	}
}

TEST(what_a_minimal_server_leaves_out_is_fetched)
{
	struct rdmanfs_result made = { .size = sizeof(made) };
	struct rdmanfs_cursor cursor = { 0 };
	struct rdmanfs_file *file;

	filer_begin("");
	filer.quirk = is_minimal;
	script.length = NFS3_FHSIZE;
	assert_int_equal(rdmanfs_create(filer.fs, rdmanfs_root(filer.fs), "new",
					O_RDWR | O_EXCL, 0600, &file, &made,
					NULL),
			 0);
	assert_int_equal(made.fh.len, NFS3_FHSIZE);
	assert_true(S_ISREG(made.object.attr.mode));
	assert_int_equal(list_with("name", 4, &cursor), 1);
	filer_end();
}

TEST(a_handle_that_is_empty_or_too_long_fails)
{
	filer_begin("");
	filer.quirk = is_minimal;
	for (script.length = 0; script.length < 200;
	     script.length += NFS3_FHSIZE + 1)
		assert_int_equal(rdmanfs_resolve(filer.fs, "name", NULL),
				 -EBADMSG);
	filer_end();
}

static bool links_as_scripted(struct sim_call *call, enum nfsproc3 procedure)
{
	(void)procedure;
	PUT(call, NFS3_OK, FALSE);
	sim_call_place(call, "a\0b", 3);
	return true;
}

TEST(a_link_with_a_nul_fails)
{
	char text[100];

	filer_begin("");
	filer.quirk = links_as_scripted;
	assert_int_equal(
		rdmanfs_readlink(filer.fs, &filer.fh, text, sizeof(text), NULL),
		-EBADMSG);
	filer_end();
}

static char long_link[RDMANFS_MAX_PATH];

static bool links_at_length(struct sim_call *call, enum nfsproc3 procedure)
{
	(void)procedure;
	PUT(call, NFS3_OK, FALSE);
	sim_call_place(call, long_link, script.length);
	return true;
}

TEST(links_come_from_a_server_that_places_only_reads)
{
	static const uint32_t lengths[] = { 1, 900, 1025, RDMANFS_MAX_PATH };
	char text[RDMANFS_MAX_PATH + 1];

	world_begin(&sim_mlx5);
	world.server.no_private_data = true;
	world.server.places_only_reads = true;
	filer_attach("");
	filer.quirk = links_at_length;
	for (size_t i = 0; i < CAA_ARRAY_SIZE(lengths); i++) {
		script.length = lengths[i];
		memset(long_link, 'a' + (int)i, script.length);
		assert_int_equal(rdmanfs_readlink(filer.fs, &filer.fh, text,
						  sizeof(text), NULL),
				 script.length);
		assert_memory_equal(text, long_link, script.length);
	}
	assert_int_equal(sim_server_stats.oversized_replies, 0);
	assert_int_equal(read_with(CHUNKED, CHUNKED, CHUNKED), CHUNKED);
	assert_int_equal(sim_server_stats.write_chunks, 1);
	filer_end();
}

static bool babbles(struct sim_call *call, enum nfsproc3 procedure)
{
	(void)procedure;
	PUT(call, script.status);
	for (uint32_t i = 0; i < script.count; i++)
		PUT(call, script.word);
	return true;
}

static int getattr_with(uint32_t status, uint32_t words, uint32_t value)
{
	script.status = status;
	script.count = words;
	script.word = value;
	filer.quirk = babbles;
	return rdmanfs_getattr(filer.fs, &filer.fh, NULL, NULL);
}

TEST(attributes_that_are_cut_short_or_of_no_type_fail)
{
	const uint32_t whole = NFS3_FATTR_BYTES / 4;

	filer_begin("");
	for (uint32_t words = 0; words < whole; words++)
		assert_int_equal(getattr_with(NFS3_OK, words, NF3REG),
				 -EBADMSG);
	assert_int_equal(getattr_with(NFS3_OK, whole, NF3REG), 0);
	assert_int_equal(getattr_with(NFS3_OK, whole, 0), -EBADMSG);
	assert_int_equal(getattr_with(NFS3_OK, whole, UINT32_MAX), -EBADMSG);
	assert_int_equal(getattr_with(UINT32_MAX, 0, 0), -EREMOTEIO);
	filer_end();
}

/* As a program has them that was built with a later header. */
#define NEWER(type, name)                                                      \
	struct {                                                               \
		struct type known;                                             \
		uint64_t added;                                                \
	} name = { .known.size = sizeof(name), .added = 1 }

TEST(fields_that_we_do_not_know_are_zeroed_or_refused)
{
	NEWER(rdmanfs_call, call);
	NEWER(rdmanfs_result, got);
	NEWER(rdmanfs_result, found);
	NEWER(rdmanfs_info, info);

	filer_begin("");
	assert_int_equal(
		rdmanfs_getattr(filer.fs, &filer.fh, NULL, &call.known),
		-EINVAL);
	call.added = 0;
	assert_int_equal(
		rdmanfs_getattr(filer.fs, &filer.fh, &got.known, &call.known),
		0);
	assert_true(S_ISREG(got.known.object.attr.mode));
	assert_int_equal(got.known.size, sizeof(got));
	assert_int_equal(rdmanfs_resolve(filer.fs, "", &found.known), 0);
	assert_int_equal(rdmanfs_info(filer.fs, &info.known), 0);
	assert_int_equal(got.added + found.added + info.added, 0);
	filer_end();
}

int main(int argc, char **argv)
{
	static const struct CMUnitTest tests[] = {
		WORLD_TEST(a_read_whose_count_is_not_its_length_fails),
		WORLD_TEST(a_read_whose_count_is_not_its_chunks_fails),
		WORLD_TEST(
			bytes_that_were_never_written_are_not_an_earlier_calls),
		WORLD_TEST(endless_empty_reads_end),
		WORLD_TEST(
			a_write_that_takes_nothing_or_too_much_or_is_not_stable_fails),
		WORLD_TEST(a_write_gives_the_attributes_around_all_its_parts),
		WORLD_TEST(endless_empty_writes_reach_the_close),
		WORLD_TEST(transfer_sizes_are_capped_or_refused),
		WORLD_TEST(names_that_no_file_can_have_never_reach_the_caller),
		WORLD_TEST(cookies_that_loop_are_noticed),
		WORLD_TEST(what_a_minimal_server_leaves_out_is_fetched),
		WORLD_TEST(a_handle_that_is_empty_or_too_long_fails),
		WORLD_TEST(a_link_with_a_nul_fails),
		WORLD_TEST(links_come_from_a_server_that_places_only_reads),
		WORLD_TEST(attributes_that_are_cut_short_or_of_no_type_fail),
		WORLD_TEST(fields_that_we_do_not_know_are_zeroed_or_refused),
	};

	return RUN_TESTS(tests, argc, argv);
}
