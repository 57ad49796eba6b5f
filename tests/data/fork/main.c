// SPDX-License-Identifier: BSD-3-Clause
/* A process that forks while it is attached. */
#include <dirent.h>
#include <pthread.h>
#include <stdatomic.h>

#include "tests/data/fork/family.h"

#define TEXT "not sent at the fork"
#define BUSY_FORKS 8

static int open_handles(void **state)
{
	if (set_up(state))
		return -1;
	parents.file = create_file("by-handle");
	parents.by_path = connect_by_path();
	assert_ok(rdmanfs_fs_open(parents.by_path, "by-path", O_RDWR | O_CREAT,
				  0644, &parents.path_file, NULL));
	assert_ok(rpcrdma_clnt_create(rdmanfs_client(fs), &parents.clnt));
	assert_ok(rpcrdma_buffer_alloc(rdmanfs_client(fs), 8, &parents.buffer));
	memcpy(parents.buffer, "kept", sizeof("kept"));
	assert_int_equal(rdmanfs_write(parents.file, TEXT, sizeof(TEXT), 0,
				       RDMANFS_WRITE_BUFFERED, NULL, NULL),
			 sizeof(TEXT));
	assert_int_equal(rdmanfs_fs_pwrite(parents.path_file, TEXT,
					   sizeof(TEXT), 0, NULL),
			 sizeof(TEXT));
	return 0;
}

/* A child with the parent's client id would look like its reboot. */
static int close_undisturbed(void **state)
{
	assert_int_equal(call_null(parents.clnt), RPC_SUCCESS);
	clnt_destroy(parents.clnt);
	assert_ok(rdmanfs_fs_close(parents.path_file, NULL));
	assert_ok(rdmanfs_close(parents.file, NULL));
	assert_file("by-path", TEXT, sizeof(TEXT));
	assert_file("by-handle", TEXT, sizeof(TEXT));
	assert_int_equal(connection().reconnects, 0);
	assert_int_equal(fs_info().state_recoveries, 0);
	assert_ok(rdmanfs_fs_disconnect(parents.by_path));
	return tear_down(state);
}

static void work_as_child(void)
{
	do_own_work("child");
}

static void work_as_grandchild(void)
{
	do_own_work("grandchild");
}

static void attach_and_fork_again(void)
{
	struct rdmanfs_fs *own = connect_by_path();
	struct stat st;

	await_child(start_child(work_as_grandchild));
	assert_ok(rdmanfs_fs_stat(own, "grandchild", &st, NULL));
	assert_ok(rdmanfs_fs_disconnect(own));
}

TEST(a_child_attaches_and_so_does_its_own)
{
	await_child(start_child(attach_and_fork_again));
}

static void try_everything(void)
{
	use_inherited_handles();
	close_inherited_handles();
	work_as_child();
}

TEST(inherited_handles_fail_at_once)
{
	await_child(start_child(try_everything));
}

static void fork_here(void *child, int status)
{
	assert_ok(status);
	*(pid_t *)child = start_child(try_everything);
}

TEST(a_callback_and_a_batch_may_fork)
{
	pid_t child = 0;
	const struct rdmanfs_fs_call call = { .size = sizeof(call),
					      .done = fork_here,
					      .context = &child };
	struct stat st;

	assert_ok(rdmanfs_fs_mkdir(parents.by_path, "first", 0755, &call));
	assert_ok(rdmanfs_fs_wait(parents.by_path));
	await_child(child);

	rdmanfs_fs_batch_begin(parents.by_path);
	assert_ok(rdmanfs_fs_mkdir(parents.by_path, "second", 0755, &call));
	await_child(start_child(try_everything));
	rdmanfs_fs_batch_end(parents.by_path);
	assert_ok(rdmanfs_fs_wait(parents.by_path));
	await_child(child);
	assert_ok(rdmanfs_fs_stat(parents.by_path, "second", &st, NULL));
}

static void find_no_connection(void)
{
	DIR *descriptors = opendir("/proc/self/fd");
	const struct dirent *entry;

	assert_non_null(descriptors);
	// cppcheck-suppress readdirCalled ; the child has one thread
	while ((entry = readdir(descriptors))) {
		int fd = (int)strtol(entry->d_name, NULL, 10), protocol = 0;
		socklen_t size = sizeof(protocol);
		char file[64] = "";

		if (fd <= STDERR_FILENO)
			continue;
		getsockopt(fd, SOL_SOCKET, SO_PROTOCOL, &protocol, &size);
		assert_true(readlinkat(dirfd(descriptors), entry->d_name, file,
				       sizeof(file) - 1) > 0);
		if (protocol == IPPROTO_TCP || strstr(file, "rdma_cm"))
			fail_msg("the child has %s", file);
	}
	closedir(descriptors);
}

TEST(a_child_holds_none_of_the_connections)
{
	await_child(start_child(find_no_connection));
}

static atomic_bool stopping;

static void *keep_calling(void *unused)
{
	char byte;

	while (!stopping) {
		assert_int_equal(call_null(parents.clnt), RPC_SUCCESS);
		assert_int_equal(
			rdmanfs_fs_pread(parents.path_file, &byte, 1, 0, NULL),
			1);
		assert_int_equal(
			rdmanfs_read(parents.file, &byte, 1, 0, NULL, NULL), 1);
	}
	return unused;
}

static void *keep_attaching(void *unused)
{
	while (!stopping)
		do_own_work("thread");
	return unused;
}

TEST(the_parents_threads_may_be_anywhere)
{
	void *(*const loads[])(void *) = { keep_calling, keep_calling,
					   keep_attaching };
	pthread_t threads[sizeof(loads) / sizeof(*loads)];

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
	skip(); /* their allocators stay locked in the child */
#endif
	for (size_t i = 0; i < sizeof(loads) / sizeof(*loads); i++)
		assert_ok(pthread_create(&threads[i], NULL, loads[i], NULL));
	for (int i = 0; i < BUSY_FORKS; i++)
		await_child(start_child(try_everything));
	stopping = true;
	for (size_t i = 0; i < sizeof(loads) / sizeof(*loads); i++)
		assert_ok(pthread_join(threads[i], NULL));
}

#define FORK_TEST(name)                                                        \
	cmocka_unit_test_setup_teardown(name, open_handles, close_undisturbed)

/* The argument is a pattern for the tests to run. */
int main(int argc, char **argv)
{
	static const struct CMUnitTest tests[] = {
		FORK_TEST(a_child_attaches_and_so_does_its_own),
		FORK_TEST(inherited_handles_fail_at_once),
		FORK_TEST(a_callback_and_a_batch_may_fork),
		FORK_TEST(a_child_holds_none_of_the_connections),
		FORK_TEST(the_parents_threads_may_be_anywhere),
	};

	if (argc > 1)
		cmocka_set_test_filter(argv[1]);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
