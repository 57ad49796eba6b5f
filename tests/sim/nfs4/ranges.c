// SPDX-License-Identifier: BSD-3-Clause
/* ALLOCATE, DEALLOCATE, SEEK, CLONE and synchronous COPY. */
#include <string.h>
#include <unistd.h>

#include "tests/sim/nfs4/fixture.h"

static const uint32_t ops[] = { OP_ALLOCATE, OP_DEALLOCATE, OP_SEEK, OP_CLONE,
				OP_COPY };
#define OPS (sizeof(ops) / sizeof(*ops))

static struct rdmanfs_file *source, *file;
static uint64_t found;

static void put_stable(struct rdmanfs_file *to, const char *text)
{
	assert_int_equal(rdmanfs_write(to, text, strlen(text), 0,
				       RDMANFS_WRITE_STABLE, NULL, NULL),
			 strlen(text));
}

static void keep_constant(void *context)
{
	(void)context;
}

static void put_early(struct rdmanfs_file *to, const char *text, int how)
{
	const struct rdmanfs_call call = {
		.size = sizeof(call),
		.release = how == RDMANFS_WRITE_UNSTABLE ? keep_constant : NULL,
	};

	assert_int_equal(
		rdmanfs_write(to, text, strlen(text), 0, how, NULL, &call),
		strlen(text));
}

static void begin(const char *options)
{
	attach(options);
	source = open_number(MODEL_SOURCE);
	file = open_number(2);
	put_stable(source, "SOURCE");
	put_stable(file, "oldest");
}

static void end(void)
{
	assert_int_equal(rdmanfs_close(source, NULL), 0);
	assert_int_equal(rdmanfs_close(file, NULL), 0);
	detach_cleanly();
}

/* Each is about four bytes; only a CLONE's are aligned. */
static int perform(uint32_t op, const struct rdmanfs_call *call)
{
	model.clones = op == OP_CLONE;
	switch (op) {
	case OP_ALLOCATE:
		return rdmanfs_allocate(file, 1, 4, NULL, call);
	case OP_DEALLOCATE:
		return rdmanfs_deallocate(file, 1, 4, NULL, call);
	case OP_SEEK:
		return rdmanfs_seek(file, 1, SEEK_HOLE, &found, call);
	default:
		return rdmanfs_copy(source, 0, file, op == OP_COPY, 4, NULL,
				    call);
	}
}

static int success_of(uint32_t op)
{
	return op == OP_CLONE || op == OP_COPY ? 4 : 0;
}

/* Of a file that had six letters, and now has these under the operation. */
static void assert_stable_after(uint32_t op, const char *before)
{
	char expected[7];

	memcpy(expected, before, sizeof(expected));
	if (op == OP_DEALLOCATE)
		memset(expected + 1, '_', 4);
	else if (success_of(op))
		memcpy(expected + (op == OP_COPY), model.source_written, 4);
	assert_string_equal(model.stable, expected);
}

TEST(each_outlasts_a_reconnect_and_a_crash)
{
	struct pending call;

	begin("");
	for (size_t i = 0; i < OPS * OUTAGES; i++) {
		uint32_t op = ops[i / OUTAGES];

		put_stable(file, "oldest");
		model.drop_op = op;
		assert_int_equal(perform(op, later(&call)), 0);
		suffer(i % OUTAGES);
		assert_int_equal(outcome(&call), success_of(op));
		assert_stable_after(op, "oldest");
	}
	assert_int_equal(found, 6);
	end();
}

TEST(each_outlasts_a_delay_a_lost_session_and_a_restart_that_keeps_it)
{
	begin("");
	for (size_t i = 0; i < OPS; i++) {
		unsigned int before = model.ran[ops[i]];

		model_fail(ops[i], NFS4ERR_DELAY, 2);
		assert_int_equal(perform(ops[i], NULL), success_of(ops[i]));
		model_destroy_sessions();
		assert_int_equal(perform(ops[i], NULL), success_of(ops[i]));
		model_restart_with_sessions();
		assert_int_equal(perform(ops[i], NULL), success_of(ops[i]));
		assert_int_equal(model.ran[ops[i]], before + 3);
	}
	end();
}

/* The crash makes the client write again all that it has not committed. */
TEST(an_earlier_write_never_lands_on_top)
{
	static const int hows[] = { RDMANFS_WRITE_BUFFERED,
				    RDMANFS_WRITE_UNSTABLE };

	begin("");
	for (size_t i = 0; i < OPS * 2; i++) {
		put_stable(file, "oldest");
		put_early(file, "recent", hows[i % 2]);
		assert_int_equal(perform(ops[i / 2], NULL),
				 success_of(ops[i / 2]));
		model_crash();
		assert_int_equal(rdmanfs_sync(file, NULL, NULL), 0);
		assert_stable_after(ops[i / 2], "recent");
	}
	end();
}

TEST(a_later_write_waits_even_for_one_that_is_cancelled)
{
	struct pending call, write;

	begin("");
	for (size_t i = 0; i < OPS; i++) {
		unsigned int writes = model.ran[OP_WRITE];

		if (ops[i] == OP_SEEK)
			continue;
		model.hold_op = ops[i];
		assert_int_equal(perform(ops[i], later(&call)), 0);
		PROGRESS_UNTIL(sim_server_waiting());
		rdmanfs_cancel(fs, &call);
		assert_int_equal(rdmanfs_write(file, "newest", 6, 0,
					       RDMANFS_WRITE_STABLE, NULL,
					       later(&write)),
				 0);
		assert_int_equal(getattr(), 0);
		assert_int_equal(model.ran[OP_WRITE], writes);
		sim_server_resume();
		assert_int_equal(outcome(&call), success_of(ops[i]));
		assert_int_equal(outcome(&write), 6);
		assert_string_equal(model.stable, "newest");
	}
	end();
}

TEST(what_a_crash_has_lost_is_neither_copied_nor_a_hole)
{
	begin("");
	put_early(source, "RECENT", RDMANFS_WRITE_UNSTABLE);
	model_crash();
	assert_int_equal(perform(OP_COPY, NULL), 4);
	assert_string_equal(model.stable, "oRECEt");

	assert_int_equal(perform(OP_DEALLOCATE, NULL), 0);
	put_early(file, "new", RDMANFS_WRITE_UNSTABLE);
	model_crash();
	assert_int_equal(perform(OP_SEEK, NULL), 0);
	assert_int_equal(found, 3);
	end();
}

TEST(seeking_gives_what_lseek_gives)
{
	begin("");
	put_stable(file, "ab__c__");
	assert_int_equal(rdmanfs_seek(file, 2, SEEK_DATA, &found, NULL), 0);
	assert_int_equal(found, 4);
	assert_int_equal(rdmanfs_seek(file, 5, SEEK_DATA, &found, NULL),
			 -ENXIO);
	assert_int_equal(rdmanfs_seek(file, 7, SEEK_HOLE, &found, NULL),
			 -ENXIO);
	assert_int_equal(rdmanfs_seek(file, 0, SEEK_END, &found, NULL),
			 -EINVAL);
	end();
}

TEST(a_short_copy_says_how_much_is_stable)
{
	begin("");
	model.copy_max = 3;
	assert_int_equal(perform(OP_COPY, NULL), 3);
	assert_string_equal(model.stable, "oSOUst");
	end();
}

TEST(a_copy_that_is_lost_before_its_commit_is_made_again)
{
	begin("");
	model.crashes_after_copy = 2;
	assert_int_equal(perform(OP_COPY, NULL), 4);
	assert_int_equal(model.ran[OP_COPY], 3);
	assert_stable_after(OP_COPY, "oldest");

	model.crashes_after_copy = MODEL_FOREVER;
	assert_int_equal(perform(OP_COPY, NULL), -EIO);
	end();
}

TEST(a_commit_that_fails_is_never_taken_for_success)
{
	begin("");
	model_fail(OP_COMMIT, NFS4ERR_DELAY, 2);
	assert_int_equal(perform(OP_COPY, NULL), 4);
	assert_stable_after(OP_COPY, "oldest");
	model_fail(OP_COMMIT, ENOSPC, MODEL_FOREVER);
	assert_int_equal(perform(OP_COPY, NULL), -ENOSPC);
	model_fail(0, 0, 0);
	end();
}

TEST(a_clone_that_is_refused_becomes_a_copy)
{
	begin("");
	model_fail(OP_CLONE, EINVAL, 1);
	assert_int_equal(perform(OP_CLONE, NULL), 4);
	assert_int_equal(model.ran[OP_COPY], 1);
	assert_int_equal(perform(OP_CLONE, NULL), 4);
	assert_int_equal(model.ran[OP_CLONE], 1);

	model_fail(OP_CLONE, NFS4ERR_NOTSUPP, 2);
	assert_int_equal(perform(OP_CLONE, NULL), 4);
	assert_int_equal(perform(OP_CLONE, NULL), 4);
	assert_int_equal(model.fail_times, 1);
	assert_int_equal(model.ran[OP_COPY], 3);
	end();
}

TEST(what_the_server_lacks_is_asked_for_once_and_spares_the_rest)
{
	static const uint32_t lacking[] = { OP_COPY, OP_ALLOCATE, OP_SEEK,
					    OP_DEALLOCATE };

	begin("");
	for (size_t i = 0; i < sizeof(lacking) / sizeof(*lacking); i++) {
		unsigned int calls;

		model_fail(lacking[i], ENOSPC, 1);
		assert_int_equal(perform(lacking[i], NULL), -ENOSPC);
		assert_true(perform(lacking[i], NULL) >= 0);
		model_fail(lacking[i],
			   i % 2 ? NFS4ERR_OP_ILLEGAL : NFS4ERR_NOTSUPP, 1);
		assert_int_equal(perform(lacking[i], NULL), -EOPNOTSUPP);
		calls = model.user_calls;
		assert_int_equal(perform(lacking[i], NULL), -EOPNOTSUPP);
		assert_int_equal(model.user_calls, calls);
	}
	assert_int_equal(perform(OP_CLONE, NULL), 4);
	end();
}

TEST(nfs_4_1_is_never_asked)
{
	unsigned int calls;

	begin("vers=4.1");
	calls = model.user_calls;
	for (size_t i = 0; i < OPS; i++)
		assert_int_equal(perform(ops[i], NULL), -EOPNOTSUPP);
	assert_int_equal(model.user_calls, calls);
	end();
}

TEST(a_lost_lock_on_either_file_stops_a_copy)
{
	struct rdmanfs_file *const *locked[] = { &source, &file };

	begin("");
	for (size_t i = 0; i < 2; i++) {
		assert_int_equal(lock_file(*locked[i], F_WRLCK, 0, 0), 0);
		model_revoke(MODEL_LOCK);
		assert_true(perform(OP_COPY, NULL) < 0);
		assert_int_equal(read_file(*locked[i]), -EIO);
		assert_int_equal(perform(OP_COPY, NULL), -EIO);
		assert_int_equal(model.ran[OP_COPY], 0);
		assert_int_equal(lock_file(*locked[i], F_UNLCK, 0, 0), 0);
	}
	assert_int_equal(perform(OP_COPY, NULL), 4);
}

int run_range_tests(void)
{
	const struct CMUnitTest tests[] = {
		CASE(each_outlasts_a_reconnect_and_a_crash),
		CASE(each_outlasts_a_delay_a_lost_session_and_a_restart_that_keeps_it),
		CASE(an_earlier_write_never_lands_on_top),
		CASE(a_later_write_waits_even_for_one_that_is_cancelled),
		CASE(what_a_crash_has_lost_is_neither_copied_nor_a_hole),
		CASE(seeking_gives_what_lseek_gives),
		CASE(a_short_copy_says_how_much_is_stable),
		CASE(a_copy_that_is_lost_before_its_commit_is_made_again),
		CASE(a_commit_that_fails_is_never_taken_for_success),
		CASE(a_clone_that_is_refused_becomes_a_copy),
		CASE(what_the_server_lacks_is_asked_for_once_and_spares_the_rest),
		CASE(nfs_4_1_is_never_asked),
		CASE(a_lost_lock_on_either_file_stops_a_copy),
	};

	return cmocka_run_group_tests_name("ranges", tests, NULL, NULL);
}
