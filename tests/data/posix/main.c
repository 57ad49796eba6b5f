// SPDX-License-Identifier: BSD-3-Clause
/*
 * posix-cases names|data|rights|locks|sharing|errors|writeback MOUNTED BACKING
 *
 * What system calls do on a mount. The two folders are one, as the client and
 * the server see it. Set POSIX_WRITEBACK if the mount has that option.
 */
#include "tests/data/posix/posix.h"

#include <dirent.h>
#include <err.h>
#include <grp.h>

#include "tools/common/clock.h"

int server = -1;
bool writeback;
static int mounted_top, server_top;

int enter_folder(void **state)
{
	char name[] = "case-XXXXXX";

	(void)state;
	if (fchdir(mounted_top) || !mkdtemp(name) || chmod(name, 0777) ||
	    chdir(name))
		return -1;
	server = openat(server_top, name, O_RDONLY | O_DIRECTORY);
	return server < 0 ? -1 : 0;
}

int leave_folder(void **state)
{
	(void)state;
	become(0, 0);
	return close(server);
}

int outcome(long result)
{
	return result < 0 ? errno : 0;
}

void become(uid_t user, gid_t group)
{
	assert_ok(seteuid(0));
	assert_ok(setgroups(group ? 1 : 0, &group));
	assert_ok(setegid(user));
	assert_ok(seteuid(user));
}

int open_ok(const char *path, int flags)
{
	int fd = open(path, flags, 0644);

	assert_ok(fd);
	return fd;
}

void put(int dir, const char *path, int flags, const char *text)
{
	int fd = openat(dir, path, O_WRONLY | O_CREAT | flags, 0644);

	assert_ok(fd);
	assert_int_equal(write(fd, text, strlen(text)), strlen(text));
	assert_ok(close(fd));
}

void make_file(const char *path, const char *text)
{
	put(AT_FDCWD, path, O_EXCL, text);
}

const char *contents_of(int fd)
{
	static char text[256];
	ssize_t count = pread(fd, text, sizeof(text) - 1, 0);

	assert_ok(count);
	text[count < 0 ? 0 : count] = '\0';
	return text;
}

const char *contents(int dir, const char *path)
{
	int fd = openat(dir, path, O_RDONLY);
	const char *text;

	assert_ok(fd);
	text = contents_of(fd);
	close(fd);
	return text;
}

struct stat stat_at(int dir, const char *path)
{
	struct stat st;

	assert_ok(fstatat(dir, path, &st, AT_SYMLINK_NOFOLLOW));
	return st;
}

int count_names(int dir, const char *prefix)
{
	struct dirent **names;
	int total = scandirat(dir, ".", &names, NULL, NULL), count = 0;

	assert_ok(total);
	for (int i = 0; i < total; i++) {
		const char *name = names[i]->d_name;

		count += strcmp(name, ".") != 0 && strcmp(name, "..") != 0 &&
			 !strncmp(name, prefix, strlen(prefix));
		free(names[i]);
	}
	free(names);
	return count;
}

/* The coarse clock stands still while the processor that drives it is held. */
void let_time_pass(void)
{
	struct timespec began, coarse;

	clock_gettime(CLOCK_REALTIME, &began);
	do {
		usleep(10000); /* the longest tick of a server elsewhere */
		clock_gettime(CLOCK_REALTIME_COARSE, &coarse);
	} while (timespec_ns(coarse) <= timespec_ns(began));
}

int main(int argc, char **argv)
{
	if (argc != 4)
		errx(2, "usage: posix-cases GROUP MOUNTED BACKING");
	umask(0);
	writeback = getenv("POSIX_WRITEBACK");
	mounted_top = open(argv[2], O_PATH | O_DIRECTORY);
	server_top = open(argv[3], O_PATH | O_DIRECTORY);
	if (mounted_top < 0 || server_top < 0)
		err(2, "cannot open the folders");
	if (!strcmp(argv[1], "names"))
		return run_name_cases();
	if (!strcmp(argv[1], "data"))
		return run_data_cases();
	if (!strcmp(argv[1], "rights"))
		return run_right_cases();
	if (!strcmp(argv[1], "locks"))
		return run_lock_cases();
	if (!strcmp(argv[1], "sharing"))
		return run_sharing_cases();
	if (!strcmp(argv[1], "errors"))
		return run_error_cases();
	if (!strcmp(argv[1], "writeback"))
		return run_writeback_cases();
	errx(2, "there is no group %s", argv[1]);
}
