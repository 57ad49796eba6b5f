// SPDX-License-Identifier: BSD-3-Clause
/* How many calls Linux's server counts for each step: lines of "STEP: CALLS".
 */
#include <err.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "tests/lab/answers/answers.h"

#define OP_CLOSE 4
#define OP_DELEGRETURN 8
#define OP_PUTFH 22
#define OP_SEQUENCE 53
#define OP_CLONE 71

static char statistics[4096];
static int source, target;

/* The number at "index" after a line's name. */
static long statistic(const char *name, int index)
{
	char *at = strstr(statistics, name);
	long number = 0;

	if (!at)
		errx(1, "the server does not count%s", name);
	at += strlen(name);
	while (index-- >= 0)
		number = strtol(at, &at, 10);
	return number;
}

struct counts {
	long v3, sequences, handles, returns, clones;
};

static struct counts count(void)
{
	int fd = MUST(open("/proc/net/rpc/nfsd", O_RDONLY));

	statistics[MUST(read(fd, statistics, sizeof(statistics) - 1))] = 0;
	MUST(close(fd));
	return (struct counts){
		/* The ACL program has no line of its own. */
		.v3 = statistic("\nrpc ", 0) - statistic("\nproc3 ", 1) -
		      statistic("\nproc4 ", 1) - statistic("\nproc4 ", 2),
		.sequences = statistic("\nproc4ops ", 1 + OP_SEQUENCE),
		.handles = statistic("\nproc4ops ", 1 + OP_PUTFH),
		.returns = statistic("\nproc4ops ", 1 + OP_CLOSE) +
			   statistic("\nproc4ops ", 1 + OP_DELEGRETURN),
		.clones = statistic("\nproc4ops ", 1 + OP_CLONE),
	};
}

/*
 * Some calls come whenever they are due, and do not count: those that give
 * state back, and those that only renew the lease, which have no file handle.
 */
static void measure(const char *name, void (*step)(void))
{
	struct counts before = count(), after;
	long sequences, handles;

	step();
	after = count();
	sequences = after.sequences - before.sequences;
	handles = after.handles - before.handles;
	printf("%s: %ld\n", name,
	       after.v3 - before.v3 - (after.returns - before.returns) +
		       (sequences < handles ? sequences : handles));
}

#define MEASURE(step) measure(#step, step)

static void get_attributes(void)
{
	fgetxattr(source, "user.a", NULL, 0);
	fgetxattr(source, "user.a", buffer, 100);
}

static void list_attributes(void)
{
	flistxattr(source, NULL, 0);
	flistxattr(source, buffer, XATTR_LIST_MAX);
}

static void get_acls(void)
{
	fgetxattr(source, POSIX_ACL, buffer, XATTR_SIZE_MAX);
	fgetxattr(source, NFS4_ACL, buffer, XATTR_SIZE_MAX);
}

static void get_all_again(void)
{
	get_attributes();
	list_attributes();
	get_acls();
}

static void set_attributes(void)
{
	for (int i = 0; i < 10; i++)
		fsetxattr(target, "user.a", &i, sizeof(i), 0);
}

static void write_and_sync(void)
{
	for (int i = 0; i < 20; i++) {
		MUST(write(target, buffer, 100));
		MUST(fsync(target));
	}
}

static void allocate(void)
{
	fallocate(target, 0, 0, 2 * MIB);
}

static void punch(void)
{
	fallocate(target, PUNCH, 0, MIB);
}

static void seek(void)
{
	lseek(source, 0, SEEK_DATA);
	lseek(source, 0, SEEK_HOLE);
}

static void copy(void)
{
	off_t in = 0, out = 0;

	while (MUST(copy_file_range(source, &in, target, &out, MIB, 0)))
		;
	MUST(fsync(target));
}

static void allocate_as_posix(void)
{
	if (posix_fallocate(target, 0, 2 * MIB))
		errx(1, "posix_fallocate failed");
	MUST(fsync(target));
}

void ask_about_costs(void)
{
	long clones;

	put_acl(put("source", 64 * KIB, 0644), POSIX_ACL, ALICE, 4);
	setxattr(on_server("source"), "user.a", "value", 5, 0);
	put("target", 0, 0644);
	source = MUST(open("source", O_RDONLY));
	target = MUST(open("target", O_RDWR));
	/* A mount may ask once what the server has. */
	MUST(listxattr(".", NULL, 0));
	MUST(close(MUST(creat("first", 0644))));
	MEASURE(get_attributes);
	MEASURE(list_attributes);
	MEASURE(get_acls);
	MEASURE(get_all_again);
	MEASURE(set_attributes);
	MEASURE(write_and_sync);
	MEASURE(allocate);
	MEASURE(punch);
	MEASURE(seek);
	copy(); /* which may learn that a tmpfs cannot clone */
	clones = count().clones;
	MEASURE(copy);
	printf("clones: %ld\n", count().clones - clones);
	target = MUST(open("new", O_RDWR | O_CREAT, 0644));
	MEASURE(allocate_as_posix);
}
