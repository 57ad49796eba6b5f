// SPDX-License-Identifier: BSD-3-Clause
/*
 * answers xattrs|acls|ranges|costs FOLDER BACKING
 *
 * Makes a fixed series of calls in an empty folder of a mount, and prints what
 * each gave. It judges nothing: two clients should print the same. BACKING is
 * that folder on the server's own file system, where it acts as another client.
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <time.h>
#include <unistd.h>

#include "tests/lab/answers/answers.h"

char buffer[6 * MIB] __attribute__((aligned(4096)));
static const char *backing;

long answer(const char *question, long result)
{
	if (result < 0)
		printf("%s: %s\n", question, strerrorname_np(errno));
	else
		printf("%s: %ld\n", question, result);
	return result;
}

void answer_data(const char *question, long length)
{
	uint64_t sum = 0, word;

	if (answer(question, length) <= 0)
		return;
	for (long at = 0; at < length; at += sizeof(word)) {
		word = 0;
		if (length - at >= (long)sizeof(word))
			memcpy(&word, buffer + at, sizeof(word));
		else
			memcpy(&word, buffer + at, length - at);
		sum = (sum ^ sum >> 29 ^ word) * 0x9e3779b97f4a7c15 + 1;
	}
	printf("\tbytes %016jx\n", (uintmax_t)sum);
}

static int by_name(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

void ask_names(const char *path)
{
	static char *names[XATTR_LIST_MAX / 2];
	long length = ASK(llistxattr(path, buffer, XATTR_LIST_MAX));
	size_t count = 0;

	for (long at = 0; at < length; at += (long)strlen(buffer + at) + 1)
		names[count++] = buffer + at;
	qsort(names, count, sizeof(*names), by_name);
	for (size_t i = 0; i < count; i++)
		printf("\t%s\n", names[i]);
}

void ask_mode(const char *path)
{
	struct stat st;

	MUST(lstat(path, &st));
	printf("mode of %s: %o\n", basename(path), st.st_mode);
}

void heading(const char *text)
{
	printf("# %s\n", text);
}

long must(const char *step, long result)
{
	if (result < 0)
		err(1, "%s", step);
	return result;
}

const char *on_server(const char *name)
{
	static char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/%s", backing, name);
	return path;
}

const char *fresh_data(size_t length)
{
	static uint64_t word;

	for (size_t at = 0; at < length; at += sizeof(word)) {
		uint64_t bytes =
			++word * 0x9e3779b97f4a7c15 | 0x0101010101010101;

		memcpy(buffer + at, &bytes, sizeof(bytes));
	}
	return buffer;
}

const char *put(const char *name, size_t size, mode_t mode)
{
	int fd = MUST(open(on_server(name), O_WRONLY | O_CREAT, 0));

	MUST(write(fd, fresh_data(size), size));
	MUST(fchmod(fd, mode));
	MUST(close(fd));
	return name;
}

void put_acl(const char *name, const char *key, uid_t user, int rights)
{
	MUST(setxattr(on_server(name), key, buffer, make_acl(user, rights), 0));
}

void await_tick(void)
{
	struct timespec tick;

	clock_getres(CLOCK_REALTIME_COARSE, &tick);
	tick.tv_nsec *= 2;
	nanosleep(&tick, NULL);
}

void reopen(const char *name)
{
	MUST(close(MUST(open(name, O_RDONLY))));
}

void become(uid_t user)
{
	MUST(seteuid(0));
	MUST(setgroups(0, NULL));
	MUST(setegid(user));
	MUST(seteuid(user));
	printf("as user %u\n", user);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*ask)(void);
	} topics[] = {
		{ "xattrs", ask_about_xattrs },
		{ "acls", ask_about_acls },
		{ "ranges", ask_about_ranges },
		{ "costs", ask_about_costs },
	};

	for (size_t i = 0; argc == 4 && i < sizeof(topics) / sizeof(*topics);
	     i++) {
		if (strcmp(argv[1], topics[i].name) != 0)
			continue;
		backing = argv[3];
		MUST(chdir(argv[2]));
		topics[i].ask();
		return 0;
	}
	errx(2, "usage: answers xattrs|acls|ranges|costs FOLDER BACKING");
}
