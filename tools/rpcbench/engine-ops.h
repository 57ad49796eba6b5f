/* SPDX-License-Identifier: BSD-3-Clause */
/* What each kind of engine provides. The contracts are in engine.h. */
#ifndef RPCBENCH_ENGINE_OPS_H
#define RPCBENCH_ENGINE_OPS_H

#include <limits.h>

#include "tools/rpcbench/engine.h"

struct rdmanfs;

struct engine_ops {
	size_t size; /* of a structure that begins with struct engine */
	int (*check)(const struct engine_config *config);
	/* "close" follows even if this fails. */
	int (*open)(struct engine *engine, const struct engine_config *config);
	int (*close)(struct engine *engine);

	/* For one file; "draft" chooses between its two names. */
	/* Returns the mode. */
	int (*look)(struct engine *engine, bool draft, uint64_t *size);
	/* With the flags of open(2). Sets engine_last_error(). */
	int (*open_file)(struct engine *engine,
			 const struct engine_config *config, bool draft,
			 int flags);
	int (*close_file)(struct engine *engine);
	/* Moves the draft to the target's name, unless that is taken. */
	int (*name_draft)(struct engine *engine);
	int (*unlink)(struct engine *engine, bool draft);

	int (*buffer_alloc)(struct engine *engine, size_t size, void **buffer);
	void (*buffer_free)(struct engine *engine, void *buffer);
	int (*submit)(struct engine *engine, struct engine_op *op);
	int (*wait)(struct engine *engine, int64_t timeout_ns);
	int (*sync)(struct engine *engine); /* NULL if writes need none */
	int (*file_size)(struct engine *engine, uint64_t *size);
	int (*drop_cache)(struct engine *engine); /* NULL if there is none */
	int (*folder)(struct engine *engine, enum engine_folder_action action,
		      const char *name);
	void (*info)(struct engine *engine, struct engine_info *info);
};

struct engine {
	const struct engine_ops *ops;
	struct rpcrdma_client *client;
	bool created;
	bool has_draft;
	bool awaits_file;
	bool batching;
};

extern const struct engine_ops engine_nfs_ops;
extern const struct engine_ops engine_local_ops;
extern const struct engine_ops engine_nfs_files_ops;
extern const struct engine_ops engine_local_files_ops;

/* What the engine for a set of files shares with that for one file. */
int engine_nfs_check(const struct engine_config *config);
int engine_nfs_buffer_alloc(struct engine *engine, size_t size, void **buffer);
void engine_nfs_buffer_free(struct engine *engine, void *buffer);
void engine_nfs_begin_batch(struct engine *engine);
void engine_nfs_end_batch(struct engine *engine);
int engine_nfs_progress(struct engine *engine, int64_t timeout_ns);
/* "fs" is NULL if there is only a connection. */
void engine_describe_client(struct rpcrdma_client *client, struct rdmanfs *fs,
			    struct engine_info *info);
void engine_describe_path(const char *canonical, struct engine_info *info);

/* Sets engine_last_error() and returns the error. */
__attribute__((format(printf, 2, 3))) int engine_fail(int error,
						      const char *format, ...);

/* The draft's name, for a file whose path this is. */
void engine_draft_path(const char *path, char draft[PATH_MAX]);

#endif
