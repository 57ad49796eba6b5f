// SPDX-License-Identifier: BSD-3-Clause
/*
 * Files that a server is likely to delegate, and then has to recall. It stops
 * delegating a file that is fought over, so each is used a few times only.
 *
 * A second open may not reach the server, and a worker may keep that one while
 * the file passes on. Each holder must find exactly what the last one left.
 */
#include <fcntl.h>
#include <stdio.h>

#include "tests/data/concurrent/family.h"
#include "tests/data/concurrent/server.h"
#include "tests/data/concurrent/shadow.h"
#include "tests/data/concurrent/stamp.h"

#define FILES 16
#define IN_USE 3 /* files at a time */
#define VISITS 4 /* before a new one takes the place of the oldest */
#define FIRST_SIZE 8192

struct delegated {
	atomic_int holder;
	struct shadow shadow;
};

static struct {
	atomic_uint visits;
	struct delegated files[FILES];
} * models;

/* Each worker's own */
static struct {
	struct delegated *model;
	struct file file;
	bool writes;
} kept;

static void prepare(void)
{
	models = shared_renew(models, sizeof(*models));
	for (int i = 0; i < FILES; i++) {
		struct shadow *shadow = &models->files[i].shadow;

		sprintf(shadow->name, "delegated-%d", i);
		shadow->key = stamp_key(shadow->name);
		shadow->stays_open = true;
		shadow_write(shadow, 0, draw_length(FIRST_SIZE));
		server_put(shadow->name, shadow->data, shadow->size);
	}
}

static void check(const struct shadow *shadow, struct file *file,
		  unsigned int barred_routes)
{
	shadow_check_size(shadow, file, OPEN_SEES_CLOSED);
	shadow_check_read(shadow, file, barred_routes, OPEN_SEES_CLOSED);
}

static void change(struct shadow *shadow, struct file *file)
{
	server_await_tick();
	shadow_change(shadow, file);
}

/*
 * While a file is open for writing, the kernel's client takes all changes for
 * its own. Beside a reader that is kept, that begins within the writer's open.
 */
static bool writers_miss_changes(void)
{
	return on_kernels_client();
}

static void open_briefly(const struct shadow *shadow)
{
	struct file file;

	file_open(&file, shadow->name, O_RDONLY);
	file_close(&file);
}

static bool visit(bool writes)
{
	size_t oldest = models->visits++ / VISITS;
	struct delegated *model =
		&models->files[(oldest + draw(IN_USE)) % FILES];
	struct shadow *shadow = &model->shadow;
	int flags = writes ? O_RDWR : O_RDONLY;
	struct file file;

	if (!claim(&model->holder))
		return false;
	if (writes && writers_miss_changes())
		open_briefly(shadow);
	for (size_t opens = 1 + draw(2); opens; opens--) {
		file_open(&file, shadow->name, flags);
		check(shadow, &file, 0);
		if (writes && !one_in(4))
			change(shadow, &file);
		file_close(&file);
	}
	if (!kept.model) {
		kept.writes = writes && !writers_miss_changes();
		file_open(&kept.file, shadow->name,
			  kept.writes ? O_RDWR : O_RDONLY);
		kept.model = model;
	}
	/* Not always, for this look recalls a write delegation too. */
	if (writes && one_in(3))
		shadow_check_server(shadow, SUCCESS_MEANS_STABLE);
	model->holder = 0;
	return true;
}

static bool visit_to_read(void)
{
	return visit(false);
}

static bool visit_to_write(void)
{
	return visit(true);
}

static void use_under_lock(struct shadow *shadow)
{
	file_lock(&kept.file, POSIX_LOCK, true);
	/* The kernel cuts copy_file_range to the size that it last heard of. */
	check(shadow, &kept.file, COPIES);
	change(shadow, &kept.file);
	file_unlock(&kept.file, POSIX_LOCK);
	shadow_check_server(shadow, SUCCESS_MEANS_STABLE);
}

static void use_after_open(struct shadow *shadow)
{
	open_briefly(shadow);
	check(shadow, &kept.file, 0);
	if (kept.writes)
		change(shadow, &kept.file);
}

static bool use_kept(void)
{
	struct delegated *model = kept.model;

	if (!model || !claim(&model->holder))
		return false;
	if (kept.writes && run.conditions & HAS_LOCKS && one_in(2))
		use_under_lock(&model->shadow);
	else
		use_after_open(&model->shadow);
	file_close(&kept.file);
	kept.model = NULL;
	model->holder = 0;
	return true;
}

static void audit(void)
{
	for (int i = 0; i < FILES; i++) {
		if (!models->files[i].holder)
			shadow_check_server(&models->files[i].shadow,
					    SUCCESS_MEANS_STABLE);
	}
}

static const struct operation operations[] = {
	{ "read a delegated file", visit_to_read, 5, HAS_SPACE },
	{ "write a delegated file", visit_to_write, 5, HAS_SPACE },
	{ "use a delegated open later", use_kept, 4, HAS_SPACE },
	{ NULL },
};

const struct family delegated_family = {
	.prepare = prepare,
	.audit = audit,
	.operations = operations,
};
