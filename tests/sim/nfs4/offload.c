// SPDX-License-Identifier: BSD-3-Clause
/* A COPY that goes on after its reply (RFC 7862 section 4.4.2). */
#include <string.h>

#include "tests/sim/nfs4/fixture.h"

#define LENGTH (64 << 20)
#define ABOUT(id) OP_CB_OFFLOAD, 4, 2, 1, id, 0, 0
#define DONE(id, count)                                                        \
	ABOUT(id), NFS4_OK, 0, 0, count, UNSTABLE4, 1, model.restarts

static struct rdmanfs_file *source, *file;
static struct pending copy;

static void begin(const char *options)
{
	model.offloads = true;
	strcpy(model.source_written, "SOURCE");
	strcpy(model.source_stable, "SOURCE");
	attach(options);
	source = open_number(MODEL_SOURCE);
	file = open_number(2);
}

/* Returns the copy's id, once the server has begun it. */
static uint32_t start(size_t length)
{
	assert_int_equal(
		rdmanfs_copy(source, 0, file, 0, length, NULL, later(&copy)),
		0);
	PROGRESS_UNTIL(model.offload);
	return model.offload;
}

/* The application takes in replies meanwhile, the COPY's among them. */
static uint32_t tell(const uint32_t *op, size_t count)
{
	do {
		assert_int_equal(model_call_op(op, count), 0);
		PROGRESS_UNTIL(atomic_exchange(&model.answers, 0));
	} while (model.answer[0] == NFS4ERR_DELAY);
	return model.answer[0];
}

static void await_polls(void)
{
	unsigned int before = model.ran[OP_OFFLOAD_STATUS];

	PROGRESS_UNTIL(model.ran[OP_OFFLOAD_STATUS] >= before + 2);
}

static void end(int status, const char *stable)
{
	assert_int_equal(outcome(&copy), status);
	assert_int_equal(model.offload, 0);
	assert_string_equal(model.stable, stable);
	assert_int_equal(rdmanfs_close(source, NULL), 0);
	assert_int_equal(rdmanfs_close(file, NULL), 0);
	detach_cleanly();
}

TEST(a_callback_ends_a_copy_which_is_then_committed)
{
	uint32_t id;

	begin("");
	id = start(LENGTH);
	assert_int_equal(tell(WORDS(DONE(id + 1, LENGTH))),
			 NFS4ERR_BAD_STATEID);
	assert_false(copy.done);
	model.forgets_offloads = true;
	model_fail(OP_OFFLOAD_STATUS, NFS4ERR_DELAY, MODEL_FOREVER);
	model_end_offload(NFS4_OK);
	assert_int_equal(tell(WORDS(DONE(id, LENGTH - 1))), NFS4_OK);
	end(LENGTH - 1, "SOURCE");
	assert_int_equal(model.ran[OP_COPY], 1);
}

TEST(a_callback_may_overtake_the_reply)
{
	uint32_t id;

	begin("");
	model.hold_op = OP_COPY;
	id = start(LENGTH);
	model_end_offload(NFS4_OK);
	assert_int_equal(call_back(WORDS(DONE(id, LENGTH))), NFS4ERR_DELAY);
	model_fail(OP_OFFLOAD_STATUS, NFS4ERR_DELAY, MODEL_FOREVER);
	sim_server_resume();
	assert_int_equal(tell(WORDS(DONE(id, LENGTH))), NFS4_OK);
	end(LENGTH, "SOURCE");
}

TEST(a_callback_brings_the_error)
{
	uint32_t id;

	begin("");
	id = start(LENGTH);
	model_fail(OP_OFFLOAD_STATUS, NFS4ERR_DELAY, MODEL_FOREVER);
	model_end_offload(ENOSPC);
	assert_int_equal(tell(WORDS(ABOUT(id), ENOSPC, 0, 0)), NFS4_OK);
	end(-ENOSPC, "");
}

TEST(a_callback_that_cannot_be_true_is_refused)
{
	uint32_t id;

	begin("");
	id = start(LENGTH);
	model_fail(OP_OFFLOAD_STATUS, NFS4ERR_DELAY, MODEL_FOREVER);
	assert_int_equal(tell(WORDS(ABOUT(id), NFS4_OK, 0, 0)), NFS4ERR_BADXDR);
	assert_false(copy.done);
	model_end_offload(NFS4_OK);
	tell(WORDS(DONE(id, LENGTH + 1)));
	assert_int_equal(outcome(&copy), -EBADMSG);
}

TEST(polls_make_up_for_a_callback_that_is_lost)
{
	begin("");
	start(LENGTH);
	model_end_offload(NFS4_OK);
	end(LENGTH, "SOURCE");
	assert_int_equal(model.ran[OP_COPY], 1);
}

TEST(polls_bring_the_error)
{
	model.no_back_channel = true;
	begin("");
	start(LENGTH);
	await_polls();
	model_end_offload(EFBIG);
	end(-EFBIG, "");
}

TEST(a_copy_that_the_server_forgets_is_made_again)
{
	model.no_back_channel = model.forgets_offloads = true;
	begin("");
	start(LENGTH);
	model_end_offload(ENOSPC);
	end(LENGTH, "SOURCE");
}

TEST(a_copy_that_cannot_be_polled_is_stopped_and_made_again)
{
	model.no_back_channel = true;
	begin("");
	model_fail(OP_OFFLOAD_STATUS, NFS4ERR_NOTSUPP, MODEL_FOREVER);
	start(LENGTH);
	end(LENGTH, "SOURCE");
}

TEST(a_copy_goes_on_through_a_reconnect_and_a_lost_session)
{
	model.no_back_channel = true;
	begin("");
	model.drop_op = OP_COPY;
	start(LENGTH);
	suffer(RECONNECT);
	model.drop_op = OP_OFFLOAD_STATUS;
	suffer(RECONNECT);
	model_destroy_sessions();
	await_polls();
	model_end_offload(NFS4_OK);
	end(LENGTH, "SOURCE");
	assert_int_equal(model.ran[OP_COPY], 1);
}

TEST(a_session_that_was_lost_beforehand_does_not_fail_a_copy)
{
	model.no_back_channel = true;
	begin("");
	model.offloads = false;
	model_destroy_sessions();
	assert_int_equal(
		rdmanfs_copy(source, 0, file, 0, LENGTH, NULL, later(&copy)),
		0);
	end(LENGTH, "SOURCE");
}

TEST(a_crash_at_any_stage_has_the_copy_made_again)
{
	static const uint32_t stages[] = { OP_COPY, OP_OFFLOAD_STATUS,
					   OP_COMMIT };

	model.no_back_channel = true;
	for (size_t i = 0; i < sizeof(stages) / sizeof(*stages); i++) {
		memset(model.stable, 0, sizeof(model.stable));
		begin("");
		model.drop_op = stages[i] == OP_COPY ? OP_COPY : 0;
		start(LENGTH);
		model.offloads = false;
		if (stages[i] == OP_COMMIT) {
			model_fail(OP_COMMIT, NFS4ERR_DELAY, MODEL_FOREVER);
			model_end_offload(NFS4_OK);
			PROGRESS_UNTIL(model.fail_times != MODEL_FOREVER);
		} else if (stages[i] == OP_OFFLOAD_STATUS) {
			await_polls();
		}
		suffer(CRASH);
		model_fail(0, 0, 0);
		end(LENGTH, "SOURCE");
	}
}

TEST(a_later_write_waits_until_a_cancelled_copy_has_stopped)
{
	struct pending write;

	begin("");
	start(LENGTH);
	assert_int_equal(rdmanfs_write(file, "later", 5, 0,
				       RDMANFS_WRITE_STABLE, NULL,
				       later(&write)),
			 0);
	model_fail(OP_OFFLOAD_CANCEL, NFS4ERR_DELAY, 2);
	rdmanfs_cancel(fs, &copy);
	assert_int_equal(outcome(&write), 5);
	assert_int_equal(model.ran[OP_OFFLOAD_CANCEL], 1);
	end(-ECANCELED, "later");
}

TEST(a_copy_that_cannot_be_stopped_is_waited_for)
{
	struct pending write;

	model.no_back_channel = true;
	begin("");
	start(LENGTH);
	assert_int_equal(rdmanfs_write(file, "later", 5, 0,
				       RDMANFS_WRITE_STABLE, NULL,
				       later(&write)),
			 0);
	model_fail(OP_OFFLOAD_CANCEL, NFS4ERR_NOTSUPP, MODEL_FOREVER);
	rdmanfs_cancel(fs, &copy);
	PROGRESS_UNTIL(model.fail_times != MODEL_FOREVER);
	await_polls();
	model_end_offload(NFS4_OK);
	assert_int_equal(outcome(&write), 5);
	assert_string_equal(model.stable, "laterE");
}

TEST(a_server_may_insist_on_going_on_by_itself)
{
	model.no_back_channel = model.must_offload = true;
	begin("");
	start(6);
	model_end_offload(NFS4_OK);
	end(6, "SOURCE");
}

TEST(the_source_may_be_closed_meanwhile)
{
	struct pending closing;

	model.no_back_channel = true;
	begin("");
	start(LENGTH);
	assert_int_equal(rdmanfs_close(source, later(&closing)), 0);
	await_polls();
	model.offloads = false;
	suffer(CRASH);
	assert_int_equal(outcome(&copy), LENGTH);
	assert_int_equal(outcome(&closing), 0);
	assert_string_equal(model.stable, "SOURCE");
}

TEST(a_shutdown_ends_the_wait)
{
	begin("");
	start(LENGTH);
	assert_int_equal(getattr(), 0);
	rpcrdma_shutdown(rdmanfs_client(fs));
	assert_int_equal(outcome(&copy), -ESHUTDOWN);
}

/* Whatever a poll says, the copy ends, and claims no more than it was given. */
TEST(every_word_of_a_poll_may_be_wrong_or_missing)
{
	static const uint32_t values[] = { MODEL_TRUNCATE, UINT32_MAX };

	model.no_back_channel = true;
	begin("");
	for (size_t i = 0; i < sizeof(values) / sizeof(*values); i++) {
		unsigned int before = model.corrupted;

		for (uint32_t word = 0; model.corrupted == before + word;
		     word++) {
			model.hold_op = OP_COPY;
			start(LENGTH);
			model_end_offload(NFS4_OK);
			model_corrupt(OP_OFFLOAD_STATUS, word, values[i]);
			model.offloads = false;
			sim_server_resume();
			assert_true(outcome(&copy) <= LENGTH);
			assert_int_equal(model.corrupt_op, 0);
			model.offloads = true;
		}
	}
}

int run_offload_tests(void)
{
	const struct CMUnitTest tests[] = {
		CASE(a_callback_ends_a_copy_which_is_then_committed),
		CASE(a_callback_may_overtake_the_reply),
		CASE(a_callback_brings_the_error),
		CASE(a_callback_that_cannot_be_true_is_refused),
		CASE(polls_make_up_for_a_callback_that_is_lost),
		CASE(polls_bring_the_error),
		CASE(a_copy_that_the_server_forgets_is_made_again),
		CASE(a_copy_that_cannot_be_polled_is_stopped_and_made_again),
		CASE(a_copy_goes_on_through_a_reconnect_and_a_lost_session),
		CASE(a_session_that_was_lost_beforehand_does_not_fail_a_copy),
		CASE(a_crash_at_any_stage_has_the_copy_made_again),
		CASE(a_later_write_waits_until_a_cancelled_copy_has_stopped),
		CASE(a_copy_that_cannot_be_stopped_is_waited_for),
		CASE(a_server_may_insist_on_going_on_by_itself),
		CASE(the_source_may_be_closed_meanwhile),
		CASE(a_shutdown_ends_the_wait),
		CASE(every_word_of_a_poll_may_be_wrong_or_missing),
	};

	return cmocka_run_group_tests_name("offload", tests, NULL, NULL);
}
