/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Asynchronous I/O on one file, through librdmanfs or, for a local path,
 * through io_uring; or on a set of files (files/set.h). An engine belongs to
 * one thread at a time, and has its own connections or ring. Functions return 0
 * or a count, else -errno.
 */
#ifndef RPCBENCH_ENGINE_H
#define RPCBENCH_ENGINE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define ENGINE_DRAFT_SUFFIX ".rpcbench-new"

struct engine;
struct file_set;
struct rpcrdma_client;

enum engine_open_mode {
	ENGINE_NO_FILE, /* only a connection, for ENGINE_NULL */
	ENGINE_READ_WRITE, /* creates it, or keeps what it holds */
	ENGINE_CREATE_NEW, /* -EEXIST if it is there */
	ENGINE_READ_OR_CREATE, /* writable only if it had to be created */
	ENGINE_ATTRIBUTES, /* the same, but a directory will do; no data */
};

/* For a local path, the first adds O_DSYNC and the last drops O_DIRECT. */
enum engine_io_mode {
	ENGINE_STABLE, /* a write is on stable storage when it completes */
	ENGINE_UNSTABLE, /* the server has it; stable after engine_sync() */
	ENGINE_BUFFERED, /* the client has a copy; likewise */
};

struct engine_config {
	const char *target; /* as the user typed it */
	const char *options; /* the text of -o, or NULL; unused if local */
	const struct file_set *files; /* lent; the target is then a folder */
	enum engine_open_mode open_mode;
	/*
	 * Make a new file under another name until engine_publish(), so that
	 * no other run finds it unfilled, and only one fills it.
	 */
	bool draft;
	enum engine_io_mode io_mode;
	unsigned int depth; /* the most operations in flight */
	/*
	 * Write buffers never change, so an unstable write need not wait for
	 * the COMMIT that gives its buffer back.
	 */
	bool constant_buffers;
};

enum engine_op_kind {
	ENGINE_NULL,
	ENGINE_GETATTR,
	ENGINE_READ,
	ENGINE_WRITE,
	ENGINE_REMOVE, /* only in a set of files */
};

/* Lent, with its buffer, from submission until "done". Embed it. */
struct engine_op {
	enum engine_op_kind kind;
	uint32_t count;
	uint64_t offset;
	uint64_t index; /* in a set of files */
	void *buffer;
	/*
	 * Runs once, inside engine_wait_ns(), and may submit. The status is the
	 * bytes moved, short only at the end of the file, or -errno.
	 */
	void (*done)(struct engine_op *op, int status);

	/* The engine's own. */
	struct engine *engine;
	uint32_t moved;
	int status;
};

/* What is really in use. A text that does not apply is empty. */
struct engine_info {
	char transport[16]; /* "rdma", "tcp", or "local" for a path */
	char device[64];
	char memreg[16];
	char version[8]; /* "3", "4.1" */
	char file_system[64]; /* of a local path: "nfs", "fuse.rdmanfs" */
	char mount_proto[16]; /* its proto= option */
	unsigned int connections;
	uint64_t reconnects;
	uint64_t resends;
};

/* The same in a line: "rdma, rxe0, memreg=call, vers=3". */
struct client_text {
	char text[256];
};

struct client_text engine_client_text(const struct engine_info *info);

/* Whether the target is for the library, and not a local path. */
bool engine_is_remote(const char *target);

/* Checks the target and options as text, so a failure is a usage error. */
int engine_check(const struct engine_config *config);

/* Opens, and never truncates. */
int engine_open(const struct engine_config *config, struct engine **engine);

/* Whether it has no file open yet, because another run has the draft. */
bool engine_awaits_file(const struct engine *engine);
/* That draft's size; 0 if it cannot be told. */
uint64_t engine_draft_size(struct engine *engine);
/* Tries again. */
int engine_open_file(struct engine *engine, const struct engine_config *config);

/*
 * Gives its draft the target's name, and opens that. If the name has been taken
 * meanwhile, the draft is dropped and the file counts as one that was there.
 */
int engine_publish(struct engine *engine, const struct engine_config *config);

/* With nothing in flight. Frees the buffers too; an error is lost data. */
int engine_close(struct engine *engine);

/* Whether this engine made the file, and has not published it. */
bool engine_created(const struct engine *engine);
/* Removes the name; only closing may follow. */
int engine_unlink(struct engine *engine);

/* Why this thread's last check, open or allocation failed; one raw line. */
const char *engine_last_error(void);

/*
 * Page-aligned memory from which I/O makes no copy. Take one and slice it.
 * -ENOMEM may mean too little locked memory.
 */
int engine_buffer_alloc(struct engine *engine, size_t size, void **buffer);
void engine_buffer_free(struct engine *engine, void *buffer);

/*
 * The operation goes out by the next engine_wait_ns() at the latest, with one
 * doorbell for all. After an error "done" does not run.
 */
int engine_submit(struct engine *engine, struct engine_op *op);

/*
 * Runs the completions that are due, waiting up to timeout_ns for one. A
 * negative time-out means none.
 */
int engine_wait_ns(struct engine *engine, int64_t timeout_ns);

/* These three block, and want nothing in flight. */
int engine_sync(struct engine *engine);
int engine_size(struct engine *engine, uint64_t *size);
/* Makes the next reads go to the server, and not to the page cache. */
int engine_drop_cache(struct engine *engine);

enum engine_folder_action {
	ENGINE_FIND_FOLDER,
	ENGINE_MAKE_FOLDER,
	ENGINE_RENAME_FOLDER, /* the set's, to that name */
	ENGINE_REMOVE_FOLDER,
};

/* For a set of files, on a name in the target. It blocks too. */
int engine_folder(struct engine *engine, enum engine_folder_action action,
		  const char *name);

/* Any thread may call the rest. */
void engine_info(struct engine *engine, struct engine_info *info);
/* For events and rpcrdma_connection_drop(); NULL for a local path. */
struct rpcrdma_client *engine_client(const struct engine *engine);

#endif
