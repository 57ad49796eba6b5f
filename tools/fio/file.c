// SPDX-License-Identifier: BSD-3-Clause
#include "tools/fio/file.h"

#define FILE_MODE 0644
#define FOLDER_MODE 0755

/* Other jobs and hosts may be making the same ones. */
static int make_folders(struct rdmanfs_fs *fs, const char *path)
{
	char folder[PATH_MAX];

	snprintf(folder, sizeof(folder), "%s", path);
	for (char *end = folder + strspn(folder, "/"); (end = strchr(end, '/'));
	     end++) {
		int rc;

		*end = '\0';
		rc = rdmanfs_fs_mkdir(fs, folder, FOLDER_MODE, NULL);
		if (rc && rc != -EEXIST)
			return rc;
		*end = '/';
	}
	return 0;
}

int file_open_in(struct thread_data *td, struct rdmanfs_fs *fs,
		 const char *path, int flags, struct rdmanfs_fs_file **file)
{
	int rc = rdmanfs_fs_open(fs, path, flags, FILE_MODE, file, NULL);

	if (rc == -ENOENT && (flags & O_CREAT)) {
		rc = make_folders(fs, path);
		if (!rc)
			rc = rdmanfs_fs_open(fs, path, flags, FILE_MODE, file,
					     NULL);
	}
	return rc ? job_fail(td, rc, "cannot open %s", rdmanfs_last_error()) :
		    0;
}

int file_create_flag(const struct thread_data *td)
{
	return td->o.allow_create && !read_only ? O_CREAT : 0;
}

int file_open(struct thread_data *td, struct fio_file *f)
{
	int flags = (int)td->o.sync_io | (td->o.odirect ? O_DIRECT : 0);
	struct rdmanfs_fs_file *file = NULL;

	if (td_write(td) && !read_only)
		flags |= O_RDWR | file_create_flag(td);
	if (file_open_in(td, job_of(td)->fs, f->file_name, flags, &file))
		return 1;
	FILE_SET_ENG_DATA(f, file);
	return 0;
}

/* fio ignores what most of its closes return, so the job is failed here. */
int file_close(struct thread_data *td, struct fio_file *f)
{
	struct rdmanfs_fs_file *file = FILE_ENG_DATA(f);
	int rc;

	if (!file)
		return 0;
	FILE_SET_ENG_DATA(f, NULL);
	rc = rdmanfs_fs_close(file, NULL);
	if (!rc || (td->o.fill_device && (rc == -ENOSPC || rc == -EDQUOT)))
		return 0;
	job_fail(td, rc, "cannot close %s: %s", f->file_name, strerror(-rc));
	return -rc;
}

int file_unlink(struct thread_data *td, struct fio_file *f)
{
	int rc;

	if (!job_of(td) || read_only)
		return 0;
	/* fio unlinks first, which would cost a rename to a ".nfs" name. */
	file_close(td, f);
	rc = rdmanfs_fs_unlink(job_of(td)->fs, f->file_name, NULL);
	if (!rc || rc == -ENOENT)
		return 0;
	job_fail(td, rc, "cannot remove %s", rdmanfs_last_error());
	return -rc;
}
