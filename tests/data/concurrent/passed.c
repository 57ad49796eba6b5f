// SPDX-License-Identifier: BSD-3-Clause
/*
 * Files that pass from worker to worker, and so between the mounts: by close
 * and open, with a claim in shared memory, or under a lock and nothing else.
 * Each holder must find exactly what the last one left.
 */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "tests/data/concurrent/crew.h"
#include "tests/data/concurrent/daemons.h"
#include "tests/data/concurrent/family.h"
#include "tests/data/concurrent/server.h"
#include "tests/data/concurrent/shadow.h"
#include "tests/data/concurrent/stamp.h"

#define OPENED_FILES 6
#define LOCK_KINDS 3
#define LOCKED_FILES (2 * LOCK_KINDS)
#define FILES (OPENED_FILES + LOCKED_FILES)
#define OPENERS 3

struct passed {
	atomic_int holder;
	/* The holder is unlocking, or checks the server after that. */
	atomic_bool leaving;
	int last_writer; /* a mount */
	bool name_is_stale[MOUNTS];
	char folder[24];
	struct shadow shadow;
};

static struct passed *models;
/* Open for the whole round, so that only the lock can refresh them. */
static struct file locked_files[LOCKED_FILES];

static void prepare(void)
{
	models = shared_renew(models, FILES * sizeof(*models));
	for (int i = 0; i < FILES; i++) {
		struct shadow *shadow = &models[i].shadow;

		sprintf(models[i].folder, "%s-%d",
			i < OPENED_FILES ? "opened" : "locked", i);
		sprintf(shadow->name, "%s/file", models[i].folder);
		shadow->key = stamp_key(shadow->name);
		shadow->stays_open = i >= OPENED_FILES;
		shadow_write(shadow, 0, draw_length(MAX_SIZE));
		server_mkdir(models[i].folder);
		server_put(shadow->name, shadow->data, shadow->size);
	}
}

static void join(void)
{
	if (!(run.conditions & HAS_LOCKS))
		return;
	for (int i = 0; i < LOCKED_FILES; i++)
		file_open(&locked_files[i],
			  models[OPENED_FILES + i].shadow.name, O_RDWR);
}

static enum promise promise_at_stake(const struct passed *passed)
{
	return passed->last_writer == run.mount ? READS_OWN_WRITES :
						  OPEN_SEES_CLOSED;
}

static void change(struct passed *passed, struct file *file)
{
	struct shadow *shadow = &passed->shadow;

	for (size_t steps = draw(4); steps; steps--) {
		shadow_change(shadow, file);
		passed->last_writer = run.mount;
		if (one_in(4))
			shadow_check_read(shadow, file, 0, READS_OWN_WRITES);
		if (one_in(6))
			shadow_check_size(shadow, file, READS_OWN_WRITES);
		if (one_in(16))
			file_close_in_child(file);
		if (one_in(10)) {
			file_sync(file);
			shadow_check_server(shadow, SUCCESS_MEANS_STABLE);
		}
	}
}

/* The first call is the one that can find the mount unprepared. */
static void take_over(struct passed *passed, struct file *file,
		      unsigned int barred_routes)
{
	struct shadow *shadow = &passed->shadow;
	enum promise promise = promise_at_stake(passed);

	if (file->mode == O_APPEND || one_in(6)) {
		server_await_tick();
		shadow_append(shadow, file, promise);
		passed->last_writer = run.mount;
		return;
	}
	if (!one_in(4))
		shadow_check_read(shadow, file, barred_routes, promise);
	shadow_check_size(shadow, file, promise);
	server_await_tick();
}

static struct passed *claim_opened(void)
{
	struct passed *passed = &models[draw(OPENED_FILES)];
	struct file folder;

	if (!claim(&passed->holder))
		return NULL;
	/* A client may trust a name until it sees that its folder has changed.
	 */
	if (passed->name_is_stale[run.mount]) {
		file_open(&folder, passed->folder, O_RDONLY | O_DIRECTORY);
		file_close(&folder);
		passed->name_is_stale[run.mount] = false;
	}
	return passed;
}

static bool pass_by_open(void)
{
	static const int flags[] = { 0, 0, 0, O_APPEND, O_DIRECT, O_TRUNC };
	struct passed *passed = claim_opened();
	int flag = flags[draw(ARRAY_SIZE(flags))];
	struct file file;

	if (!passed)
		return false;
	if (flag == O_TRUNC) {
		server_await_tick();
		passed->shadow.size = 0;
		passed->last_writer = run.mount;
	}
	file_open(&file, passed->shadow.name, O_RDWR | flag);
	if (one_in(5))
		server_await_tick();
	else
		take_over(passed, &file, 0);
	change(passed, &file);
	file_close(&file);
	shadow_check_server(&passed->shadow, SUCCESS_MEANS_STABLE);
	passed->holder = 0;
	return true;
}

/* The server works on ranges beside pages that are cached, mapped and dirty. */
static bool reshape_mapped(void)
{
	struct passed *passed = claim_opened();
	struct shadow *shadow;
	struct file file;

	if (!passed)
		return false;
	shadow = &passed->shadow;
	file_open(&file, shadow->name, O_RDWR);
	file_map(&file, MAX_SIZE);
	take_over(passed, &file, 0);
	passed->last_writer = run.mount;
	for (size_t steps = 1 + draw(3); steps; steps--) {
		shadow_reshape(shadow, &file);
		shadow_change(shadow, &file);
		if (one_in(2))
			shadow_reshape(shadow, &file);
		shadow_check_read(shadow, &file, 0, READS_OWN_WRITES);
	}
	shadow_check_size(shadow, &file, READS_OWN_WRITES);
	file_close(&file);
	shadow_check_server(shadow, SUCCESS_MEANS_STABLE);
	passed->holder = 0;
	return true;
}

static void open_and_read(void *argument)
{
	const struct passed *passed = argument;
	struct file file;

	file_open(&file, passed->shadow.name, O_RDONLY);
	shadow_check_read(&passed->shadow, &file, 0, promise_at_stake(passed));
	shadow_check_size(&passed->shadow, &file, promise_at_stake(passed));
	file_close(&file);
}

static bool open_together(void)
{
	struct passed *passed = claim_opened();

	if (!passed)
		return false;
	in_children(OPENERS, open_and_read, passed);
	passed->holder = 0;
	return true;
}

static bool replace_by_rename(void)
{
	struct passed *passed = claim_opened();
	char draft[MAX_NAME];
	struct shadow *shadow;
	struct file file;
	long result;

	if (!passed)
		return false;
	shadow = &passed->shadow;
	sprintf(draft, "%s/draft-%u", passed->folder, shadow->writes);
	server_await_tick();
	file_open(&file, draft, O_RDWR | O_CREAT);
	shadow->size = 0;
	route_write(draw_write_route(MAPPED), &file,
		    shadow_write(shadow, 0, draw_length(MAX_SIZE)));
	file_close(&file);

	result = CALL(shadow->name,
		      rename(path_of(draft).text, path_of(shadow->name).text),
		      "rename %s, with write #%u, over it", draft,
		      shadow->writes);
	if (left_in_doubt(result))
		return false;
	if (result && (result != -ENOENT || run.conditions & CALLS_RUN_ONCE))
		violation(CALLS_SUCCEED, shadow->name, "rename: %s",
			  strerror(-result));
	shadow_check_server(shadow, NAMES_ASK_THE_SERVER);
	/* After an error the mount cannot know its names, so the claim stays.
	 */
	if (result)
		return false;
	passed->last_writer = run.mount;
	for (int mount = 0; mount < MOUNTS; mount++)
		passed->name_is_stale[mount] = mount != run.mount;
	passed->holder = 0;
	return true;
}

/* With the lock held. Returns false if a holder died and left it unknown. */
static bool become_holder(struct passed *passed)
{
	int holder;

	while ((holder = passed->holder)) {
		if (worker_is_doomed(holder))
			return false;
		if (!passed->leaving)
			violation(LOCKS_EXCLUDE, passed->shadow.name,
				  "worker %d holds the lock too", holder);
		nap_ms(1);
	}
	passed->leaving = false;
	passed->holder = run.worker;
	return true;
}

static bool pass_by_lock(enum lock_kind kind)
{
	size_t i = draw(LOCKED_FILES / LOCK_KINDS) * LOCK_KINDS + kind;
	struct passed *passed = &models[OPENED_FILES + i];
	struct file *file = &locked_files[i];

	file_set_mode(file, 0);
	if (!file_lock(file, kind, one_in(8)))
		return false;
	if (!become_holder(passed)) {
		file_unlock(file, kind);
		return false;
	}
	/* The kernel cuts copy_file_range to the size that it last heard of. */
	take_over(passed, file, COPIES);
	change(passed, file);

	passed->leaving = true;
	if (kind == POSIX_LOCK && one_in(3))
		MUST(file->name, close(dup(file->fd)),
		     "close a dup, to unlock");
	else
		file_unlock(file, kind);
	shadow_check_server(&passed->shadow, SUCCESS_MEANS_STABLE);
	passed->holder = 0;
	return true;
}

static bool pass_by_posix_lock(void)
{
	return pass_by_lock(POSIX_LOCK);
}

static bool pass_by_ofd_lock(void)
{
	return pass_by_lock(OFD_LOCK);
}

static bool pass_by_flock(void)
{
	return pass_by_lock(FLOCK);
}

static void audit(void)
{
	for (int i = 0; i < FILES; i++) {
		if (!models[i].holder)
			shadow_check_server(&models[i].shadow,
					    SUCCESS_MEANS_STABLE);
	}
}

static const struct operation operations[] = {
	{ "pass by open", pass_by_open, 14, HAS_SPACE },
	{ "pass mapped, and reshape", reshape_mapped, 4, HAS_SPACE },
	{ "pass to several openers", open_together, 3, HAS_SPACE },
	{ "pass by rename", replace_by_rename, 3, HAS_SPACE },
	{ "pass by POSIX lock", pass_by_posix_lock, 4, HAS_SPACE | HAS_LOCKS },
	{ "pass by OFD lock", pass_by_ofd_lock, 3, HAS_SPACE | HAS_LOCKS },
	{ "pass by flock", pass_by_flock, 3, HAS_SPACE | HAS_LOCKS },
	{ NULL },
};

const struct family passed_family = {
	.prepare = prepare,
	.audit = audit,
	.join = join,
	.operations = operations,
};
