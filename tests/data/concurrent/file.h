/* SPDX-License-Identifier: BSD-3-Clause */
#ifndef TESTS_DATA_CONCURRENT_FILE_H
#define TESTS_DATA_CONCURRENT_FILE_H

#include <limits.h>
#include <stddef.h>

#include "tests/data/concurrent/history.h"

/* More than two READs or WRITEs of the largest size. */
#define MAX_SIZE (2200 << 10)

/* For the data of one call, with room to see that a file is too long. */
extern char buffer[MAX_SIZE + 4096];

struct path {
	char text[PATH_MAX];
};

/* Names are relative to the round's folder. */
struct path path_below(const char *root, const char *name);
/* Through this worker's mount. */
struct path path_of(const char *name);
/* Makes a name that nobody else uses. */
void private_name(char name[MAX_NAME], const char *kind);

/* An open file on this worker's mount. A failed call is a violation. */
struct file {
	char name[MAX_NAME];
	int fd;
	int mode; /* O_APPEND, O_DIRECT or 0 */
	char *map; /* of the whole file, if it is mapped for good */
	size_t map_length;
	bool has_stores; /* mapped ones, since its last direct I/O */
};

void file_open(struct file *file, const char *name, int flags);
void file_set_mode(struct file *file, int mode);
size_t file_size(const struct file *file);
void file_truncate(const struct file *file, size_t size);
void file_allocate(const struct file *file, size_t offset, size_t length);
void file_punch(const struct file *file, size_t offset, size_t length);
/* Until the close, so that no munmap(2) writes its stores out. */
void file_map(struct file *file, size_t length);
void file_sync(const struct file *file);
void file_close(struct file *file);

/* Each ends in a close that is not the last, whose result nobody sees. */
void file_close_in_child(const struct file *file);
void file_close_duplicate(const struct file *file);

/* Whether this worker's mount is the kernel's NFS client. */
bool on_kernels_client(void);

enum lock_kind {
	POSIX_LOCK,
	OFD_LOCK,
	FLOCK
};

/* These cover the whole file. Returns false if the lock is taken. */
bool file_lock(const struct file *file, enum lock_kind kind, bool wait);
void file_unlock(const struct file *file, enum lock_kind kind);

#endif
