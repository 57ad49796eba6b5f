// SPDX-License-Identifier: BSD-3-Clause
/*
 * Extended attributes and ACLs. Some files pass from worker to worker, and each
 * open must find what the last one left. Each mount also has a file whose
 * attributes its workers read while one of them makes a change.
 */
#include <fcntl.h>
#include <linux/limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "tests/data/concurrent/attribute-value.h"
#include "tests/data/concurrent/daemons.h"
#include "tests/data/concurrent/family.h"
#include "tests/data/concurrent/file.h"
#include "tests/data/concurrent/server.h"

#define PASSED_FILES 4
#define FILES (PASSED_FILES + MOUNTS)
#define USER_KEYS 3
#define ACL USER_KEYS /* as a key */
#define KEYS (USER_KEYS + 1)

struct attributed {
	char name[MAX_NAME];
	atomic_int holder;
	atomic_uint changes;
	/* The change that gave each key its value, or 0 if it has none. */
	atomic_uint values[KEYS];
};

static struct attributed *models;

static const char *key_name(int key)
{
	static const char *const names[] = { "user.a", "user.b", "user.c" };

	return key == ACL ? run.acl_name : names[key];
}

static void prepare(void)
{
	models = shared_renew(models, FILES * sizeof(*models));
	for (int i = 0; i < FILES; i++) {
		sprintf(models[i].name, "attributed-%d", i);
		server_put(models[i].name, NULL, 0);
	}
}

/* Judges a call that has put a value in the buffer. */
static void check(const struct attributed *model, const char *key, long length,
		  long oldest, long newest, enum promise promise)
{
	long change = 0;

	if (length >= 0)
		change = value_change(buffer, length, key);
	else if (length != -ENODATA)
		violation(CALLS_SUCCEED, model->name, "get %s: %s", key,
			  strerror(-length));
	if (change < oldest || change > newest)
		violation(promise, model->name,
			  "%s is from change #%ld, not from #%ld to #%ld", key,
			  change, oldest, newest);
}

static long get(const struct attributed *model, int key)
{
	return CALL(model->name,
		    getxattr(path_of(model->name).text, key_name(key), buffer,
			     XATTR_SIZE_MAX),
		    "get %s", key_name(key));
}

static void check_mount(const struct attributed *model, int key,
			enum promise promise)
{
	check(model, key_name(key), get(model, key), model->values[key],
	      model->values[key], promise);
}

static void check_server(const struct attributed *model, int key)
{
	const char *name = key == ACL ? POSIX_ACL : key_name(key);

	check(model, name,
	      server_attribute(model->name, name, buffer, XATTR_SIZE_MAX),
	      model->values[key], model->values[key], SUCCESS_MEANS_STABLE);
}

static void check_list(const struct attributed *model, enum promise promise)
{
	size_t length = MUST(
		model->name,
		listxattr(path_of(model->name).text, buffer, XATTR_LIST_MAX),
		"list attributes");

	for (int key = 0; key < USER_KEYS; key++) {
		const char *name = key_name(key);
		bool listed = memmem(buffer, length, name, strlen(name) + 1);

		if (listed != !!model->values[key])
			violation(promise, model->name, "the list %s %s",
				  listed ? "has" : "lacks", name);
	}
}

/*
 * These two return false if the call may have run twice, or may yet. The mount
 * cannot then know the value, so the file stays claimed.
 */
static bool conclude(struct attributed *model, int key, uint32_t value,
		     long result, long expected, long repeat_error)
{
	if (repeat_error && left_in_doubt(result))
		return false;
	if (result && result == repeat_error && !expected &&
	    (!(run.conditions & CALLS_RUN_ONCE) || call_met_a_kill()))
		return false;
	/* The heir cannot tell that there was nothing to remove. */
	if (!result && !value && call_met_a_kill())
		expected = 0;
	if (result != expected)
		violation(CALLS_SUCCEED, model->name,
			  "a change of %s gave \"%s\", not \"%s\"",
			  key_name(key), strerror(-result),
			  strerror(-expected));
	if (run.conditions & CALLS_OUTLIVE_DAEMONS && call_met_a_kill())
		return false;
	if (!result)
		model->values[key] = value;
	check_server(model, key);
	return true;
}

static bool set(struct attributed *model, int key, int flags)
{
	uint32_t change = ++model->changes;
	size_t length = value_make(buffer, key_name(key), change);
	long expected = 0, result;

	if (flags == XATTR_CREATE && model->values[key])
		expected = -EEXIST;
	if (flags == XATTR_REPLACE && !model->values[key])
		expected = -ENODATA;
	result = CALL(model->name,
		      setxattr(path_of(model->name).text, key_name(key), buffer,
			       length, flags),
		      "set %s to #%u, flags %d", key_name(key), change, flags);
	return conclude(model, key, change, result, expected,
			flags == XATTR_CREATE ? -EEXIST : 0);
}

static bool change_user_key(struct attributed *model, int key)
{
	static const int flags[] = { 0, 0, XATTR_CREATE, XATTR_REPLACE };
	long result;

	if (!one_in(3))
		return set(model, key, flags[draw(ARRAY_SIZE(flags))]);
	result = CALL(model->name,
		      removexattr(path_of(model->name).text, key_name(key)),
		      "remove %s", key_name(key));
	return conclude(model, key, 0, result,
			model->values[key] ? 0 : -ENODATA, -ENODATA);
}

static void check_all(const struct attributed *model, int key,
		      enum promise promise)
{
	check_mount(model, key, promise);
	if (key != ACL && one_in(2))
		check_list(model, promise);
}

/* On NFSv3 the kernel's client forgets an ACL only when it sends GETATTR. */
static void spare_kernels_client(const struct attributed *model)
{
	struct statx st;

	if (on_kernels_client())
		MUST(model->name,
		     statx(AT_FDCWD, path_of(model->name).text,
			   AT_STATX_FORCE_SYNC, STATX_CTIME, &st),
		     "statx from the server");
}

static bool pass(int key)
{
	struct attributed *model = &models[draw(PASSED_FILES)];
	bool is_known = true;
	struct file file;

	if (!claim(&model->holder))
		return false;
	if (key == ACL)
		spare_kernels_client(model);
	file_open(&file, model->name, O_RDWR);
	/* A change must not make what is cached of the other keys look new. */
	if (!one_in(4))
		check_all(model, key, OPEN_SEES_CLOSED);
	server_await_tick();
	if (one_in(3))
		MUST(model->name, write(file.fd, "x", 1), "write fd %d",
		     file.fd);
	if (!one_in(4))
		is_known = key == ACL ? set(model, key, 0) :
					change_user_key(model, key);
	if (is_known)
		check_all(model, key == ACL ? ACL : (int)draw(USER_KEYS),
			  READS_OWN_WRITES);
	file_close(&file);
	if (is_known)
		model->holder = 0;
	return is_known;
}

/* An answer that a change has overtaken must not stay in the cache. */
static bool share(int key)
{
	struct attributed *model = &models[PASSED_FILES + run.mount];
	/* The kernel's client lets it, so there the readers take turns too. */
	bool changes = one_in(2) || on_kernels_client();

	if (changes && !claim(&model->holder))
		return false;
	if (changes && !set(model, key, 0))
		return false;
	for (int i = 0; i < 3; i++) {
		long oldest = model->values[key], length = get(model, key);

		check(model, key_name(key), length, oldest, model->changes,
		      READS_OWN_WRITES);
	}
	if (changes)
		model->holder = 0;
	return true;
}

static bool pass_attribute(void)
{
	return pass((int)draw(USER_KEYS));
}

static bool pass_acl(void)
{
	return pass(ACL);
}

static bool share_attribute(void)
{
	return share((int)draw(USER_KEYS));
}

static bool share_acl(void)
{
	return share(ACL);
}

static void audit(void)
{
	for (int i = 0; i < FILES; i++) {
		for (int key = 0; key < KEYS && !models[i].holder; key++) {
			if (run.conditions &
			    (key == ACL ? HAS_ACLS : HAS_XATTRS))
				check_server(&models[i], key);
		}
	}
}

static const struct operation operations[] = {
	{ "pass an attribute", pass_attribute, 6, HAS_SPACE | HAS_XATTRS },
	{ "pass an ACL", pass_acl, 4, HAS_SPACE | HAS_ACLS },
	{ "share an attribute", share_attribute, 5, HAS_SPACE | HAS_XATTRS },
	{ "share an ACL", share_acl, 4, HAS_SPACE | HAS_ACLS },
	{ NULL },
};

const struct family attribute_family = {
	.prepare = prepare,
	.audit = audit,
	.operations = operations,
};
