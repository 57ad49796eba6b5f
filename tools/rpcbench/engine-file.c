// SPDX-License-Identifier: BSD-3-Clause
/*
 * How an engine comes by its file. Of the runs that find no file, the one that
 * creates the draft fills it, and the others wait until the draft is gone.
 */
#include "tools/rpcbench/engine-ops.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>

#define CREATE_FLAGS (O_RDWR | O_CREAT | O_EXCL)

/* Long names may share a draft, and are then made one after another. */
void engine_draft_path(const char *path, char draft[PATH_MAX])
{
	const char *slash = strrchr(path, '/');
	size_t folder = slash ? slash + 1 - path : 0;
	size_t most = MIN(folder + NAME_MAX + 1, PATH_MAX) -
		      sizeof(ENGINE_DRAFT_SUFFIX);

	(void)snprintf(draft, PATH_MAX, "%.*s" ENGINE_DRAFT_SUFFIX, (int)most,
		       path);
}

static int look(struct engine *engine)
{
	uint64_t size;

	return engine->ops->look(engine, false, &size);
}

/* "found" is the target's mode, or -errno. Returns the flags for open(2). */
static int open_flags(const struct engine_config *config, int found)
{
	enum engine_open_mode mode = config->open_mode;
	const char *target = config->target;

	if (found < 0)
		return engine_fail(found, "%s: %s", target, strerror(-found));
	if (mode == ENGINE_ATTRIBUTES)
		return O_PATH;
	if (S_ISDIR(found))
		return engine_fail(-EISDIR,
				   "%s is a directory: name a file in it",
				   target);
	if (!S_ISREG(found))
		return engine_fail(-EINVAL, "%s is not a regular file", target);
	if (mode == ENGINE_CREATE_NEW)
		return engine_fail(-EEXIST,
				   "%s exists: give --overwrite to write on it",
				   target);
	return mode == ENGINE_READ_WRITE ? O_RDWR : O_RDONLY;
}

static int open_found(struct engine *engine, const struct engine_config *config,
		      int found)
{
	int flags = open_flags(config, found);

	return flags < 0 ? flags :
			   engine->ops->open_file(engine, config, false, flags);
}

static int create_draft(struct engine *engine,
			const struct engine_config *config)
{
	int found,
		rc = engine->ops->open_file(engine, config, true, CREATE_FLAGS);

	engine->awaits_file = rc == -EEXIST;
	if (rc)
		return engine->awaits_file ? 0 : rc;
	engine->created = engine->has_draft = true;
	/* Another run may have published its draft since the first look. */
	found = look(engine);
	if (found == -ENOENT)
		return 0;
	engine_unlink(engine);
	return open_found(engine, config, found);
}

int engine_open_file(struct engine *engine, const struct engine_config *config)
{
	int rc, found = look(engine);

	engine->awaits_file = false;
	if (found != -ENOENT)
		return open_found(engine, config, found);
	if (config->draft)
		return create_draft(engine, config);
	rc = engine->ops->open_file(engine, config, false, CREATE_FLAGS);
	engine->created = !rc;
	return rc;
}

bool engine_awaits_file(const struct engine *engine)
{
	return engine->awaits_file;
}

uint64_t engine_draft_size(struct engine *engine)
{
	uint64_t size = 0;

	engine->ops->look(engine, true, &size);
	return size;
}

int engine_publish(struct engine *engine, const struct engine_config *config)
{
	struct engine_config again = *config;
	int rc = engine->ops->close_file(engine) ?:
			 engine->ops->name_draft(engine);
	int found;

	if (rc)
		engine_unlink(engine);
	engine->created = engine->has_draft = false;
	found = rc && rc != -EEXIST ? rc : look(engine);
	if (rc && found < 0)
		return engine_fail(rc, "cannot create %s: %s", config->target,
				   strerror(-rc));
	if (!rc && again.open_mode == ENGINE_CREATE_NEW)
		again.open_mode = ENGINE_READ_WRITE;
	return open_found(engine, &again, found);
}

bool engine_created(const struct engine *engine)
{
	return engine->created;
}

int engine_unlink(struct engine *engine)
{
	bool draft = engine->has_draft;

	engine->created = engine->has_draft = false;
	engine->ops->close_file(engine);
	return engine->ops->unlink(engine, draft);
}
