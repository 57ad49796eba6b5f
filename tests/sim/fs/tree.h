/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The server's own files, in memory. A test reads and changes them by path, as
 * a program on the server would, and no client is told.
 */
#ifndef TESTS_SIM_FS_TREE_H
#define TESTS_SIM_FS_TREE_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

#define TREE_FILE_BYTES 64

struct tree_entry {
	char *name; /* NULL once removed: an entry's place is its cookie */
	struct tree_node *node;
};

struct tree_node {
	uint32_t number; /* the root's is 0, and none is used twice */
	uint32_t mode, uid, gid;
	uint32_t nlink; /* 0: its handle is stale */
	uint32_t mtime, ctime; /* each change has a time of its own */

	uint32_t size;
	char data[TREE_FILE_BYTES + 1]; /* zero past the size */
	char stable[TREE_FILE_BYTES + 1];

	struct tree_entry *entries;
	uint32_t count;
	uint32_t verifier;
};

void tree_create(void);
void tree_destroy(void);

/* For tests. What is made is root's. */

void tree_make(const char *path, uint32_t mode);
/* Makes the file if need be. */
void tree_write(const char *path, const char *text);
void tree_link(const char *path, const char *new_path);
void tree_remove(const char *path);
void tree_chmod(const char *path, uint32_t mode, uint32_t uid, uint32_t gid);
/* Adds files that are named by their number, padded with zeros to a width. */
void tree_fill(const char *path, unsigned int count, int width);
/* Reverses a directory, which withdraws its cookies. */
void tree_reorder(const char *path);

/* A copy, whose mode is 0 if there is no such path. */
struct tree_node tree_stat(const char *path);
unsigned int tree_count(const char *path, const char *prefix);
/* The name of the root's first entry with this prefix, or "". */
const char *tree_first(const char *prefix);

/* For the server, under the lock */

void tree_lock(void);
void tree_unlock(void);
/* NULL if it is stale. */
struct tree_node *node_numbered(uint32_t number);
struct tree_node *node_find(const struct tree_node *dir, const char *name);
struct tree_node *node_create(uint32_t mode, uint32_t uid, uint32_t gid);
void node_link(struct tree_node *dir, const char *name, struct tree_node *node);
void node_unlink(struct tree_node *dir, const char *name);
unsigned int node_count(const struct tree_node *dir, const char *prefix);
void node_resize(struct tree_node *node, uint32_t size);
void node_touch(struct tree_node *node, bool contents);

#endif
