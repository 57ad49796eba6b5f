// SPDX-License-Identifier: BSD-3-Clause
/* The engine for SERVER:/PATH and nfs:// targets: librdmanfs. */
#include "tools/rpcbench/engine-ops.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <rdmanfs.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "tools/common/clock.h"

struct nfs_engine {
	struct engine base;
	struct rdmanfs *fs; /* NULL if there is only a connection */
	struct rdmanfs_file *file;
	struct rdmanfs_fh fh;
	char draft[PATH_MAX];
	enum rdmanfs_write_kind write_kind;

	/* Unstable writes whose completion waits for their buffer. */
	bool await_release;
	bool committing;
	unsigned int unanswered;
	unsigned int unreleased;
	int commit_error;
};

static struct nfs_engine *to_nfs(struct engine *engine)
{
	return (struct nfs_engine *)engine;
}

/* The caller destroys both outputs, whatever is returned. */
static int parse(const struct engine_config *config,
		 struct rdmanfs_target **target,
		 struct rdmanfs_options **options)
{
	int rc = rdmanfs_options_create(
		config->files ? RDMANFS_OPTIONS_CACHES : 0, options);

	if (rc)
		return engine_fail(rc, "%s", strerror(-rc));
	if (config->options)
		rc = rdmanfs_options_parse(*options, config->options);
	if (!rc)
		rc = rdmanfs_target_parse(config->target, target);
	if (rc)
		return engine_fail(rc, "%s", rdmanfs_last_error());
	if (config->open_mode != ENGINE_NO_FILE &&
	    !rdmanfs_target_path(*target))
		return engine_fail(
			-EINVAL,
			config->files ?
				"%s names no folder: use SERVER:/EXPORT" :
				"%s names no file: use SERVER:/EXPORT/FILE",
			config->target);
	return 0;
}

int engine_nfs_check(const struct engine_config *config)
{
	struct rdmanfs_options *options = NULL;
	struct rdmanfs_target *target = NULL;
	int rc = parse(config, &target, &options);

	rdmanfs_target_destroy(target);
	rdmanfs_options_destroy(options);
	return rc;
}

static const char *name_of(const struct nfs_engine *nfs, bool draft)
{
	return draft ? nfs->draft : rdmanfs_subpath(nfs->fs);
}

/* Keeps the target's handle, for opening it. */
static int nfs_look(struct engine *engine, bool draft, uint64_t *size)
{
	struct rdmanfs_result found = { .size = sizeof(found) };
	struct nfs_engine *nfs = to_nfs(engine);
	int rc = rdmanfs_resolve(nfs->fs, name_of(nfs, draft), &found);

	if (rc)
		return rc;
	if (!draft)
		nfs->fh = found.fh;
	*size = found.object.attr.size;
	return (int)found.object.attr.mode;
}

static int create_file(struct nfs_engine *nfs, const char *target, bool draft)
{
	struct rdmanfs_result made = { .size = sizeof(made) };
	int rc = rdmanfs_create(nfs->fs, rdmanfs_root(nfs->fs),
				name_of(nfs, draft), O_RDWR | O_EXCL, 0644,
				&nfs->file, &made, NULL);

	/* On v4 a wrong export shows only now, in the pseudo file system. */
	if (rc)
		return engine_fail(
			rc, "cannot create %s: %s%s", target, strerror(-rc),
			rc == -EROFS ? " (is it in a writable export?)" : "");
	nfs->fh = made.fh;
	return 0;
}

static int nfs_open_file(struct engine *engine,
			 const struct engine_config *config, bool draft,
			 int flags)
{
	struct nfs_engine *nfs = to_nfs(engine);
	int rc;

	if (flags & O_CREAT)
		return create_file(nfs, config->target, draft);
	if (flags & O_PATH)
		return 0;
	rc = rdmanfs_open(nfs->fs, &nfs->fh, flags, &nfs->file, NULL, NULL);
	if (rc)
		return engine_fail(rc, "cannot open %s: %s", config->target,
				   strerror(-rc));
	return 0;
}

static int nfs_open(struct engine *engine, const struct engine_config *config)
{
	static const enum rdmanfs_write_kind write_kinds[] = {
		[ENGINE_STABLE] = RDMANFS_WRITE_STABLE,
		[ENGINE_UNSTABLE] = RDMANFS_WRITE_UNSTABLE,
		[ENGINE_BUFFERED] = RDMANFS_WRITE_BUFFERED,
	};
	struct nfs_engine *nfs = to_nfs(engine);
	struct rdmanfs_options *options = NULL;
	struct rdmanfs_target *target = NULL;
	int rc = parse(config, &target, &options);

	if (!rc) {
		rc = config->open_mode == ENGINE_NO_FILE ?
			     rdmanfs_connect(target, options, &engine->client) :
			     rdmanfs_attach(target, options,
					    RDMANFS_ATTACH_ABOVE, &nfs->fs);
		if (rc)
			engine_fail(rc, "%s", rdmanfs_last_error());
	}
	rdmanfs_target_destroy(target);
	rdmanfs_options_destroy(options);
	if (rc || !nfs->fs)
		return rc;

	engine->client = rdmanfs_client(nfs->fs);
	nfs->write_kind = write_kinds[config->io_mode];
	nfs->await_release =
		config->io_mode == ENGINE_UNSTABLE && !config->constant_buffers;
	engine_draft_path(rdmanfs_subpath(nfs->fs), nfs->draft);
	return 0;
}

/* The library batches what callbacks submit by itself. */
void engine_nfs_begin_batch(struct engine *engine)
{
	if (!engine->batching && !rpcrdma_in_callback()) {
		rpcrdma_batch_begin(engine->client);
		engine->batching = true;
	}
}

void engine_nfs_end_batch(struct engine *engine)
{
	if (engine->batching)
		rpcrdma_batch_end(engine->client);
	engine->batching = false;
}

static int nfs_close(struct engine *engine)
{
	struct nfs_engine *nfs = to_nfs(engine);

	engine_nfs_end_batch(engine);
	if (nfs->fs)
		return rdmanfs_detach(nfs->fs);
	if (engine->client)
		rpcrdma_close(engine->client);
	return 0;
}

static int nfs_close_file(struct engine *engine)
{
	struct nfs_engine *nfs = to_nfs(engine);
	struct rdmanfs_file *file = nfs->file;

	engine_nfs_end_batch(engine);
	nfs->file = NULL;
	return file ? rdmanfs_close(file, NULL) : 0;
}

static int nfs_unlink(struct engine *engine, bool draft)
{
	struct nfs_engine *nfs = to_nfs(engine);

	return rdmanfs_remove(nfs->fs, rdmanfs_root(nfs->fs),
			      name_of(nfs, draft), NULL, NULL);
}

/* RENAME would replace a file that someone else has made meanwhile. */
static int nfs_name_draft(struct engine *engine)
{
	struct nfs_engine *nfs = to_nfs(engine);

	return rdmanfs_link(nfs->fs, &nfs->fh, rdmanfs_root(nfs->fs), name_of(nfs, false), NULL, NULL) ?:
		       nfs_unlink(engine, true);
}

int engine_nfs_buffer_alloc(struct engine *engine, size_t size, void **buffer)
{
	int rc = rpcrdma_buffer_alloc(engine->client, size, buffer);

	return rc ? engine_fail(rc, "%s", rpcrdma_last_error()) : 0;
}

void engine_nfs_buffer_free(struct engine *engine, void *buffer)
{
	rpcrdma_buffer_release(engine->client, buffer);
}

static void on_done(void *context, int status)
{
	struct engine_op *op = context;

	op->done(op, status);
}

static void ignore_release(void *context)
{
	(void)context;
}

static void on_lent_written(void *context, int status)
{
	struct engine_op *op = context;

	op->status = status;
	to_nfs(op->engine)->unanswered--;
}

static void on_lent_released(void *context)
{
	struct engine_op *op = context;

	to_nfs(op->engine)->unreleased--;
	on_done(op, op->status);
}

static int submit_write(struct nfs_engine *nfs, struct engine_op *op)
{
	struct rdmanfs_call call = { .size = sizeof(call),
				     .done = on_done,
				     .context = op };
	int rc;

	if (nfs->await_release) {
		call.done = on_lent_written;
		call.release = on_lent_released;
	} else if (nfs->write_kind == RDMANFS_WRITE_UNSTABLE) {
		call.release = ignore_release;
	}
	rc = rdmanfs_write(nfs->file, op->buffer, op->count, op->offset,
			   nfs->write_kind, NULL, &call);
	if (!rc && nfs->await_release) {
		nfs->unanswered++;
		nfs->unreleased++;
	}
	return rc;
}

static int submit_null(struct engine *engine, struct engine_op *op)
{
	const struct rpcrdma_request request = { .size = sizeof(request),
						 .done = on_done,
						 .context = op };

	return rpcrdma_submit(engine->client, &request);
}

static int nfs_submit(struct engine *engine, struct engine_op *op)
{
	const struct rdmanfs_call call = { .size = sizeof(call),
					   .done = on_done,
					   .context = op };
	struct nfs_engine *nfs = to_nfs(engine);

	engine_nfs_begin_batch(engine);
	switch (op->kind) {
	case ENGINE_NULL:
		return submit_null(engine, op);
	case ENGINE_GETATTR:
		return rdmanfs_getattr(nfs->fs, &nfs->fh, NULL, &call);
	case ENGINE_READ:
		return rdmanfs_read(nfs->file, op->buffer, op->count,
				    op->offset, NULL, &call);
	case ENGINE_WRITE:
		return submit_write(nfs, op);
	default:
		return -EINVAL;
	}
}

static void on_committed(void *context, int status)
{
	struct nfs_engine *nfs = context;

	nfs->committing = false;
	if (status < 0 && !nfs->commit_error)
		nfs->commit_error = status;
}

/* Once every write is answered, only a COMMIT can complete them. */
static int commit_lent_writes(struct nfs_engine *nfs)
{
	const struct rdmanfs_call call = { .size = sizeof(call),
					   .done = on_committed,
					   .context = nfs };
	int rc = rdmanfs_sync(nfs->file, NULL, &call);

	nfs->committing = !rc;
	return rc;
}

/* rpcrdma_progress() counts in milliseconds, too coarse to pace a rate. */
static int wait_briefly(struct rpcrdma_client *client, int64_t timeout_ns)
{
	struct pollfd ready = { .fd = rpcrdma_fd(client), .events = POLLIN };
	const struct timespec timeout = ns_timespec(timeout_ns);
	int count = rpcrdma_progress(client, 0);

	if (count || ppoll(&ready, 1, &timeout, NULL) <= 0)
		return count;
	return rpcrdma_progress(client, 0);
}

int engine_nfs_progress(struct engine *engine, int64_t timeout_ns)
{
	engine_nfs_end_batch(engine);
	if (timeout_ns < 0)
		return rpcrdma_progress(engine->client, -1);
	if (timeout_ns && (uint64_t)timeout_ns < NS_PER_MS)
		return wait_briefly(engine->client, timeout_ns);
	return rpcrdma_progress(engine->client,
				(int)MIN(timeout_ns / NS_PER_MS, INT_MAX));
}

static int nfs_wait(struct engine *engine, int64_t timeout_ns)
{
	struct nfs_engine *nfs = to_nfs(engine);

	if (nfs->unreleased && !nfs->unanswered && !nfs->committing) {
		int rc = commit_lent_writes(nfs);

		if (rc)
			return rc;
	}
	return engine_nfs_progress(engine, timeout_ns);
}

static int nfs_sync(struct engine *engine)
{
	struct nfs_engine *nfs = to_nfs(engine);
	int rc;

	engine_nfs_end_batch(engine);
	rc = rdmanfs_sync(nfs->file, NULL, NULL);
	return nfs->commit_error ? nfs->commit_error : rc;
}

static int nfs_file_size(struct engine *engine, uint64_t *size)
{
	struct rdmanfs_result result = { .size = sizeof(result) };
	struct nfs_engine *nfs = to_nfs(engine);
	int rc;

	engine_nfs_end_batch(engine);
	rc = rdmanfs_getattr(nfs->fs, &nfs->fh, &result, NULL);
	*size = result.object.attr.size;
	return rc;
}

static void describe_version(struct rdmanfs *fs, struct engine_info *info)
{
	const char *version =
		rdmanfs_options_text(rdmanfs_options_of(fs), "vers");

	snprintf(info->version, sizeof(info->version), "%s",
		 version ? version : "");
}

void engine_describe_client(struct rpcrdma_client *client, struct rdmanfs *fs,
			    struct engine_info *info)
{
	info->connections = rpcrdma_connection_count(client);
	for (unsigned int i = 0; i < info->connections; i++) {
		struct rpcrdma_connection_info one = { .size = sizeof(one) };

		if (rpcrdma_connection_info(client, i, &one))
			continue;
		info->reconnects += one.reconnects;
		info->resends += one.resends;
		snprintf(info->transport, sizeof(info->transport), "%s",
			 rpcrdma_proto_name(one.proto));
		if (one.device[0] && !info->device[0]) {
			snprintf(info->device, sizeof(info->device), "%s",
				 one.device);
			snprintf(info->memreg, sizeof(info->memreg), "%s",
				 rpcrdma_memreg_name(one.memreg));
		}
	}
	if (fs)
		describe_version(fs, info);
}

static void nfs_info(struct engine *engine, struct engine_info *info)
{
	engine_describe_client(engine->client, to_nfs(engine)->fs, info);
}

const struct engine_ops engine_nfs_ops = {
	.size = sizeof(struct nfs_engine),
	.check = engine_nfs_check,
	.open = nfs_open,
	.close = nfs_close,
	.look = nfs_look,
	.open_file = nfs_open_file,
	.close_file = nfs_close_file,
	.name_draft = nfs_name_draft,
	.unlink = nfs_unlink,
	.buffer_alloc = engine_nfs_buffer_alloc,
	.buffer_free = engine_nfs_buffer_free,
	.submit = nfs_submit,
	.wait = nfs_wait,
	.sync = nfs_sync,
	.file_size = nfs_file_size,
	.info = nfs_info,
};
