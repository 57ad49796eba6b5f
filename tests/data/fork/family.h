/* SPDX-License-Identifier: BSD-3-Clause */
/* A parent with handles of every kind, and the children that it forks. */
#ifndef TESTS_DATA_FORK_FAMILY_H
#define TESTS_DATA_FORK_FAMILY_H

#include <rdmanfs_fs.h>

#include "tests/data/library/fixture.h"

/* Beside the fixture's "fs". Each file has a write that is not yet sent. */
struct handles {
	struct rdmanfs_file *file;
	struct rdmanfs_fs *by_path;
	struct rdmanfs_fs_file *path_file;
	CLIENT *clnt;
	void *buffer;
};

extern struct handles parents;

struct rdmanfs_fs *connect_by_path(void);
/* Connects, writes a file of that name, reads it back and disconnects. */
void do_own_work(const char *name);
enum clnt_stat call_null(CLIENT *clnt);

/* A failed assertion in the child ends it, and so does a hang. */
pid_t start_child(void (*run)(void));
void await_child(pid_t child);

/* inherited.c */
void use_inherited_handles(void);
void close_inherited_handles(void);

#endif
