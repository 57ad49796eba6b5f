// SPDX-License-Identifier: BSD-3-Clause
/* Calls that succeed only if the close just before them has taken effect. */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/data/concurrent/daemons.h"
#include "tests/data/concurrent/family.h"
#include "tests/data/concurrent/queue.h"
#include "tests/data/concurrent/server.h"

#define BALLAST "ballast"
#define BALLAST_SIZE (QUEUE_DEPTH * QUEUE_PIECE)

static struct file ballast;
static bool is_loaded;

static void prepare(void)
{
	server_put(BALLAST, buffer, BALLAST_SIZE);
}

static void join(void)
{
	file_open(&ballast, BALLAST, O_RDONLY | O_DIRECT);
}

/* Fills the queue in which FUSE also puts the release of a closed file. */
static void maybe_begin_load(const char *name)
{
	struct transfer all = { .data = buffer, .length = BALLAST_SIZE };

	is_loaded = one_in(4);
	if (!is_loaded)
		return;
	NOTE(name, "queue %d direct reads of another file", QUEUE_DEPTH);
	queue_reads(ballast.fd, &all);
}

static void end_load(void)
{
	if (is_loaded)
		MUST(BALLAST, queue_finish(), "await the queued reads");
}

static bool rmdir_after_close(void)
{
	char folder[MAX_NAME], name[MAX_NAME + 8];
	bool unlink_first = !one_in(3);
	long result;
	int fd;

	private_name(folder, "folder");
	sprintf(name, "%s/file", folder);
	result = CALL(folder, mkdir(path_of(folder).text, 0755), "mkdir");
	if (left_in_doubt(result))
		return false;
	if (result)
		violation(CALLS_SUCCEED, folder, "mkdir: %s",
			  strerror(-result));
	fd = MUST(folder, open(path_of(name).text, O_RDWR | O_CREAT, 0644),
		  "create a file in it");
	if (unlink_first)
		MUST(folder, unlink(path_of(name).text), "unlink the file");
	maybe_begin_load(folder);
	MUST(folder, close(fd), "close the file");
	if (!unlink_first)
		MUST(folder, unlink(path_of(name).text), "unlink the file");
	result = CALL(folder, rmdir(path_of(folder).text), "rmdir");
	if (result)
		violation(CLOSE_COMES_FIRST, folder, "rmdir: %s",
			  strerror(-result));
	end_load();
	return true;
}

static void open_through(int mount, struct file *file, const char *name)
{
	int own = run.mount;

	run.mount = mount;
	file_open(file, name, O_RDWR);
	run.mount = own;
}

/*
 * FUSE learns of the end of a flock or an OFD lock only after close(2) has
 * returned, so another client may be refused for a moment, and has to wait.
 */
static bool lock_after_close(void)
{
	static const enum lock_kind kinds[] = { POSIX_LOCK, OFD_LOCK, FLOCK };
	enum lock_kind kind = kinds[draw(ARRAY_SIZE(kinds))];
	/* On one mount, a process's POSIX locks would not conflict anyway. */
	int mount = kind == POSIX_LOCK || one_in(4) ? (run.mount + 1) % MOUNTS :
						      run.mount;
	struct file first, second;
	char name[MAX_NAME];

	/* Nor would they on two of the kernel's, which are one host to NLM. */
	if (kind == POSIX_LOCK && run.conditions & CALLS_OUTLIVE_DAEMONS &&
	    on_kernels_client())
		return false;
	private_name(name, "lock");
	file_open(&first, name, O_RDWR | O_CREAT);
	open_through(mount, &second, name);
	NOTE(name, "fd %d is on mount %c", second.fd, 'A' + mount);
	file_lock(&first, kind, true);
	if (one_in(2))
		MUST(name, write(first.fd, "x", 1), "write fd %d", first.fd);
	if (one_in(2) && file_lock(&second, kind, false))
		violation(LOCKS_EXCLUDE, name, "both descriptors got the lock");
	maybe_begin_load(name);
	file_close(&first);
	if (!file_lock(&second, kind, kind != POSIX_LOCK && mount != run.mount))
		violation(CLOSE_COMES_FIRST, name,
			  "the lock outlived the close of its holder");
	end_load();
	file_close(&second);
	return true;
}

static const struct operation operations[] = {
	{ "rmdir after close", rmdir_after_close, 4, CALLS_RUN_ONCE },
	{ "lock after close", lock_after_close, 4, HAS_LOCKS | HAS_SPACE },
	{ NULL },
};

const struct family close_family = {
	.prepare = prepare,
	.join = join,
	.operations = operations,
};
