// SPDX-License-Identifier: BSD-3-Clause
#include "tools/rdmanfs/cp/file.h"

#include <sys/param.h>
#include <unistd.h>

#include "tools/rdmanfs/cp/stop.h"

int file_open(struct file *file, const struct place *place, const char *name,
	      int flags, mode_t mode)
{
	*file = (struct file){ .fs = place->fs, .fd = -1 };
	if (place->fs)
		return rdmanfs_fs_open(place->fs, name, flags,
				       place_less_umask(mode), &file->remote,
				       PLACE_CALL(place));
	file->fd = openat(place->fd, name, flags | O_CLOEXEC | O_NOCTTY, mode);
	return file->fd < 0 ? -errno : 0;
}

int file_open_standard(struct file *file, int fd)
{
	*file = (struct file){ .fd = dup(fd), .is_stream = true };
	return file->fd < 0 ? -errno : 0;
}

int file_close(struct file *file)
{
	int rc = 0;

	if (file->remote)
		rc = rdmanfs_fs_close(file->remote, NULL);
	else if (file->fd >= 0)
		rc = or_errno(close(file->fd));
	*file = FILE_CLOSED;
	return rc;
}

int file_stat(const struct file *file, struct stat *st)
{
	return file->fs ? rdmanfs_fs_fstat(file->remote, st, NULL) :
			  or_errno(fstat(file->fd, st));
}

int file_read(const struct file *file, void *buffer, size_t size,
	      uint64_t offset)
{
	size_t done = 0;

	if (file->fs)
		return rdmanfs_fs_pread(file->remote, buffer, size, offset,
					NULL);
	if (file->is_stream)
		return or_errno(read(file->fd, buffer, size));
	while (done < size) {
		ssize_t count = pread(file->fd, (char *)buffer + done,
				      size - done, (off_t)(offset + done));

		if (count < 0)
			return -errno;
		if (!count)
			break;
		done += (size_t)count;
	}
	return (int)done;
}

/* A server's writes return once copied, so the library keeps many in flight. */
int file_write(const struct file *file, const void *data, size_t size,
	       uint64_t offset)
{
	if (file->fs) {
		int rc = rdmanfs_fs_pwrite(file->remote, data, size, offset,
					   NULL);

		return MIN(rc, 0);
	}
	for (size_t done = 0; done < size;) {
		const char *next = (const char *)data + done;
		ssize_t count;

		if (stop_check())
			return -EINTR;
		count = file->is_stream ? write(file->fd, next, size - done) :
					  pwrite(file->fd, next, size - done,
						 (off_t)(offset + done));
		if (count < 0)
			return -errno;
		done += (size_t)count;
	}
	return 0;
}

int file_seek(const struct file *file, uint64_t offset, int whence,
	      uint64_t *found)
{
	off_t result;

	if (file->fs)
		return rdmanfs_fs_lseek(file->remote, offset, whence, found,
					NULL);
	result = lseek(file->fd, (off_t)offset, whence);
	*found = (uint64_t)result;
	return result < 0 ? -errno : 0;
}

int file_truncate(const struct file *file, uint64_t size)
{
	return file->fs ? rdmanfs_fs_ftruncate(file->remote, size, NULL) :
			  or_errno(ftruncate(file->fd, (off_t)size));
}

int file_sync(const struct file *file)
{
	return file->fs ? rdmanfs_fs_fsync(file->remote, NULL) :
			  or_errno(fdatasync(file->fd));
}

int file_read_whole(const struct place *place, const char *name, bool follow,
		    void *buffer, size_t size, struct stat *st)
{
	struct file file;
	int count, rc;

	if (place->fs)
		return rdmanfs_fs_read_file(place->fs, name, buffer, size, st,
					    PLACE_CALL(place));
	count = file_open(&file, place, name, O_RDONLY | O_NONBLOCK | (follow ? 0 : O_NOFOLLOW), 0) ?:
			file_read(&file, buffer, size, 0);
	rc = count < 0 ? count : file_stat(&file, st);
	file_close(&file);
	return rc ?: count;
}

int file_write_new(const struct place *place, const char *name,
		   const void *data, size_t size, mode_t mode)
{
	struct file file;
	int rc, closed;

	/* O_EXCL would fail a call that is repeated after a lost session. */
	if (place->fs) {
		rc = rdmanfs_fs_write_file(place->fs, name, data, size, 0,
					   place_less_umask(mode),
					   PLACE_CALL(place));
		return MIN(rc, 0);
	}
	rc = file_open(&file, place, name, O_WRONLY | O_CREAT | O_EXCL, mode) ?:
		     file_write(&file, data, size, 0);
	closed = file_close(&file);
	return rc ?: closed;
}
