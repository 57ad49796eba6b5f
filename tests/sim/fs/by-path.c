// SPDX-License-Identifier: BSD-3-Clause
/* The path API where timing matters: callbacks, cancelling, faults, leaving. */
#include <poll.h>
#include <pthread.h>
#include <rdmanfs_fs.h>
#include <stdio.h>

#include "tests/sim/fs/server.h"
#include "tests/sim/nfs4/model.h"
#include "tests/sim/server/export.h"
#include "tests/sim/world.h"

static struct rdmanfs_fs *fs;

struct outcome {
	struct rdmanfs_fs_call call;
	atomic_int completions;
	int status;
	char message[64];
};

static void note(void *context, int status)
{
	struct outcome *outcome = context;

	outcome->status = status;
	snprintf(outcome->message, sizeof(outcome->message), "%s",
		 rdmanfs_last_error());
	outcome->completions++;
}

static const struct rdmanfs_fs_call *later(struct outcome *outcome)
{
	*outcome =
		(struct outcome){ .call = { sizeof(outcome->call), .done = note,
					    .context = outcome } };
	return &outcome->call;
}

static int status_of(struct outcome *outcome)
{
	assert_ok(rdmanfs_fs_wait(fs));
	assert_int_equal(outcome->completions, 1);
	return outcome->status;
}

static void connect_to(const char *target, const char *options)
{
	if (rdmanfs_fs_connect(target, options, 0, &fs))
		fail_msg("%s", rdmanfs_last_error());
	world.client = rdmanfs_client(rdmanfs_fs_attachment(fs));
}

static void connect_to_tree(const char *more)
{
	struct sim_mountd mountd;
	char options[128];

	tree_make("dir", S_IFDIR | 0777);
	tree_write("dir/file", "one");
	world_start();
	sim_mountd_start(&mountd);
	snprintf(options, sizeof(options), "%s,actimeo=3600,%s", mountd.options,
		 more);
	connect_to(SIM_EXPORT_TARGET, options);
	sim_mountd_stop(&mountd);
}

static int disconnect(void)
{
	int rc = rdmanfs_fs_disconnect(fs);

	fs = NULL;
	world.client = NULL;
	return rc;
}

static int set_up(void **state)
{
	world_setup(state);
	world_begin(&sim_mlx5);
	world.server.handle = server_handle;
	server_reset();
	tree_create();
	return 0;
}

static int tear_down(void **state)
{
	sim_server_resume();
	assert_ok(disconnect());
	world_end();
	tree_destroy();
	return world_teardown(state);
}

static struct rdmanfs_fs_file *open_file(int flags)
{
	struct rdmanfs_fs_file *file;

	assert_ok(rdmanfs_fs_open(fs, "dir/file", flags, 0, &file, NULL));
	return file;
}

/* Starts a call, and returns once the server is holding back a reply. */
#define HOLD(procedure, start)                                                 \
	do {                                                                   \
		server.hold[procedure] = true;                                 \
		assert_ok(start);                                              \
		AWAIT(sim_server_waiting());                                   \
	} while (0)

TEST(a_cached_answer_still_comes_through_progress)
{
	struct pollfd descriptor = { .events = POLLIN };
	struct outcome outcome;
	struct stat st;

	connect_to_tree("");
	assert_int_equal(rdmanfs_fs_stat(fs, "dir/no/x", &st, NULL), -ENOENT);
	assert_ok(rdmanfs_fs_stat(fs, "dir/no/y", &st, later(&outcome)));
	assert_int_equal(rdmanfs_fs_close(NULL, NULL), -EBADF);
	assert_int_equal(outcome.completions, 0);
	descriptor.fd = rdmanfs_fs_fd(fs);
	while (!outcome.completions) {
		assert_int_equal(poll(&descriptor, 1, -1), 1);
		rdmanfs_fs_progress(fs, 0);
	}
	assert_int_equal(outcome.status, -ENOENT);
	assert_string_equal(outcome.message,
			    "dir/no: No such file or directory");
	assert_int_equal(server.calls[NFSPROC3_LOOKUP], 2);
}

static void try_to_block(void *context, int status)
{
	int *statuses = context;

	statuses[0] = status;
	statuses[1] = rdmanfs_fs_unlink(fs, "dir/file", NULL);
	statuses[2] = rdmanfs_fs_wait(fs);
	statuses[3] = rdmanfs_fs_disconnect(fs);
}

TEST(bad_calls_are_refused_at_once)
{
	const struct rdmanfs_fs_cred crowd = { .ngroups = 17 };
	int statuses[4];
	struct rdmanfs_fs_call call = { .done = try_to_block,
					.context = statuses };
	struct rdmanfs_fs_file *file;

	connect_to_tree("");
	assert_int_equal(rdmanfs_fs_mkdir(fs, "new", 0755, &call), -EINVAL);
	call.size = sizeof(call);
	assert_int_equal(rdmanfs_fs_mkdir(fs, NULL, 0755, &call), -EFAULT);
	assert_int_equal(rdmanfs_fs_open(fs, "new", O_APPEND, 0, &file, &call),
			 -EINVAL);
	call.cred = &crowd;
	assert_int_equal(rdmanfs_fs_mkdir(fs, "new", 0755, &call), -EINVAL);
	call.cred = NULL;
	assert_ok(rdmanfs_fs_mkdir(fs, "new", 0755, &call));
	assert_ok(rdmanfs_fs_wait(fs));
	assert_ok(statuses[0]);
	for (int i = 1; i < 4; i++)
		assert_int_equal(statuses[i], -EDEADLK);
	assert_true(S_ISDIR(tree_stat("new").mode));
}

TEST(a_cancel_ends_its_call_at_any_step_and_no_other)
{
	static const enum nfsproc3 steps[] = { NFSPROC3_LOOKUP, NFSPROC3_ACCESS,
					       NFSPROC3_READ };
	struct rdmanfs_fs_listing *listing = NULL;
	struct outcome outcome, other;
	struct stat st;
	char text[8];

	connect_to_tree("");
	for (size_t i = 0; i < CAA_ARRAY_SIZE(steps); i++) {
		HOLD(steps[i], rdmanfs_fs_read_file(fs, "dir/file", text, 8,
						    NULL, later(&outcome)));
		assert_ok(rdmanfs_fs_stat(fs, "dir", &st, later(&other)));
		rdmanfs_fs_cancel(fs, &outcome);
		sim_server_resume();
		assert_int_equal(status_of(&outcome), -ECANCELED);
		assert_ok(status_of(&other));
	}
	HOLD(NFSPROC3_READDIRPLUS,
	     rdmanfs_fs_list(fs, "dir", 0, &listing, later(&outcome)));
	rdmanfs_fs_cancel(fs, &outcome);
	sim_server_resume();
	assert_int_equal(status_of(&outcome), -ECANCELED);
	assert_null(listing);

	/* Nothing has been left open, which would need a silly name. */
	assert_ok(rdmanfs_fs_unlink(fs, "dir/file", NULL));
	assert_int_equal(tree_count("dir", ""), 0);
}

TEST(a_close_waits_for_a_write_and_neither_is_cancelled)
{
	struct outcome write, close;
	struct rdmanfs_fs_file *file;

	connect_to_tree("");
	file = open_file(O_WRONLY | O_SYNC);
	HOLD(NFSPROC3_WRITE,
	     rdmanfs_fs_pwrite(file, " two", 4, 3, later(&write)));
	assert_ok(rdmanfs_fs_close(file, later(&close)));
	rdmanfs_fs_cancel(fs, &write);
	rdmanfs_fs_cancel(fs, &close);
	while (rdmanfs_fs_progress(fs, 5) > 0)
		continue;
	assert_int_equal(write.completions + close.completions, 0);
	sim_server_resume();
	assert_int_equal(status_of(&write), 4);
	assert_ok(status_of(&close));
	assert_stable("dir/file", "one two");
}

TEST(a_stale_handle_is_retried_once)
{
	char text[8];

	connect_to_tree("");
	assert_int_equal(
		rdmanfs_fs_read_file(fs, "dir/file", text, 8, NULL, NULL), 3);
	tree_remove("dir/file");
	tree_remove("dir");
	tree_make("dir", S_IFDIR | 0777);
	tree_write("dir/file", "newer");
	assert_int_equal(
		rdmanfs_fs_read_file(fs, "dir/file", text, 8, NULL, NULL), 5);
	assert_memory_equal(text, "newer", 5);

	server_fail(NFSPROC3_MKDIR, NFS3ERR_STALE, 0, 3);
	assert_int_equal(rdmanfs_fs_mkdir(fs, "dir/new", 0755, NULL), -ESTALE);
	assert_int_equal(server.calls[NFSPROC3_MKDIR], 2);
	assert_ok(rdmanfs_fs_mkdir(fs, "dir/new", 0755, NULL));
	assert_true(S_ISDIR(tree_stat("dir/new").mode));
}

static struct rdmanfs_fs_file *open_and_lose_write(void)
{
	struct rdmanfs_fs_file *file = open_file(O_WRONLY);

	server_fail(NFSPROC3_WRITE, ENOSPC, 0, 1);
	assert_int_equal(rdmanfs_fs_pwrite(file, "lost", 4, 0, NULL), 4);
	return file;
}

TEST(a_failed_write_is_always_reported)
{
	struct rdmanfs_fs_file *file;
	struct stat st;

	connect_to_tree("");
	file = open_and_lose_write();
	assert_ok(rdmanfs_fs_fstat(file, &st, NULL));
	assert_int_equal(rdmanfs_fs_pwrite(file, "x", 1, 0, NULL), -ENOSPC);
	assert_int_equal(rdmanfs_fs_fsync(file, NULL), -ENOSPC);
	assert_ok(rdmanfs_fs_close(file, NULL));
	assert_int_equal(rdmanfs_fs_close(open_and_lose_write(), NULL),
			 -ENOSPC);
	server_fail(NFSPROC3_WRITE, ENOSPC, 0, 1);
	assert_int_equal(
		rdmanfs_fs_write_file(fs, "dir/new", "x", 1, 0, 0644, NULL),
		-ENOSPC);
	open_and_lose_write();
	assert_int_equal(disconnect(), -ENOSPC);
	assert_stable("dir/file", "one");
}

static void resubmit(void *context, int status)
{
	struct outcome *outcome = context;

	note(outcome, status);
	outcome->status = rdmanfs_fs_rmdir(fs, "dir", &outcome->call);
}

TEST(a_disconnect_does_not_wait_for_a_silent_server)
{
	struct outcome outcome;

	connect_to_tree("");
	open_file(O_RDONLY);
	later(&outcome);
	outcome.call.done = resubmit;
	HOLD(NFSPROC3_LOOKUP, rdmanfs_fs_rmdir(fs, "none", &outcome.call));
	assert_ok(disconnect());
	assert_int_equal(outcome.completions, 1);
	assert_contains(outcome.message, "none: Operation canceled");
	assert_int_equal(outcome.status, -ESHUTDOWN);
}

static void list_across_a_reorder(unsigned int flags)
{
	struct rdmanfs_fs_listing *listing;
	struct outcome outcome;
	uint64_t seen = 0;

	connect_to_tree("");
	tree_remove("dir/file");
	tree_fill("dir", 40, 2);
	server.batch = 7;
	HOLD(NFSPROC3_READDIRPLUS,
	     rdmanfs_fs_list(fs, "dir", flags, &listing, later(&outcome)));
	tree_reorder("dir");
	sim_server_resume();
	assert_int_equal(status_of(&outcome), 40);
	for (size_t i = 0; i < 40; i++) {
		const struct rdmanfs_fs_entry *entry =
			rdmanfs_fs_listing_entry(listing, i);

		seen |= UINT64_C(1) << strtol(entry->name, NULL, 10);
	}
	assert_int_equal(__builtin_popcountll(seen), 40);
	rdmanfs_fs_listing_destroy(listing);
}

TEST(a_listing_spans_batches_and_withdrawn_cookies)
{
	list_across_a_reorder(0);
}

TEST(so_does_an_uncached_one)
{
	list_across_a_reorder(RDMANFS_FS_UNCACHED);
}

/* Returns NULL, or what went wrong. Any thread may run its callbacks. */
static void *work(void *path)
{
	struct rdmanfs_fs_file *file;
	struct outcome read, write;
	char text[8];

	for (int round = 0; round < 100; round++) {
		if (rdmanfs_fs_read_file(fs, "dir/../dir/file", text, 8, NULL,
					 later(&read)) ||
		    rdmanfs_fs_open(fs, path, O_RDWR | O_CREAT | O_TRUNC, 0644,
				    &file, NULL) ||
		    rdmanfs_fs_pwrite(file, path, 5, 0, later(&write)))
			return "a call failed";
		rdmanfs_fs_cancel(fs, round % 2 ? &read : &write);
		if (rdmanfs_fs_close(file, NULL) || write.status != 5)
			return "the close did not follow the write";
		while (!read.completions)
			rdmanfs_fs_progress(fs, 1);
		if (read.status != 3 && read.status != -ECANCELED)
			return "the read failed";
	}
	return NULL;
}

TEST(threads_submit_cancel_and_close)
{
	static char paths[][6] = { "dir/a", "dir/b", "dir/c" };
	pthread_t threads[CAA_ARRAY_SIZE(paths)];
	void *troubles[CAA_ARRAY_SIZE(paths)];

	connect_to_tree("nconnect=2");
	for (size_t i = 0; i < CAA_ARRAY_SIZE(paths); i++)
		assert_ok(pthread_create(&threads[i], NULL, work, paths[i]));
	for (size_t i = 0; i < CAA_ARRAY_SIZE(paths); i++)
		assert_ok(pthread_join(threads[i], &troubles[i]));
	for (size_t i = 0; i < CAA_ARRAY_SIZE(paths); i++) {
		assert_string_equal(troubles[i] ?: "", "");
		assert_stable(paths[i], paths[i]);
	}
}

TEST(on_nfs4_a_delegation_spares_opens_and_goes_back_at_the_end)
{
	unsigned int before;
	char data[8];

	model_start();
	model.size = 4;
	model.delegates = true;
	connect_to(SERVER_A ":/dir", "");
	assert_ok(rdmanfs_fs_stat(fs, "file", &(struct stat){ 0 }, NULL));
	before = model.user_calls;
	for (unsigned int i = 1; i <= 3; i++) {
		struct rdmanfs_fs_file *file;

		assert_ok(
			rdmanfs_fs_open(fs, "file", O_RDONLY, 0, &file, NULL));
		assert_int_equal(rdmanfs_fs_pread(file, data, 4, 0, NULL), 4);
		assert_memory_equal(data, "data", 4);
		assert_ok(rdmanfs_fs_close(file, NULL));
		assert_int_equal(model.user_calls, before + i);
	}
	assert_int_equal(model.ran[OP_OPEN], 1);
	assert_ok(disconnect());
	assert_int_equal(model.ran[OP_DELEGRETURN], 1);
	assert_false(model.client_known);
}

TEST(on_nfs4_a_deep_file_takes_one_compound)
{
	const char *path = "/dir/dir/dir/dir/dir/file";
	char text[8] = "";
	unsigned int before;

	model_start();
	connect_to(SERVER_A ":/dir", NULL);
	model.size = 4;
	before = model.user_calls;
	assert_int_equal(rdmanfs_fs_read_file(fs, path, text, 4, NULL, NULL),
			 4);
	assert_string_equal(text, "data");
	assert_int_equal(model.user_calls, before + 1);
	assert_int_equal(
		rdmanfs_fs_write_file(fs, path, "new", 3, 0, 0644, NULL), 3);
	assert_string_equal(model.stable, "new");
	assert_int_equal(model.user_calls, before + 2);
	assert_int_equal(model_count(MODEL_OPEN), 0);
}

TEST(short_segments_share_memory_that_is_registered_already)
{
	static char parts[2][100 * KIB];
	const struct iovec iov[] = { { parts[0], 1 },
				     { parts[1], sizeof(parts[1]) } };
	struct rdmanfs_fs_file *file;

	connect_to_tree("");
	file = open_file(O_RDONLY);
	assert_int_equal(rdmanfs_fs_preadv(file, iov, 2, 0, NULL), 3);
	assert_string_equal(parts[1], "ne");
	assert_int_equal(info(0).write_chunks, 1);
	assert_int_equal(info(0).registrations, 0);
}

#define CASE(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(int argc, char **argv)
{
	static const struct CMUnitTest tests[] = {
		CASE(a_cached_answer_still_comes_through_progress),
		CASE(bad_calls_are_refused_at_once),
		CASE(a_cancel_ends_its_call_at_any_step_and_no_other),
		CASE(a_close_waits_for_a_write_and_neither_is_cancelled),
		CASE(a_stale_handle_is_retried_once),
		CASE(a_failed_write_is_always_reported),
		CASE(a_disconnect_does_not_wait_for_a_silent_server),
		CASE(a_listing_spans_batches_and_withdrawn_cookies),
		CASE(so_does_an_uncached_one),
		CASE(short_segments_share_memory_that_is_registered_already),
		CASE(threads_submit_cancel_and_close),
		CASE(on_nfs4_a_delegation_spares_opens_and_goes_back_at_the_end),
		CASE(on_nfs4_a_deep_file_takes_one_compound),
	};

	return RUN_TESTS(tests, argc, argv);
}
