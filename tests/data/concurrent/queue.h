/* SPDX-License-Identifier: BSD-3-Clause */
#ifndef TESTS_DATA_CONCURRENT_QUEUE_H
#define TESTS_DATA_CONCURRENT_QUEUE_H

#include "tests/data/concurrent/route.h"

/* Asynchronous I/O, with a transfer cut into many pieces. One at a time. */

#define QUEUE_DEPTH 256
#define QUEUE_PIECE 1024UL /* or a multiple */

void queue_reads(int fd, const struct transfer *transfer);
/* Returns as read(2) does. */
long queue_finish(void);

/* Routes that do both steps. */
long by_queued_reads(struct file *file, const struct transfer *transfer);
long by_queued_writes(struct file *file, const struct transfer *transfer);

#endif
