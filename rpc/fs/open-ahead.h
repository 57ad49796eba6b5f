/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A look-up for a user who expects the file to be opened and read next. Its one
 * call opens and reads the file too. All that stays of that is a delegation,
 * with the rights and the data that it vouches for. So the open, whenever it
 * comes, is as fresh as any other, and a wrong guess costs only time.
 */
#ifndef RPC_FS_OPEN_AHEAD_H
#define RPC_FS_OPEN_AHEAD_H

#include "rpc/fs/op.h"

/* As fs_lookup_on_server(), with a guess at the size. It uses op->make. */
void fs_lookup_and_open_ahead(struct fs_op *op, uint64_t size, fs_step_fn next);

#endif
