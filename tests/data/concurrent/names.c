// SPDX-License-Identifier: BSD-3-Clause
/*
 * A few names that both mounts make, look at and remove. What a mount remembers
 * of a name may be stale, but an attempt to make it must get the server's
 * answer.
 */
#include "tests/data/concurrent/names.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/data/concurrent/daemons.h"
#include "tests/data/concurrent/family.h"
#include "tests/data/concurrent/file.h"
#include "tests/data/concurrent/server.h"

#define NAMES 8

struct name {
	char text[MAX_NAME];
	atomic_int holder;
	long type; /* as server_file_type() gives it */
	int maker; /* a mount */
};

static struct name *names;

static void prepare(void)
{
	names = shared_renew(names, NAMES * sizeof(*names));
	server_mkdir(CHANGING_FOLDER);
	for (int i = 0; i < NAMES; i++) {
		sprintf(names[i].text, CHANGING_FOLDER "/name-%d", i);
		names[i].type = -ENOENT;
	}
}

static int make_folder(const char *path)
{
	return mkdir(path, 0755);
}

static int make_file(const char *path)
{
	int fd = open(path, O_RDWR | O_CREAT | O_EXCL, 0644);

	return fd < 0 ? -1 : close(fd);
}

static int make_symlink(const char *path)
{
	return symlink("nowhere", path);
}

static int make_fifo(const char *path)
{
	return mkfifo(path, 0644);
}

static const struct maker {
	const char *call;
	int (*make)(const char *path);
	long type;
} makers[] = {
	{ "mkdir", make_folder, S_IFDIR },
	{ "open O_EXCL", make_file, S_IFREG },
	{ "symlink", make_symlink, S_IFLNK },
	{ "mkfifo", make_fifo, S_IFIFO },
};

static void check_server(const char *name, long expected, const char *call)
{
	long type = server_file_type(name);

	if (type != expected)
		violation(NAMES_ASK_THE_SERVER, name,
			  "after %s the server has %s", call,
			  type < 0     ? "no such name" :
			  expected < 0 ? "the name still" :
					 "another type of file");
}

/*
 * Ends an operation. A call that ran twice fails with "repeat_error", and
 * leaves the mount unsure of the name, which therefore stays claimed. So does
 * one that a kill left in doubt, or that the server may yet run again.
 */
static bool conclude(struct name *name, const char *call, long result,
		     long expected, long repeat_error)
{
	if (result == repeat_error && !expected &&
	    !(run.conditions & CALLS_RUN_ONCE))
		return false;
	if (result != expected)
		violation(NAMES_ASK_THE_SERVER, name->text,
			  "%s gave \"%s\", not \"%s\"", call, strerror(-result),
			  strerror(-expected));
	check_server(name->text, name->type, call);
	if (!(run.conditions & CALLS_OUTLIVE_DAEMONS) || !call_met_a_kill())
		name->holder = 0;
	return true;
}

static bool make(void)
{
	const struct maker *maker = &makers[draw(ARRAY_SIZE(makers))];
	struct name *name = &names[draw(NAMES)];
	long expected = -EEXIST, result;

	if (!claim(&name->holder))
		return false;
	if (name->type < 0) {
		expected = 0;
		name->type = maker->type;
		name->maker = run.mount;
	}
	result = CALL(name->text, maker->make(path_of(name->text).text), "%s",
		      maker->call);
	if (left_in_doubt(result))
		return false;
	return conclude(name, maker->call, result, expected, -EEXIST);
}

/* Only the mount that made a name is sure to know of it. */
static struct name *claim_own(void)
{
	size_t first = draw(NAMES);

	for (size_t i = 0; i < NAMES; i++) {
		struct name *name = &names[(first + i) % NAMES];

		if (!claim(&name->holder))
			continue;
		if (name->type > 0 && name->maker == run.mount)
			return name;
		name->holder = 0;
	}
	return NULL;
}

static bool remove_name(void)
{
	struct name *name = claim_own();
	const char *call;
	long result;

	if (!name)
		return false;
	call = name->type == S_IFDIR ? "rmdir" : "unlink";
	result = CALL(name->text,
		      unlinkat(AT_FDCWD, path_of(name->text).text,
			       name->type == S_IFDIR ? AT_REMOVEDIR : 0),
		      "%s", call);
	name->type = -ENOENT;
	return conclude(name, call, result, 0, -ENOENT);
}

/* The file lives on, so the other mount's handle for the name stays good. */
static bool rename_away(void)
{
	struct name *name = claim_own();
	char target[MAX_NAME];
	long result;

	if (!name)
		return false;
	private_name(target, "renamed");
	result = CALL(name->text,
		      rename(path_of(name->text).text, path_of(target).text),
		      "rename to %s", target);
	if (left_in_doubt(result))
		return false;
	if (!result)
		check_server(target, name->type, "rename");
	name->type = -ENOENT;
	return conclude(name, "rename", result, 0, -ENOENT);
}

/* Fills the mount's caches. Their answer may be stale, so any will do. */
static bool look(void)
{
	struct name *name = &names[draw(NAMES)];
	struct stat st;

	if (!claim(&name->holder))
		return false;
	CALL(name->text, lstat(path_of(name->text).text, &st), "lstat");
	name->holder = 0;
	return true;
}

static const struct operation operations[] = {
	{ "name make", make, 10, 0 },
	{ "name remove", remove_name, 4, 0 },
	{ "name rename", rename_away, 3, 0 },
	{ "name lstat", look, 8, 0 },
	{ NULL },
};

const struct family name_family = {
	.prepare = prepare,
	.operations = operations,
};
