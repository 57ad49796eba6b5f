// SPDX-License-Identifier: BSD-3-Clause
/* A server that lies can fail a call, but neither crash nor hang us. */
#include <string.h>
#include <unistd.h>

#include "tests/sim/nfs4/fixture.h"

/* Words before an operation's result, after SEQUENCE and PUTFH. */
#define RESULT_WORD (3 + 11 + 2 + 2)
#define SLOT_WORD (3 + 2 + 5)

static struct rdmanfs_file *file, *source;

static int list_directory(void)
{
	struct rdmanfs_cursor cursor = { 0 };
	struct rdmanfs_listing *listing;
	int rc = rdmanfs_readdir(fs, rdmanfs_root(fs), &cursor,
				 RDMANFS_READDIR_PLUS, &listing, NULL, NULL);

	if (!rc)
		rdmanfs_listing_destroy(listing);
	return rc;
}

static int perform(uint32_t op)
{
	struct rdmanfs_lock lock = { 1, 0, 1, F_WRLCK };
	const struct rdmanfs_fh *root = rdmanfs_root(fs);
	struct rdmanfs_file *opened;
	char text[8];

	switch (op) {
	case OP_READ:
		return read_file(file);
	case OP_WRITE:
		return write_file(file);
	case OP_READDIR:
		return list_directory();
	case OP_READLINK:
		return rdmanfs_readlink(fs, root, text, sizeof(text), NULL);
	case OP_LOCKT:
		return rdmanfs_test_lock(file, &lock, NULL);
	case OP_LOCK:
		return lock_file(file, F_WRLCK, 0, 1) ?:
			       lock_file(file, F_UNLCK, 0, 0);
	default:
		return rdmanfs_create(fs, root, "file", O_RDWR, 0, &opened, NULL, NULL) ?:
			       rdmanfs_close(opened, NULL);
	}
}

/* Spoils each word of the reply in turn; returns how many calls failed. */
static unsigned int sweep(uint32_t op, uint32_t value, int (*run)(uint32_t op))
{
	unsigned int before = model.corrupted, failures = 0;

	for (uint32_t word = 0; model.corrupted == before + word; word++) {
		model_corrupt(op, word, value);
		failures += run(op) < 0;
		assert_int_equal(model.corrupt_op, 0);
	}
	return failures;
}

TEST(every_word_of_a_reply_may_be_wrong_or_missing)
{
	static const uint32_t ops[] = { OP_READ,     OP_WRITE, OP_READDIR,
					OP_READLINK, OP_LOCKT, OP_LOCK,
					OP_OPEN };

	model.delegation = OPEN_DELEGATE_WRITE;
	/* It sends a LOCK of its own to undo each one whose reply was bad. */
	model.spare_manager = true;
	attach("");
	file = open_file(O_RDWR);
	for (size_t i = 0; i < sizeof(ops) / sizeof(*ops); i++) {
		unsigned int before = model.corrupted;
		unsigned int failures = sweep(ops[i], MODEL_TRUNCATE, perform);

		assert_int_equal(failures, model.corrupted - before);
		assert_true(sweep(ops[i], UINT32_MAX, perform) > 0);
		assert_true(sweep(ops[i], 0, perform) > 0);
		assert_true(perform(ops[i]) >= 0);
	}
}

static int perform_newer(uint32_t op)
{
	const struct rdmanfs_fh *root = rdmanfs_root(fs);
	char text[64];
	uint64_t found;

	switch (op) {
	case OP_ALLOCATE:
		return rdmanfs_allocate(file, 0, 4, NULL, NULL);
	case OP_DEALLOCATE:
		return rdmanfs_deallocate(file, 0, 4, NULL, NULL);
	case OP_SEEK:
		return rdmanfs_seek(file, 1, SEEK_HOLE, &found, NULL);
	case OP_CLONE:
		return rdmanfs_copy(source, 0, file, 0, 4, NULL, NULL);
	case OP_COPY:
		return rdmanfs_copy(source, 0, file, 1, 4, NULL, NULL);
	case OP_GETXATTR:
		return rdmanfs_getxattr(fs, root, "user.a", text, sizeof(text),
					NULL, NULL);
	case OP_GETATTR:
		return rdmanfs_getxattr(fs, root, "system.nfs4_acl", text,
					sizeof(text), NULL, NULL);
	case OP_LISTXATTRS:
		return rdmanfs_listxattr(fs, root, text, sizeof(text), NULL,
					 NULL);
	case OP_SETXATTR:
		return rdmanfs_setxattr(fs, root, "user.a", "v", 1, 0, NULL,
					NULL);
	case OP_SETATTR:
		return rdmanfs_setxattr(fs, root, "system.nfs4_acl", "\0\0\0",
					4, 0, NULL, NULL);
	default:
		return rdmanfs_removexattr(fs, root, "user.a", NULL, NULL);
	}
}

/* A count is never more than was asked for, or than there is room for. */
static int perform_within_bounds(uint32_t op)
{
	int rc;

	model.has_xattr = true;
	rc = perform_newer(op);
	assert_true(rc <= (op == OP_COPY || op == OP_CLONE ? 4 : 64));
	return rc;
}

TEST(every_word_about_attributes_and_ranges_may_be_wrong_or_missing)
{
	static const uint32_t ops[] = {
		OP_ALLOCATE, OP_DEALLOCATE,  OP_SEEK,	 OP_CLONE,
		OP_COPY,     OP_GETXATTR,    OP_GETATTR, OP_LISTXATTRS,
		OP_SETXATTR, OP_REMOVEXATTR, OP_SETATTR
	};
	static const uint32_t empty_acl[] = { 2, 1 << FATTR4_ACL, 0, 4, 0 };
	static const uint32_t values[] = { UINT32_MAX, 0, 1,
					   RDMANFS_MAX_XATTR + 1 };

	model.clones = true;
	model.xattr_names = 1;
	model.acl_fattr = empty_acl;
	for (size_t i = 0; i < sizeof(ops) / sizeof(*ops); i++) {
		unsigned int before = model.corrupted, failures;

		/* Afresh, since a lie can say that something is lacking. */
		attach("");
		file = open_number(2);
		source = open_number(MODEL_SOURCE);
		failures = sweep(ops[i], MODEL_TRUNCATE, perform_within_bounds);
		assert_int_equal(failures, model.corrupted - before);
		for (size_t j = 0; j < sizeof(values) / sizeof(*values); j++)
			assert_true(sweep(ops[i], values[j],
					  perform_within_bounds) > 0);
		assert_true(perform_within_bounds(ops[i]) >= 0);
		detach();
		model_restart();
	}
}

static int attach_and_use(uint32_t op)
{
	int rc = try_attach("vers=4.1");

	(void)op;
	if (rc) {
		assert_true(rdmanfs_last_error()[0]);
	} else {
		rc = getattr();
		detach();
	}
	model_restart();
	return rc;
}

TEST(every_word_of_the_greeting_may_be_wrong)
{
	assert_true(sweep(OP_EXCHANGE_ID, UINT32_MAX, attach_and_use) > 0);
	assert_true(sweep(OP_CREATE_SESSION, UINT32_MAX, attach_and_use) > 0);
	assert_true(sweep(OP_CREATE_SESSION, 0, attach_and_use) > 0);
}

TEST(replies_that_cannot_be_true_are_refused)
{
	attach("");
	file = open_file(O_RDWR);
	model_corrupt(OP_WRITE, RESULT_WORD, 5); /* of 4 bytes */
	assert_int_equal(write_file(file), -EBADMSG);
	model_corrupt(OP_READ, SLOT_WORD, 5);
	assert_int_equal(read_file(file), -EBADMSG);
	model_corrupt(OP_READ, 2,
		      2); /* success, with the last result missing */
	assert_int_equal(read_file(file), -EBADMSG);
	model_corrupt(OP_GETATTR, RESULT_WORD + 1, 1); /* not asked for */
	assert_int_equal(getattr(), -EBADMSG);
	assert_int_equal(read_file(file), 4);
}

TEST(a_session_without_slots_is_refused)
{
	model.slots = 0;
	assert_int_equal(try_attach("vers=4.1"), -EPROTO);
	assert_non_null(strstr(rdmanfs_last_error(), "too small"));
	assert_false(model.client_known);
}

TEST(endless_losses_end_in_an_error_on_a_soft_mount)
{
	attach("soft");
	file = open_file(O_RDWR);
	model_fail(OP_READ, NFS4ERR_BAD_STATEID, MODEL_FOREVER);
	assert_int_equal(read_file(file), -EIO);
	model_fail(OP_READ, NFS4ERR_RETRY_UNCACHED_REP, MODEL_FOREVER);
	assert_int_equal(read_file(file), -EIO);
	model_fail(OP_SEQUENCE, NFS4ERR_BADSESSION, MODEL_FOREVER);
	assert_int_equal(read_file(file), -EIO);
	model_fail(0, 0, 0);
	assert_int_equal(read_file(file), 4);
}

TEST(a_refused_recovery_fails_soft_calls_until_the_server_relents)
{
	attach("soft");
	model_restart();
	model_fail(OP_CREATE_SESSION, NFS4ERR_STALE_CLIENTID, MODEL_FOREVER);
	assert_int_equal(getattr(), -EIO);
	model_fail(0, 0, 0);
	/* One refusal may be on its way still. */
	assert_int_equal(getattr() ? getattr() : 0, 0);
}

int run_hostile_tests(void)
{
	const struct CMUnitTest tests[] = {
		CASE(every_word_of_a_reply_may_be_wrong_or_missing),
		CASE(every_word_about_attributes_and_ranges_may_be_wrong_or_missing),
		CASE(every_word_of_the_greeting_may_be_wrong),
		CASE(replies_that_cannot_be_true_are_refused),
		CASE(a_session_without_slots_is_refused),
		CASE(endless_losses_end_in_an_error_on_a_soft_mount),
		CASE(a_refused_recovery_fails_soft_calls_until_the_server_relents),
	};

	return cmocka_run_group_tests_name("hostile", tests, NULL, NULL);
}
