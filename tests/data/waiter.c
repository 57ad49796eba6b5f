// SPDX-License-Identifier: BSD-3-Clause
/*
 * waiter HOW FILE
 *
 * Opens the file, says "ready", and after a line of input uses it, for tests of
 * a process that waits for the server. It counts a SIGALRM every 20 ms, and
 * says "alarmed" at the end if any came. HOW is one of:
 *
 *   read, direct  a read of 4 KiB, buffered or not
 *   fsync         a write, "written", and an fsync
 *   pause         a write, "written", and no more
 *   map           the same through a mapping
 *   msync         the same, and an msync and an fsync
 *   open, list    an open of the file, or a listing of its folder
 *   stat          a look-up of a name beside the file
 *   lock          a write lock by fcntl(2)
 */
#include <dirent.h>
#include <err.h>
#include <fcntl.h>
#include <libgen.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <unistd.h>

static volatile sig_atomic_t alarms;

static void count_alarm(int number)
{
	(void)number;
	alarms = 1;
}

static char *map; /* it lasts until the exit */

static int store(int fd, const char *text)
{
	map = mmap(NULL, 1, PROT_WRITE, MAP_SHARED, fd, 0);
	if (map == MAP_FAILED)
		return -1;
	stpcpy(map, text);
	return 0;
}

static long use(const char *how, char *path, int fd)
{
	static struct dirent **names;
	bool mapped = !strcmp(how, "map") || !strcmp(how, "msync");
	static char block[4096] __attribute__((aligned(4096))) = "written";

	if (!strcmp(how, "stat")) {
		(void)snprintf(block, sizeof(block), "%s.other", path);
		return access(block, F_OK);
	}
	if (!strcmp(how, "open"))
		return open(path, O_RDONLY);
	if (!strcmp(how, "list"))
		return scandir(dirname(path), &names, NULL, alphasort);
	if (!strcmp(how, "lock"))
		return lockf(fd, F_TLOCK, 0);
	if (!strcmp(how, "read") || !strcmp(how, "direct"))
		return read(fd, block, sizeof(block));
	if (mapped ? store(fd, block) : write(fd, block, strlen(block)) < 0)
		return -1;
	puts("written");
	if (!strcmp(how, "msync"))
		return msync(map, 1, MS_SYNC) ?: fsync(fd);
	if (!strcmp(how, "fsync"))
		return fsync(fd);
	for (;;)
		pause();
}

int main(int argc, char **argv)
{
	struct itimerval often = { { 0, 20000 }, { 0, 20000 } };
	int fd;

	if (argc != 3)
		errx(2, "usage: waiter HOW FILE");
	fd = open(argv[2], O_RDWR | (strcmp(argv[1], "direct") ? 0 : O_DIRECT));
	if (fd < 0)
		err(1, "%s", argv[2]);
	setlinebuf(stdout);
	puts("ready");
	(void)getchar();
	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = count_alarm },
		  NULL);
	setitimer(ITIMER_REAL, &often, NULL);
	if (use(argv[1], argv[2], fd) < 0)
		err(1, "%s", argv[1]);
	if (alarms)
		puts("alarmed");
	return 0;
}
