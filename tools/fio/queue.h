/* SPDX-License-Identifier: BSD-3-Clause */
/* A job's I/O, from fio's queueing of it to its reaping. */
#ifndef TOOLS_FIO_QUEUE_H
#define TOOLS_FIO_QUEUE_H

#include "tools/fio/job.h"

/* NULL if there is no memory. */
struct queue *queue_create(struct thread_data *td, struct rdmanfs_fs *fs);
/* After the disconnect, which runs the last callbacks. */
void queue_destroy(struct queue *queue);
/* Until no I/O is using its buffer. */
void queue_drain(struct queue *queue);

/* fio's hooks */
int queue_adopt(struct thread_data *td, struct io_u *io_u);
enum fio_q_status queue_add(struct thread_data *td, struct io_u *io_u);
int queue_commit(struct thread_data *td);
int queue_reap(struct thread_data *td, unsigned int least, unsigned int most,
	       const struct timespec *timeout);
struct io_u *queue_reaped(struct thread_data *td, int index);

#endif
