/* SPDX-License-Identifier: BSD-3-Clause */
/* A job's files, whose names are paths below its target. */
#ifndef TOOLS_FIO_FILE_H
#define TOOLS_FIO_FILE_H

#include "tools/fio/job.h"

/* With O_CREAT it also makes the folders. Returns 0, or fails the job. */
int file_open_in(struct thread_data *td, struct rdmanfs_fs *fs,
		 const char *path, int flags, struct rdmanfs_fs_file **file);
/* O_CREAT if the job may create files, else 0. */
int file_create_flag(const struct thread_data *td);

/* fio's hooks */
int file_open(struct thread_data *td, struct fio_file *f);
int file_close(struct thread_data *td, struct fio_file *f);
int file_unlink(struct thread_data *td, struct fio_file *f);

#endif
