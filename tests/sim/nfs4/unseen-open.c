// SPDX-License-Identifier: BSD-3-Clause
/* An OPEN whose reply is never seen leaves nothing open on the server. */
#include "tests/sim/nfs4/fixture.h"

static struct rdmanfs_file *open_and_lose(void)
{
	struct rdmanfs_file *file;

	attach("");
	file = open_file(O_RDWR);
	model.forgetful = true;
	model_restart();
	assert_int_equal(getattr(), 0);
	return file;
}

TEST(a_cancelled_read_does_not_leak_the_open_that_it_made)
{
	struct rdmanfs_file *file = open_and_lose();
	struct pending reading;
	char data[4];

	model.hold_op = OP_OPEN;
	assert_int_equal(rdmanfs_read(file, data, 4, 0, NULL, later(&reading)),
			 0);
	PROGRESS_UNTIL(sim_server_waiting());
	rdmanfs_cancel(fs, &reading);
	sim_server_resume();
	assert_int_equal(outcome(&reading), -ECANCELED);
	assert_int_equal(rdmanfs_close(file, NULL), 0);
	detach_cleanly();
}

TEST(undoing_an_open_spares_the_next_one)
{
	struct rdmanfs_file *file = open_and_lose();

	model_fail(OP_CLOSE, NFS4ERR_DELAY, MODEL_FOREVER);
	model_corrupt(OP_OPEN, 0, MODEL_TRUNCATE);
	assert_int_equal(read_file(file), -EBADMSG);
	assert_int_equal(lock_file(file, F_WRLCK, 0, 1), 0);
	model_fail(0, 0, 0);
	IDLE_UNTIL(model.ran[OP_CLOSE]);
	assert_int_equal(write_file(file), 0);
	detach_cleanly();
}

TEST(first_opens_whose_replies_are_cut_off_are_closed)
{
	const struct rdmanfs_fh fh = { .len = 4 };
	struct rdmanfs_file *file;

	attach("");
	model_corrupt(OP_OPEN, 0, MODEL_TRUNCATE);
	assert_int_equal(rdmanfs_open(fs, &fh, O_RDWR, &file, NULL, NULL),
			 -EBADMSG);
	IDLE_UNTIL(!model_count(MODEL_OPEN));

	model_corrupt(OP_OPEN, 0, MODEL_TRUNCATE);
	assert_int_equal(rdmanfs_create(fs, rdmanfs_root(fs), "file", O_RDWR, 0,
					&file, NULL, NULL),
			 -EBADMSG);
	detach_cleanly();
}

TEST(a_create_that_gives_no_handle_is_closed)
{
	struct rdmanfs_file *file;

	attach("");
	model_fail(OP_GETFH, NFS4ERR_DELAY, 1);
	assert_int_equal(rdmanfs_create(fs, rdmanfs_root(fs), "file", O_RDWR, 0,
					&file, NULL, NULL),
			 -EREMOTEIO);
	detach_cleanly();
}

TEST(an_open_cancelled_after_its_session_was_lost_is_closed)
{
	struct rdmanfs_file *file;
	struct pending opening;

	attach("");
	model.drop_op = OP_OPEN;
	assert_int_equal(rdmanfs_create(fs, rdmanfs_root(fs), "file", O_RDWR, 0,
					&file, NULL, later(&opening)),
			 0);
	IDLE_UNTIL(!model.drop_op);
	model_destroy_sessions();
	rdmanfs_cancel(fs, &opening);
	sim_hang_up(NULL);
	assert_int_equal(outcome(&opening), -ECANCELED);
	detach_cleanly();
}

int run_unseen_open_tests(void)
{
	const struct CMUnitTest tests[] = {
		CASE(a_cancelled_read_does_not_leak_the_open_that_it_made),
		CASE(undoing_an_open_spares_the_next_one),
		CASE(first_opens_whose_replies_are_cut_off_are_closed),
		CASE(a_create_that_gives_no_handle_is_closed),
		CASE(an_open_cancelled_after_its_session_was_lost_is_closed),
	};

	return cmocka_run_group_tests_name("unseen-open", tests, NULL, NULL);
}
