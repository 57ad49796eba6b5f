/* SPDX-License-Identifier: BSD-3-Clause */
/* Files get their sizes before a job starts. fio does that only on a disk. */
#ifndef TOOLS_FIO_LAYOUT_H
#define TOOLS_FIO_LAYOUT_H

#include "tools/fio/job.h"

/* Tells fio the present sizes, and then extends the files that are short. */
int layout_files(struct thread_data *td, struct rdmanfs_fs *fs);
/* Tells it the new ones, once it has placed the job's I/O by the old. */
void layout_publish_sizes(struct thread_data *td);

#endif
