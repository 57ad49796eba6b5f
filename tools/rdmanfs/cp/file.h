/* SPDX-License-Identifier: BSD-3-Clause */
/* An open file, here or on a server. Results are as in place.h. */
#ifndef TOOLS_RDMANFS_CP_FILE_H
#define TOOLS_RDMANFS_CP_FILE_H

#include "tools/rdmanfs/cp/place.h"

struct file {
	struct rdmanfs_fs *fs; /* NULL if it is local */
	struct rdmanfs_fs_file *remote;
	int fd;
	bool is_stream; /* offsets are ignored */
};

#define FILE_CLOSED ((struct file){ .fd = -1 })

/* Closing is safe after a failed open, and twice. */
int file_open(struct file *file, const struct place *place, const char *name,
	      int flags, mode_t mode);
int file_open_standard(struct file *file, int fd);
int file_close(struct file *file);

int file_stat(const struct file *file, struct stat *st);
/* It blocks, and is short only at the end of a regular file. */
int file_read(const struct file *file, void *buffer, size_t size,
	      uint64_t offset);
/* Returns 0 once all is written. */
int file_write(const struct file *file, const void *data, size_t size,
	       uint64_t offset);
int file_seek(const struct file *file, uint64_t offset, int whence,
	      uint64_t *found);
int file_truncate(const struct file *file, uint64_t size);
int file_sync(const struct file *file);

/* These take one round trip where the server allows. */
int file_read_whole(const struct place *place, const char *name, bool follow,
		    void *buffer, size_t size, struct stat *st);
/* For a name that no one else would choose. Returns 0. */
int file_write_new(const struct place *place, const char *name,
		   const void *data, size_t size, mode_t mode);

#endif
