// SPDX-License-Identifier: BSD-3-Clause
/*
 * file-steps FILE
 *
 * Holds a file open, follows one line of input at a time, and answers "ok":
 *
 *   write LETTER OFFSET LENGTH
 *   map LETTER OFFSET LENGTH     maps the file up to there, and stores
 *   store LETTER OFFSET LENGTH   into the mapping, which outlives a close
 *   list FOLDER                  into the mapping's first page
 *   truncate SIZE
 *   fsync
 *   close
 */
#include <dirent.h>
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static char *map;
static char *rest; /* of the line */

static const char *next_word(void)
{
	const char *word = strtok_r(NULL, " \n", &rest);

	if (!word)
		errx(2, "an argument is missing");
	return word;
}

static size_t next_number(void)
{
	return strtoul(next_word(), NULL, 10);
}

static int fill(int fd, const char *how)
{
	char letter = *next_word();
	size_t offset = next_number();
	size_t length = next_number();

	if (!strcmp(how, "write")) {
		char *data = malloc(length);
		ssize_t count;

		if (!data)
			return -1;
		count = pwrite(fd, memset(data, letter, length), length,
			       offset);
		free(data);
		return count == (ssize_t)length ? 0 : -1;
	}
	if (!strcmp(how, "map"))
		map = mmap(NULL, offset + length, PROT_WRITE, MAP_SHARED, fd,
			   0);
	if (!map || map == MAP_FAILED)
		return -1;
	memset(map + offset, letter, length);
	return 0;
}

static int list(const char *folder)
{
	int fd = open(folder, O_RDONLY | O_DIRECTORY);

	if (fd < 0 || getdents64(fd, map, getpagesize()) <= 0)
		return -1;
	return close(fd);
}

static int follow(int fd, const char *step)
{
	if (!strcmp(step, "list"))
		return list(next_word());
	if (!strcmp(step, "truncate"))
		return ftruncate(fd, next_number());
	if (!strcmp(step, "fsync"))
		return fsync(fd);
	if (!strcmp(step, "close"))
		return close(fd);
	return fill(fd, step);
}

int main(int argc, char **argv)
{
	char line[100];
	int fd;

	if (argc != 2)
		errx(2, "usage: file-steps FILE");
	fd = open(argv[1], O_RDWR | O_CREAT, 0600);
	if (fd < 0)
		err(1, "%s", argv[1]);
	setlinebuf(stdout);
	while (fgets(line, sizeof(line), stdin)) {
		const char *step = strtok_r(line, " \n", &rest);

		if (step && follow(fd, step))
			err(1, "%s", step);
		puts("ok");
	}
	return 0;
}
