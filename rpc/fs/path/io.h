/* SPDX-License-Identifier: BSD-3-Clause */
/* Moving a request's "transfer" through op->file. */
#ifndef RPC_FS_PATH_IO_H
#define RPC_FS_PATH_IO_H

#include "rpc/fs/path/request.h"

/* Copies the vector. */
int path_transfer_init(struct path_transfer *transfer, const struct iovec *iov,
		       int iovcnt, uint64_t offset);

/* The next step gets the count. */
void path_read(struct fs_op *op, fs_step_fn next);
void path_write(struct fs_op *op, fs_step_fn next);

#endif
