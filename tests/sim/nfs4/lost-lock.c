// SPDX-License-Identifier: BSD-3-Clause
/* A lost lock stops all I/O on its file, through whichever open. */
#include "tests/sim/nfs4/fixture.h"

static struct rdmanfs_file *locked, *other;

static void open_twice(int flags)
{
	attach("");
	locked = open_file(flags);
	other = open_file(O_RDWR);
	assert_int_equal(lock_file(locked, F_RDLCK, 0, 8), 0);
}

static void lose_the_lock(void)
{
	model.forgetful = true;
	model_restart();
	assert_int_equal(getattr(), 0);
	assert_int_equal(info().lost_locks, 1);
}

static void assert_io_fails(struct rdmanfs_file *file)
{
	assert_int_equal(write_file(file), -EIO);
	assert_int_equal(read_file(file), -EIO);
	assert_int_equal(rdmanfs_truncate(file, 0, NULL, NULL), -EIO);
	assert_int_equal(model.ran[OP_READ] + model.ran[OP_WRITE] +
				 model.ran[OP_SETATTR],
			 0);
}

TEST(every_open_fails_until_any_of_them_unlocks)
{
	open_twice(O_RDWR);
	lose_the_lock();
	assert_io_fails(other);
	assert_io_fails(open_file(O_RDWR));
	assert_int_equal(lock_file(other, F_UNLCK, 0, 4), 0);
	assert_io_fails(other);
	assert_int_equal(write_file(open_number(2)), 0);

	assert_int_equal(lock_file(other, F_UNLCK, 0, 0), 0);
	assert_int_equal(write_file(other), 0);
	assert_int_equal(write_file(locked), 0);
	detach_cleanly();
}

TEST(only_the_close_of_the_open_that_locked_ends_the_failures)
{
	open_twice(O_RDWR);
	lose_the_lock();
	assert_int_equal(rdmanfs_close(open_file(O_RDWR), NULL), 0);
	assert_io_fails(other);
	assert_int_equal(rdmanfs_close(locked, NULL), 0);
	assert_int_equal(write_file(other), 0);
}

TEST(another_open_cannot_outrun_the_news_of_a_revocation)
{
	open_twice(O_RDWR);
	model_revoke(MODEL_LOCK);
	assert_io_fails(other);
	assert_int_equal(info().lost_locks, 1);
}

TEST(an_unlock_lets_no_earlier_write_through)
{
	open_twice(O_RDWR);
	assert_int_equal(buffer_write(other), 0);
	model_revoke(MODEL_LOCK);
	assert_int_equal(lock_file(locked, F_UNLCK, 0, 0), 0);
	assert_int_equal(rdmanfs_sync(other, NULL, NULL), -EIO);
	assert_int_equal(model.ran[OP_WRITE], 0);
}

TEST(the_close_of_a_reader_lets_no_earlier_write_through)
{
	open_twice(O_RDONLY);
	lose_the_lock();
	assert_int_equal(buffer_write(other), 0);
	assert_int_equal(rdmanfs_close(locked, NULL), 0);
	assert_int_equal(rdmanfs_sync(other, NULL, NULL), -EIO);
	assert_int_equal(model.ran[OP_WRITE], 0);
}

static void released(void *context)
{
	(void)context;
}

TEST(what_the_server_lost_with_the_lock_is_not_written_again)
{
	const struct rdmanfs_call call = { .size = sizeof(call),
					   .release = released };

	open_twice(O_RDWR);
	assert_int_equal(rdmanfs_write(other, "data", 4, 0,
				       RDMANFS_WRITE_UNSTABLE, NULL, &call),
			 4);
	lose_the_lock();
	assert_int_equal(rdmanfs_sync(other, NULL, NULL), -EIO);
	assert_int_equal(model.ran[OP_WRITE], 1);
}

TEST(a_lock_through_a_reader_does_not_lend_its_stateid_to_a_write)
{
	open_twice(O_RDONLY);
	assert_int_equal(read_file(other), 4);
	assert_int_equal(model.io_kind, MODEL_LOCK);
	assert_int_equal(write_file(other), 0);
	assert_int_equal(model.io_kind, MODEL_OPEN);
}

int run_lost_lock_tests(void)
{
	const struct CMUnitTest tests[] = {
		CASE(every_open_fails_until_any_of_them_unlocks),
		CASE(only_the_close_of_the_open_that_locked_ends_the_failures),
		CASE(another_open_cannot_outrun_the_news_of_a_revocation),
		CASE(an_unlock_lets_no_earlier_write_through),
		CASE(the_close_of_a_reader_lets_no_earlier_write_through),
		CASE(what_the_server_lost_with_the_lock_is_not_written_again),
		CASE(a_lock_through_a_reader_does_not_lend_its_stateid_to_a_write),
	};

	return cmocka_run_group_tests_name("lost-lock", tests, NULL, NULL);
}
