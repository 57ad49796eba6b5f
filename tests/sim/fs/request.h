/* SPDX-License-Identifier: BSD-3-Clause */
/* An operation of rpc/fs that a test starts, and then waits for or abandons. */
#ifndef TESTS_SIM_FS_REQUEST_H
#define TESTS_SIM_FS_REQUEST_H

#include "rpc/fs/dir.h"
#include "rpc/fs/file.h"

struct user {
	struct fs_cache *cache;
	struct rpcrdma_cred cred;
};

typedef void (*request_fn)(struct fs_op *op, fs_step_fn next);

struct request {
	struct fs_op op;
	struct cds_list_head link; /* in its thread's list */
	request_fn start;
	void *data;
	int woken;
	atomic_bool ended;

	/* What its last step found */
	int status;
	struct stat st; /* of op.child, or else of op.inode */
	struct fs_file *file;
};

/* It takes a reference of its own to the inode. */
struct request *request_on(const struct user *user, struct fs_inode *inode,
			   const char *name);
struct request *request_on_file(struct fs_file *file);
struct request *request_start(struct request *request, request_fn start);
void request_abandon(struct request *request);
/* Both return its status, and the second frees it. */
int request_wait(struct request *request);
int request_end(struct request *request);
/* Abandons and ends those that a failed test has left on this thread. */
void requests_end_all(void);

static inline struct request *request_of(struct fs_op *op)
{
	return caa_container_of(op, struct request, op);
}

#endif
