/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Making a file's writes stable, and reporting those that failed.
 *
 * A failure is counted on the node. Each open file reports it once to a write,
 * to every close and unlock, and once to an fsync, which ends all three. A file
 * that is opened later reports it only to an fsync, and only if none has.
 */
#ifndef TOOLS_MOUNT_SYNC_H
#define TOOLS_MOUNT_SYNC_H

#include "tools/mount/file.h"

void file_mark_dirty(struct open_file *file, uint64_t sent);
void file_mark_clean(struct open_file *file);

/* A helper as in need.h: the node's earlier writes are stable, or counted. */
void need_synced(struct request *rq, struct node *node, step_fn next);

void node_count_error(struct node *node, int error);
/* As the file is opened. */
void file_admit(struct open_file *file);
/* As it is closed: logs an error that no caller has been given. */
void file_log_error(const struct open_file *file);

/* For a caller who will get the answer. */
int file_error_for_write(struct open_file *file);
int file_error_for_close(struct open_file *file);
int file_error_for_fsync(struct open_file *file);

#endif
