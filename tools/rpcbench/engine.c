// SPDX-License-Identifier: BSD-3-Clause
#include "tools/rpcbench/engine-ops.h"

#include <errno.h>
#include <rdmanfs.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static _Thread_local char last_error[RDMANFS_MAX_PATH + 512];

int engine_fail(int error, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(last_error, sizeof(last_error), format, args);
	va_end(args);
	return error;
}

const char *engine_last_error(void)
{
	return last_error;
}

bool engine_is_remote(const char *target)
{
	return rdmanfs_target_is_remote(target);
}

/* A bare word is a server where no file is wanted, and else a file. */
static const struct engine_ops *ops_for(const struct engine_config *config)
{
	if (config->files)
		return engine_is_remote(config->target) ?
			       &engine_nfs_files_ops :
			       &engine_local_files_ops;
	if (engine_is_remote(config->target) ||
	    (config->open_mode == ENGINE_NO_FILE &&
	     !strchr(config->target, '/')))
		return &engine_nfs_ops;
	return &engine_local_ops;
}

int engine_check(const struct engine_config *config)
{
	if (!config->target[0])
		return engine_fail(-EINVAL, "the target is empty");
	return ops_for(config)->check(config);
}

int engine_open(const struct engine_config *config, struct engine **engine)
{
	const struct engine_ops *ops = ops_for(config);
	struct engine *opened = calloc(1, ops->size);
	int rc;

	if (!opened)
		return engine_fail(-ENOMEM, "out of memory");
	opened->ops = ops;
	rc = ops->open(opened, config);
	if (!rc && !config->files && config->open_mode != ENGINE_NO_FILE)
		rc = engine_open_file(opened, config);
	if (rc) {
		engine_close(opened);
		return rc;
	}
	*engine = opened;
	return 0;
}

int engine_close(struct engine *engine)
{
	int rc = engine ? engine->ops->close(engine) : 0;

	free(engine);
	return rc;
}

int engine_buffer_alloc(struct engine *engine, size_t size, void **buffer)
{
	return engine->ops->buffer_alloc(engine, size, buffer);
}

void engine_buffer_free(struct engine *engine, void *buffer)
{
	if (buffer)
		engine->ops->buffer_free(engine, buffer);
}

int engine_submit(struct engine *engine, struct engine_op *op)
{
	op->engine = engine;
	op->moved = 0;
	return engine->ops->submit(engine, op);
}

int engine_wait_ns(struct engine *engine, int64_t timeout_ns)
{
	return engine->ops->wait(engine, timeout_ns);
}

int engine_sync(struct engine *engine)
{
	return engine->ops->sync ? engine->ops->sync(engine) : 0;
}

int engine_size(struct engine *engine, uint64_t *size)
{
	return engine->ops->file_size(engine, size);
}

int engine_drop_cache(struct engine *engine)
{
	return engine->ops->drop_cache ? engine->ops->drop_cache(engine) : 0;
}

int engine_folder(struct engine *engine, enum engine_folder_action action,
		  const char *name)
{
	return engine->ops->folder(engine, action, name);
}

void engine_info(struct engine *engine, struct engine_info *info)
{
	memset(info, 0, sizeof(*info));
	engine->ops->info(engine, info);
}

static void add_part(struct client_text *client, const char *name,
		     const char *value)
{
	size_t used = strlen(client->text);

	if (*value)
		(void)snprintf(client->text + used, sizeof(client->text) - used,
			       "%s%s%s", used ? ", " : "", name, value);
}

struct client_text engine_client_text(const struct engine_info *info)
{
	struct client_text client = { "" };

	add_part(&client, "", info->transport);
	add_part(&client, "", info->device);
	add_part(&client, "memreg=", info->memreg);
	add_part(&client, "", info->file_system);
	add_part(&client, "proto=", info->mount_proto);
	add_part(&client, "vers=", info->version);
	return client;
}

struct rpcrdma_client *engine_client(const struct engine *engine)
{
	return engine->client;
}
