// SPDX-License-Identifier: BSD-3-Clause
/*
 * Passes every sized structure in and out, each at the very end of its memory,
 * so that a library which touches one byte more is killed. It is built against
 * the headers of each release.
 */
#include <errno.h>
#include <rdmanfs.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tests/unit/unit.h"

#define NFS_PROGRAM 100003
#define FILE_BYTES 20000 /* several times the rsize */
#define FAR_NEWER 512 /* bytes that no library knows */
#define UNTOUCHED 0xa5

#define NEW(name) ((struct name *)new_sized(sizeof(struct name)))
#define assert_ok(call) assert_int_equal(call, 0)
#define assert_refused(call) assert_int_equal(call, -EINVAL)

static struct rdmanfs *fs;
static struct rpcrdma_client *client;
static const struct rdmanfs_fh *root;
/* What the program pretends that later releases have added. */
static size_t extra;

struct completion {
	int woken;
	int status;
	int released;
};

static void *new_of_size(size_t size)
{
	size_t page = sysconf(_SC_PAGESIZE);
	int flags = MAP_PRIVATE | MAP_ANONYMOUS;
	char *pages;

	// cppcheck-suppress invalidFunctionArg ; anonymous memory has no file
	pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, flags, -1, 0);
	assert_true(pages != MAP_FAILED && size <= page);
	assert_ok(mprotect(pages + page, page, PROT_NONE));
	return memcpy(pages + page - size, &size, sizeof(size));
}

static void *new_sized(size_t size)
{
	return new_of_size(size + extra);
}

static void *dirty(void *output)
{
	size_t *size = output;

	memset(size + 1, UNTOUCHED, *size - sizeof(*size));
	return output;
}

static void assert_filled(const void *output, size_t size)
{
	static const char zeros[FAR_NEWER / 2];

	assert_int_equal(*(const size_t *)output, size + extra);
	/* The nearer half may hold fields that the library has by now. */
	assert_memory_equal((const char *)output + size + extra / 2, zeros,
			    extra / 2);
}

static void *with_unknown_field(size_t size)
{
	char *input = new_of_size(size + FAR_NEWER);

	input[size + FAR_NEWER - 1] = 1;
	return input;
}

static void complete(void *context, int status)
{
	struct completion *completion = context;

	completion->status = status;
	rpcrdma_wake(client, &completion->woken);
}

static void release(void *context)
{
	rpcrdma_wake(client, &((struct completion *)context)->released);
}

static int await(struct completion *completion)
{
	assert_ok(rpcrdma_wait(client, &completion->woken, -1));
	completion->woken = 0;
	return completion->status;
}

static void fill_config(struct rpcrdma_config *config)
{
	config->server = getenv("TEST_SERVER");
	config->program = NFS_PROGRAM;
	config->version = 3;
	config->proto = RPCRDMA_PROTO_TCP;
	config->nconnect = 2;
}

static void note_event(void *context, const struct rpcrdma_event *event)
{
	if (event->up && event->connection == 1 && event->outage_ns)
		complete(context, (int)event->connections_up);
}

static void use_librpcrdma(void)
{
	struct rpcrdma_connection_info *info = NEW(rpcrdma_connection_info);
	struct rpcrdma_request *request = NEW(rpcrdma_request);
	struct rpcrdma_op_stats *stats = NEW(rpcrdma_op_stats);
	struct rpcrdma_config *config = NEW(rpcrdma_config);
	struct completion completion = { 0 };

	fill_config(config);
	assert_ok(rpcrdma_open(config, &client));
	request->stat_index = 7;
	assert_ok(rpcrdma_call(client, request));
	request->done = complete;
	request->context = &completion;
	assert_ok(rpcrdma_submit(client, request));
	assert_ok(await(&completion));
	request->flags = RPCRDMA_CALL_BACKGROUND;
	assert_ok(rpcrdma_call(client, request));

	assert_ok(rpcrdma_op_stats(client, 7, dirty(stats)));
	assert_filled(stats, sizeof(*stats));
	assert_int_equal(stats->ops, 3);
	assert_int_equal(stats->errors, 0);

	rpcrdma_set_event_callback(client, note_event, &completion);
	assert_ok(rpcrdma_connection_drop(client, 1));
	assert_int_equal(await(&completion), 2);
	assert_ok(rpcrdma_connection_info(client, 1, dirty(info)));
	assert_filled(info, sizeof(*info));
	assert_int_equal(info->reconnects, 1);
	assert_string_equal(info->remote_address, config->server);
	rpcrdma_close(client);
}

static void read_back(struct rdmanfs_file *file, const char *data)
{
	struct rdmanfs_result *result = NEW(rdmanfs_result);
	struct rdmanfs_call *call = NEW(rdmanfs_call);
	struct completion completion = { 0 };
	static char found[FILE_BYTES + 1];

	assert_int_equal(rdmanfs_read(file, found, 100, 0, dirty(result), call),
			 100);
	assert_filled(result, sizeof(*result));
	assert_int_equal(result->eof, 0);

	call->done = complete;
	call->context = &completion;
	assert_ok(rdmanfs_read(file, found, sizeof(found), 0, dirty(result),
			       call));
	assert_int_equal(await(&completion), FILE_BYTES);
	assert_filled(result, sizeof(*result));
	assert_int_equal(result->eof, 1);
	assert_memory_equal(found, data, FILE_BYTES);
}

static void use_a_file(void)
{
	struct rdmanfs_result *result = NEW(rdmanfs_result);
	struct rdmanfs_call *call = NEW(rdmanfs_call);
	struct completion completion = { 0 };
	static char data[FILE_BYTES];
	struct rdmanfs_file *file;

	for (size_t i = 0; i < sizeof(data); i++)
		data[i] = (char)(i % 251);
	assert_ok(rdmanfs_create(fs, root, "file", O_RDWR | O_TRUNC, 0640,
				 &file, dirty(result), call));
	assert_filled(result, sizeof(*result));
	assert_int_equal(result->object.attr.mode, S_IFREG | 0640);

	call->release = release;
	call->context = &completion;
	assert_int_equal(rdmanfs_write(file, data, sizeof(data), 0,
				       RDMANFS_WRITE_UNSTABLE, dirty(result),
				       call),
			 sizeof(data));
	assert_filled(result, sizeof(*result));
	assert_ok(rdmanfs_sync(file, dirty(result), call));
	assert_filled(result, sizeof(*result));
	assert_ok(rpcrdma_wait(client, &completion.released, -1));

	read_back(file, data);
	assert_ok(rdmanfs_truncate(file, 5, dirty(result), call));
	assert_int_equal(result->object.attr.size, 5);
	assert_ok(rdmanfs_close(file, call));
}

static void use_names(void)
{
	const struct rpcrdma_cred stranger = { .uid = 4242, .gid = 4242 };
	struct rdmanfs_result *result = NEW(rdmanfs_result);
	struct rdmanfs_call *call = NEW(rdmanfs_call);
	struct rdmanfs_cursor cursor = { 0 };
	struct rdmanfs_listing *listing;

	assert_ok(rdmanfs_resolve(fs, "file", dirty(result)));
	assert_filled(result, sizeof(*result));
	/* The handle lies in the result that is being filled. */
	assert_ok(rdmanfs_access(fs, &result->fh, RDMANFS_ACCESS_READ, result,
				 call));
	assert_int_equal(result->access, RDMANFS_ACCESS_READ);

	call->cred = &stranger;
	assert_ok(rdmanfs_lookup(fs, root, "file", dirty(result), call));
	assert_ok(rdmanfs_access(fs, &result->fh, RDMANFS_ACCESS_READ, result,
				 call));
	assert_int_equal(result->access, 0);

	assert_ok(rdmanfs_readdir(fs, root, &cursor, RDMANFS_READDIR_PLUS,
				  &listing, dirty(result), call));
	assert_filled(result, sizeof(*result));
	assert_string_equal(rdmanfs_listing_entry(listing, 0)->name, "file");
	assert_int_equal(rdmanfs_listing_entry(listing, 0)->attr->size, 5);
	rdmanfs_listing_destroy(listing);

	assert_int_equal(rdmanfs_remove(fs, root, "none", dirty(result), NULL),
			 -ENOENT);
	assert_filled(result, sizeof(*result));
	assert_ok(rdmanfs_remove(fs, root, "file", NULL, NULL));
}

static void use_librdmanfs(void)
{
	struct rdmanfs_statfs *statfs = NEW(rdmanfs_statfs);
	struct rdmanfs_info *info = NEW(rdmanfs_info);

	client = rdmanfs_client(fs);
	assert_ok(rdmanfs_info(fs, dirty(info)));
	assert_filled(info, sizeof(*info));
	assert_int_equal(info->rsize, 4096);
	assert_int_equal(info->lost_locks, 0);
	assert_ok(rdmanfs_statfs(fs, root, dirty(statfs), NEW(rdmanfs_call)));
	assert_filled(statfs, sizeof(*statfs));
	assert_in_range(statfs->free_bytes, 1, statfs->total_bytes);
	use_a_file();
	use_names();
}

static void the_released_sizes_work(void **state)
{
	(void)state;
	extra = 0;
	use_librpcrdma();
	use_librdmanfs();
}

static void a_newer_program_works_if_it_uses_nothing_new(void **state)
{
	(void)state;
	extra = FAR_NEWER;
	use_librpcrdma();
	use_librdmanfs();
}

static void an_unknown_field_that_is_set_is_refused(void **state)
{
	struct rpcrdma_request *request = with_unknown_field(sizeof(*request));
	struct rpcrdma_config *config = with_unknown_field(sizeof(*config));
	const struct rdmanfs_call *call = with_unknown_field(sizeof(*call));

	(void)state;
	fill_config(config);
	assert_refused(rpcrdma_open(config, &client));
	request->done = complete;
	assert_refused(rpcrdma_submit(rdmanfs_client(fs), request));
	assert_refused(rpcrdma_call(rdmanfs_client(fs), request));
	assert_refused(rdmanfs_getattr(fs, root, NULL, call));
}

static void a_size_that_no_release_had_is_refused(void **state)
{
	void *tiny = new_of_size(2 * sizeof(size_t));
	struct rdmanfs_file *file;
	char byte = 0;

	(void)state;
	assert_refused(rpcrdma_open(tiny, &client));
	assert_refused(rpcrdma_submit(rdmanfs_client(fs), tiny));
	assert_refused(rpcrdma_call(rdmanfs_client(fs), tiny));
	assert_refused(rdmanfs_resolve(fs, "", tiny));
	assert_refused(rdmanfs_getattr(fs, root, tiny, NULL));
	assert_refused(rdmanfs_getattr(fs, root, NULL, tiny));
	assert_refused(rdmanfs_statfs(fs, root, tiny, NULL));
	assert_ok(rdmanfs_create(fs, root, "file", O_RDWR, 0600, &file, NULL,
				 NULL));
	assert_refused(rdmanfs_read(file, &byte, 1, 0, tiny, NULL));
	assert_refused(rdmanfs_read(file, &byte, 1, 0, NULL, tiny));
	assert_refused(rdmanfs_write(file, &byte, 1, 0, RDMANFS_WRITE_UNSTABLE,
				     NULL, tiny));
	assert_ok(rdmanfs_close(file, NULL));
	assert_ok(rdmanfs_remove(fs, root, "file", NULL, NULL));
}

static int attach(void **state)
{
	struct rdmanfs_options *options;
	struct rdmanfs_target *target;

	(void)state;
	assert_ok(rdmanfs_target_parse(getenv("TEST_TARGET"), &target));
	assert_ok(rdmanfs_options_create(0, &options));
	assert_ok(rdmanfs_options_parse(options, getenv("TEST_OPTIONS")));
	assert_ok(rdmanfs_options_parse(options, "rsize=4096"));
	assert_ok(rdmanfs_attach(target, options, 0, &fs));
	rdmanfs_options_destroy(options);
	rdmanfs_target_destroy(target);
	root = rdmanfs_root(fs);
	return 0;
}

static int detach(void **state)
{
	(void)state;
	return rdmanfs_detach(fs);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_released_sizes_work),
		cmocka_unit_test(a_newer_program_works_if_it_uses_nothing_new),
		cmocka_unit_test(an_unknown_field_that_is_set_is_refused),
		cmocka_unit_test(a_size_that_no_release_had_is_refused),
	};

	return cmocka_run_group_tests(tests, attach, detach);
}
