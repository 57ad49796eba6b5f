// SPDX-License-Identifier: BSD-3-Clause
#include "tools/fio/layout.h"

#include <sys/param.h>

#include "tools/fio/file.h"

#define PIECE_BYTES (1U << 20)

static uint64_t needed_size(const struct fio_file *f)
{
	return f->file_offset + f->io_size;
}

static bool is_short(const struct fio_file *f)
{
	return f->real_file_size < needed_size(f);
}

static int find_size(struct thread_data *td, struct rdmanfs_fs *fs,
		     struct fio_file *f)
{
	struct stat st;
	int rc = rdmanfs_fs_stat(fs, f->file_name, &st, NULL);

	/* fio took the type from this machine's file of that name. */
	f->filetype = FIO_TYPE_FILE;
	f->real_file_size = rc ? 0 : st.st_size;
	if (rc && rc != -ENOENT)
		return job_fail(td, rc, "%s", rdmanfs_last_error());
	if (!rc && !S_ISREG(st.st_mode))
		return job_fail(td, -EINVAL, "%s is not a regular file",
				f->file_name);
	return 0;
}

/*
 * Sets each file's offset and extent. fio will do that only after our set-up,
 * so it is asked now, on a copy of the job that draws the same random sizes.
 */
static int place_io(struct thread_data *td)
{
	struct ioengine_ops no_hooks = { .name = td->io_ops->name };
	struct thread_data *copy = malloc(sizeof(*copy));
	int failed;

	if (!copy)
		return job_fail(td, -ENOMEM, "out of memory");
	memcpy(copy, td, sizeof(*copy));
	copy->io_ops = &no_hooks;
	failed = setup_files(copy);
	free(copy);
	if (failed)
		td_verror(td, EINVAL, "setup_files");
	return failed;
}

static int fill(struct thread_data *td, struct rdmanfs_fs_file *file,
		uint64_t start, uint64_t end)
{
	void *piece = malloc(PIECE_BYTES);
	int rc = piece ? 0 : -ENOMEM;
	struct stat st;

	for (uint64_t at = start; rc >= 0 && at < end && !td->terminate;
	     at += rc) {
		size_t count = MIN(end - at, PIECE_BYTES);

		fill_io_buffer(td, piece, count, count);
		rc = rdmanfs_fs_pwrite(file, piece, count, at, NULL);
	}
	free(piece);
	if (rc >= 0)
		rc = rdmanfs_fs_fsync(file, NULL);
	/* The next run would take a file with holes for a finished one. */
	if (rc && !rdmanfs_fs_fstat(file, &st, NULL) &&
	    (uint64_t)st.st_size <= end)
		rdmanfs_fs_ftruncate(file, start, NULL);
	return rc;
}

static bool needs_data(const struct thread_data *td)
{
	return td_read(td) || (td->o.overwrite && !td->o.file_append);
}

/*
 * Another host may be extending it too. So the size is read again, and a hole
 * is made by its last byte, which unlike a truncation can cut nothing off.
 */
static int grow(struct thread_data *td, struct rdmanfs_fs_file *file,
		uint64_t end)
{
	struct stat st;
	int rc = rdmanfs_fs_fstat(file, &st, NULL);

	if (rc || (uint64_t)st.st_size >= end)
		return rc;
	if (needs_data(td))
		return fill(td, file, st.st_size, end);
	if (td->o.fallocate_mode == FIO_FALLOCATE_NONE ||
	    td->o.fallocate_mode == FIO_FALLOCATE_KEEP_SIZE)
		return 0;
	rc = rdmanfs_fs_pwrite(file, "", 1, end - 1, NULL);
	return MIN(rc, 0);
}

static int extend(struct thread_data *td, struct rdmanfs_fs *fs,
		  const struct fio_file *f)
{
	struct rdmanfs_fs_file *file = NULL;
	int rc, closed;

	if (file_open_in(td, fs, f->file_name, O_WRONLY | file_create_flag(td),
			 &file))
		return 1;
	rc = grow(td, file, needed_size(f));
	closed = rdmanfs_fs_close(file, NULL);
	rc = rc ? rc : closed;
	return rc ? job_fail(td, rc, "cannot lay out %s: %s", f->file_name,
			     strerror(-rc)) :
		    0;
}

static void announce(struct thread_data *td)
{
	unsigned int i, count = 0;
	struct fio_file *f;
	uint64_t bytes = 0;

	for_each_file(td, f, i) {
		if (!is_short(f))
			continue;
		count++;
		bytes += needed_size(f) - f->real_file_size;
	}
	if (count && (output_format & FIO_OUTPUT_NORMAL))
		log_info("%s: Laying out %u file%s on the server (%llu MiB)\n",
			 td->o.name, count, count == 1 ? "" : "s",
			 (unsigned long long)(bytes >> 20));
}

int layout_files(struct thread_data *td, struct rdmanfs_fs *fs)
{
	struct fio_file *f;
	unsigned int i;

	for_each_file(td, f, i)
		if (find_size(td, fs, f))
			return 1;
	if (td->o.create_on_open || td->o.fill_device || read_only)
		return 0;
	if (place_io(td))
		return 1;
	announce(td);
	for_each_file(td, f, i)
		if (is_short(f) && !td->terminate && extend(td, fs, f))
			return 1;
	return 0;
}

void layout_publish_sizes(struct thread_data *td)
{
	struct fio_file *f;
	unsigned int i;

	for_each_file(td, f, i)
		if (is_short(f))
			f->real_file_size = needed_size(f);
}
