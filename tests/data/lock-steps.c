// SPDX-License-Identifier: BSD-3-Clause
/*
 * lock-steps FILE
 *
 * Holds a file open, follows one line of input at a time, and answers each with
 * "ok" or the name of an errno. TYPE is r, w or u; a length of 0 is to the end.
 *
 *   set TYPE OFFSET LENGTH     F_SETLK
 *   wait TYPE OFFSET LENGTH    F_SETLKW, which SIGUSR1 interrupts
 *   get TYPE OFFSET LENGTH     F_GETLK: answers "ok", or with the conflict
 *   flock TYPE                 does not wait
 *   write LETTER               one byte at the start, and fsync()
 *   touch                      opens the file a second time, and closes that
 *   switch                     opens it once more, for the steps that follow
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

static void ignore(int signal)
{
	(void)signal;
}

static int lock_range(int fd, int command, char *words)
{
	struct flock lock = {
		.l_type = *words == 'r' ? F_RDLCK :
			  *words == 'w' ? F_WRLCK :
					  F_UNLCK,
	};

	lock.l_start = strtol(words + 1, &words, 10);
	lock.l_len = strtol(words, NULL, 10);
	if (fcntl(fd, command, &lock))
		return -1;
	if (command != F_GETLK || lock.l_type == F_UNLCK)
		return 0;
	printf("%c %ld %ld\n", lock.l_type == F_RDLCK ? 'r' : 'w',
	       (long)lock.l_start, (long)lock.l_len);
	return 1;
}

/* Returns 1 if it has answered. */
static int follow(const char *path, int *current, const char *step, char *words)
{
	int fd = *current;

	if (!strcmp(step, "set"))
		return lock_range(fd, F_SETLK, words);
	if (!strcmp(step, "wait"))
		return lock_range(fd, F_SETLKW, words);
	if (!strcmp(step, "get"))
		return lock_range(fd, F_GETLK, words);
	if (!strcmp(step, "flock"))
		return flock(fd, LOCK_NB | (*words == 'r' ? LOCK_SH :
					    *words == 'w' ? LOCK_EX :
							    LOCK_UN));
	if (!strcmp(step, "write"))
		return pwrite(fd, words, 1, 0) == 1 ? fsync(fd) : -1;
	if (!strcmp(step, "touch"))
		return close(open(path, O_RDONLY));
	if (!strcmp(step, "switch")) {
		*current = open(path, O_RDWR);
		return *current < 0 ? -1 : 0;
	}
	errx(2, "unknown step: %s", step);
}

int main(int argc, char **argv)
{
	const struct sigaction interrupt = { .sa_handler = ignore };
	char line[100];
	int fd;

	if (argc != 2)
		errx(2, "usage: lock-steps FILE");
	sigaction(SIGUSR1, &interrupt, NULL);
	fd = open(argv[1], O_RDWR | O_CREAT, 0666);
	if (fd < 0)
		err(1, "%s", argv[1]);
	setlinebuf(stdout);
	while (fgets(line, sizeof(line), stdin)) {
		char *words;
		const char *step = strtok_r(line, " \n", &words);
		int rc = step ? follow(argv[1], &fd, step, words) : 0;

		if (rc <= 0)
			puts(rc ? strerrorname_np(errno) : "ok");
	}
	return 0;
}
