// SPDX-License-Identifier: BSD-3-Clause
#include "tests/data/fork/family.h"

#include <sys/wait.h>

#define WATCHDOG_SECONDS 50
#define FILE_SIZE 100001

struct handles parents;

struct rdmanfs_fs *connect_by_path(void)
{
	struct rdmanfs_fs *connected;

	if (rdmanfs_fs_connect(getenv("TEST_TARGET"), getenv("TEST_OPTIONS"), 0,
			       &connected))
		fail_msg("%s", rdmanfs_last_error());
	return connected;
}

static bool_t nothing(XDR *xdrs, ...)
{
	(void)xdrs;
	return TRUE;
}

enum clnt_stat call_null(CLIENT *clnt)
{
	const struct timeval patience = { .tv_sec = WATCHDOG_SECONDS };

	return clnt_call(clnt, NULLPROC, nothing, NULL, nothing, NULL,
			 patience);
}

void do_own_work(const char *name)
{
	char *data = pattern(getpid(), FILE_SIZE), *back = malloc(FILE_SIZE);
	struct rdmanfs_fs *own = connect_by_path();
	CLIENT *clnt;

	assert_int_equal(rdmanfs_fs_write_file(own, name, data, FILE_SIZE, 0,
					       0644, NULL),
			 FILE_SIZE);
	assert_file(name, data, FILE_SIZE);
	assert_int_equal(
		rdmanfs_fs_read_file(own, name, back, FILE_SIZE, NULL, NULL),
		FILE_SIZE);
	assert_memory_equal(back, data, FILE_SIZE);
	assert_ok(rpcrdma_clnt_create(
		rdmanfs_client(rdmanfs_fs_attachment(own)), &clnt));
	assert_int_equal(call_null(clnt), RPC_SUCCESS);
	clnt_destroy(clnt);
	assert_ok(rdmanfs_fs_disconnect(own));
	free(back);
	free(data);
}

pid_t start_child(void (*run)(void))
{
	pid_t child;

	assert_ok(fflush(NULL));
	child = fork();
	assert_true(child >= 0);
	if (child)
		return child;
	/* Otherwise cmocka would go on to the next test in this process too. */
	setenv("CMOCKA_TEST_ABORT", "1", 1);
	alarm(WATCHDOG_SECONDS);
	run();
	_exit(0);
}

void await_child(pid_t child)
{
	int status;

	assert_int_equal(waitpid(child, &status, 0), child);
	if (WIFSIGNALED(status))
		fail_msg("the child ended with: %s",
			 strsignal(WTERMSIG(status)));
	assert_ok(status);
}
