// SPDX-License-Identifier: BSD-3-Clause
#include "tests/data/concurrent/file.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/data/concurrent/run.h"

char buffer[MAX_SIZE + 4096] __attribute__((aligned(4096)));

struct path path_below(const char *root, const char *name)
{
	struct path path;

	snprintf(path.text, sizeof(path.text), "%s/round-%u/%s", root,
		 run.round, name);
	return path;
}

struct path path_of(const char *name)
{
	return path_below(run.mounts[run.mount], name);
}

void private_name(char name[MAX_NAME], const char *kind)
{
	static unsigned int serial;

	snprintf(name, MAX_NAME, "%s-%d-%u", kind, getpid(), ++serial);
}

static const char *mode_name(int mode)
{
	return mode & O_APPEND ? " O_APPEND" :
	       mode & O_DIRECT ? " O_DIRECT" :
				 "";
}

void file_open(struct file *file, const char *name, int flags)
{
	*file = (struct file){ .mode = flags & (O_APPEND | O_DIRECT) };
	snprintf(file->name, sizeof(file->name), "%s", name);
	file->fd = MUST(name, open(path_of(name).text, flags, 0644),
			"open %s%s%s%s",
			(flags & O_ACCMODE) == O_RDONLY ? "O_RDONLY" : "O_RDWR",
			flags & O_CREAT ? " O_CREAT" : "",
			flags & O_TRUNC ? " O_TRUNC" : "", mode_name(flags));
}

/* A second descriptor would do, but its close would end a POSIX lock. */
void file_set_mode(struct file *file, int mode)
{
	if (file->mode != mode && fcntl(file->fd, F_SETFL, mode))
		violation(CALLS_SUCCEED, file->name, "F_SETFL%s: %s",
			  mode_name(mode), strerror(errno));
	file->mode = mode;
}

size_t file_size(const struct file *file)
{
	struct stat st;

	if (one_in(2))
		return MUST(file->name, lseek(file->fd, 0, SEEK_END),
			    "lseek fd %d to the end", file->fd);
	return MUST(file->name, fstat(file->fd, &st) ? -1 : st.st_size,
		    "fstat fd %d for the size", file->fd);
}

void file_truncate(const struct file *file, size_t size)
{
	MUST(file->name, ftruncate(file->fd, size), "ftruncate fd %d to %zu",
	     file->fd, size);
}

void file_allocate(const struct file *file, size_t offset, size_t length)
{
	MUST(file->name, fallocate(file->fd, 0, offset, length),
	     "allocate fd %d %zu+%zu", file->fd, offset, length);
}

void file_punch(const struct file *file, size_t offset, size_t length)
{
	MUST(file->name,
	     fallocate(file->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
		       offset, length),
	     "punch fd %d %zu+%zu", file->fd, offset, length);
}

void file_map(struct file *file, size_t length)
{
	file->map = mmap(NULL, length, PROT_READ | PROT_WRITE, MAP_SHARED,
			 file->fd, 0);
	if (file->map == MAP_FAILED)
		violation(CALLS_SUCCEED, file->name, "mmap: %s",
			  strerror(errno));
	file->map_length = length;
}

void file_sync(const struct file *file)
{
	MUST(file->name, fsync(file->fd), "fsync fd %d", file->fd);
}

void file_close(struct file *file)
{
	if (file->map)
		munmap(file->map, file->map_length);
	file->map = NULL;
	MUST(file->name, close(file->fd), "close fd %d", file->fd);
	file->fd = -1;
}

static int fork_and_wait(void)
{
	pid_t child = fork();

	if (!child)
		_exit(0);
	return child < 0 || waitpid(child, NULL, 0) < 0 ? -1 : 0;
}

void file_close_in_child(const struct file *file)
{
	MUST(file->name, fork_and_wait(), "fork a child that exits");
}

void file_close_duplicate(const struct file *file)
{
	int copy = MUST(file->name, dup(file->fd), "dup fd %d", file->fd);

	CALL(file->name, close(copy), "close fd %d", copy);
}

bool on_kernels_client(void)
{
	struct statfs st;

	return !statfs(path_of("").text, &st) && st.f_type == NFS_SUPER_MAGIC;
}

static const char *const lock_names[] = {
	[POSIX_LOCK] = "POSIX lock",
	[OFD_LOCK] = "OFD lock",
	[FLOCK] = "flock",
};

static int set_lock(int fd, enum lock_kind kind, bool take, bool wait)
{
	struct flock range = { .l_type = take ? F_WRLCK : F_UNLCK };

	if (kind == FLOCK)
		return flock(fd,
			     (take ? LOCK_EX : LOCK_UN) | (wait ? 0 : LOCK_NB));
	if (kind == OFD_LOCK)
		return fcntl(fd, wait ? F_OFD_SETLKW : F_OFD_SETLK, &range);
	return fcntl(fd, wait ? F_SETLKW : F_SETLK, &range);
}

bool file_lock(const struct file *file, enum lock_kind kind, bool wait)
{
	long result = CALL(file->name, set_lock(file->fd, kind, true, wait),
			   "%s %s on fd %d", wait ? "wait for" : "try",
			   lock_names[kind], file->fd);

	if (result && (wait || result != -EAGAIN))
		violation(CALLS_SUCCEED, file->name, "%s: %s", lock_names[kind],
			  strerror(-result));
	return !result;
}

void file_unlock(const struct file *file, enum lock_kind kind)
{
	MUST(file->name, set_lock(file->fd, kind, false, false),
	     "end %s on fd %d", lock_names[kind], file->fd);
}
