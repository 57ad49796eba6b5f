/* SPDX-License-Identifier: BSD-3-Clause */
/* What the engine keeps for one of fio's jobs: a client of its own. */
#ifndef TOOLS_FIO_JOB_H
#define TOOLS_FIO_JOB_H

#include <config-host.h> /* fio's other headers need it first */

#include <fio.h>
#include <rdmanfs_fs.h>

struct job_options {
	struct thread_data *td; /* fio puts it first */
	char *target;
	char *options;
};

struct job {
	struct rdmanfs_fs *fs;
	struct queue *queue;
};

static inline struct job *job_of(const struct thread_data *td)
{
	return td->io_ops_data;
}

/* These three return 0 or, as fio's hooks do, 1 once the job has its error. */
int job_connect(struct thread_data *td, struct rdmanfs_fs **fs);
int job_disconnect(struct thread_data *td, struct rdmanfs_fs *fs);
/* Prints the cause, unless the job has failed already. */
int job_fail(struct thread_data *td, int status, const char *format, ...)
	__attribute__((format(printf, 3, 4)));

#endif
