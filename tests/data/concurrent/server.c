// SPDX-License-Identifier: BSD-3-Clause
#include "tests/data/concurrent/server.h"

#include <err.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <time.h>
#include <unistd.h>

#include "tests/data/concurrent/file.h"
#include "tests/data/concurrent/history.h"
#include "tests/data/concurrent/run.h"

/* Odd while the file system is away. */
static atomic_uint *absences;

static struct path server_path(const char *name)
{
	return path_below(run.backing, name);
}

void server_begin_round(void)
{
	absences = shared_renew(absences, sizeof(*absences));
	server_mkdir("");
}

void server_mkdir(const char *name)
{
	if (mkdir(server_path(name).text, 0755))
		err(2, "%s", server_path(name).text);
}

void server_put(const char *name, const char *data, size_t length)
{
	int fd = open(server_path(name).text, O_WRONLY | O_CREAT, 0644);

	if (fd < 0 || (length && write(fd, data, length) != (long)length) ||
	    close(fd))
		err(2, "%s", server_path(name).text);
}

void server_sync(void)
{
	int fd = open(run.backing, O_RDONLY);

	if (fd < 0 || syncfs(fd) || close(fd))
		err(2, "%s", run.backing);
}

static int remove_one(const char *path, const struct stat *st, int type,
		      struct FTW *position)
{
	(void)position;
	/* The server may keep the file open, and with it its space. */
	if (type == FTW_F && st->st_size && truncate(path, 0) &&
	    errno != ENOENT)
		return -1;
	return remove(path) && errno != ENOENT ? -1 : 0;
}

void server_end_round(void)
{
	/* A killed worker's last call may still add or remove a name. */
	while (nftw(server_path("").text, remove_one, 8,
		    FTW_DEPTH | FTW_PHYS)) {
		if (errno != ENOTEMPTY && errno != ENOENT)
			err(2, "cannot remove %s", server_path("").text);
		if (access(server_path("").text, F_OK))
			return;
	}
}

void server_set_away(bool away)
{
	if (*absences % 2 != away)
		++*absences;
}

static unsigned int await_presence(void)
{
	unsigned int seen;

	while ((seen = *absences) % 2)
		nap_ms(10);
	return seen;
}

static long read_once(const char *name, char *data, size_t length,
		      size_t offset)
{
	int fd = open(server_path(name).text, O_RDONLY);
	long count;

	if (fd < 0)
		return -errno;
	count = pread(fd, data, length, offset);
	if (count < 0)
		count = -errno;
	close(fd);
	return count;
}

long server_read(const char *name, char *data, size_t length, size_t offset)
{
	struct event *event = history_begin(name, "on the server: read %zu+%zu",
					    offset, length);
	unsigned int seen;
	long count;

	do {
		seen = await_presence();
		count = read_once(name, data, length, offset);
	} while (seen != *absences);
	return history_end(event, count);
}

long server_file_type(const char *name)
{
	unsigned int seen;
	struct stat st;
	long type;

	do {
		seen = await_presence();
		type = lstat(server_path(name).text, &st) ?
			       -errno :
			       (long)(st.st_mode & S_IFMT);
	} while (seen != *absences);
	return type;
}

long server_attribute(const char *name, const char *key, char *value,
		      size_t room)
{
	return CALL(name, getxattr(server_path(name).text, key, value, room),
		    "on the server: get %s", key);
}

static int64_t read_clock(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * 1000000000 + now.tv_nsec;
}

void server_await_tick(void)
{
	int64_t began = read_clock(CLOCK_REALTIME);

	while (read_clock(CLOCK_REALTIME_COARSE) <= began)
		nap_ms(1);
}
