// SPDX-License-Identifier: BSD-3-Clause
/* Restarts after which reclaims are delayed, or only a flag asks for them. */
#include "tests/sim/nfs4/fixture.h"

/* Each file has locked the byte with its number. */
enum {
	BUSY = 2,
	BEHIND = 4
};
#define BYTE(number) (UINT64_C(1) << (number))
#define BOTH (BYTE(BUSY) | BYTE(BEHIND))

static struct rdmanfs_file *busy, *behind;

static void lock_both(const char *options)
{
	attach(options);
	busy = open_number(BUSY);
	behind = open_number(BEHIND);
	assert_int_equal(lock_file(busy, F_WRLCK, BUSY, 1), 0);
	assert_int_equal(lock_file(behind, F_WRLCK, BEHIND, 1), 0);
}

static void restart_and_delay(uint32_t op)
{
	model.busy_file = BUSY;
	model.busy_op = op;
	model_restart();
	sim_hang_up(NULL);
	IDLE_UNTIL(model_locked() == BYTE(BEHIND));
}

static void end_grace(void)
{
	model.forgetful = true;
	IDLE_UNTIL(model.reclaim_complete);
}

static void assert_nothing_was_lost(void)
{
	assert_int_equal(write_file(busy), 0);
	assert_int_equal(write_file(behind), 0);
	assert_int_equal(model_locked(), BOTH);
	assert_int_equal(info().lost_locks, 0);
}

static void assert_only_the_busy_lock_was_lost(void)
{
	assert_int_equal(write_file(busy), -EIO);
	assert_int_equal(write_file(behind), 0);
	assert_int_equal(info().lost_locks, 1);
	IDLE_UNTIL(model_locked() == BYTE(BEHIND));
}

static void come_back_to(uint32_t op)
{
	struct pending writing;

	lock_both("");
	restart_and_delay(op);
	assert_int_equal(rdmanfs_write(busy, "data", 4, 0, RDMANFS_WRITE_STABLE,
				       NULL, later(&writing)),
			 0);
	assert_int_equal(read_file(behind), 4);
	PROGRESS_UNTIL(model.busy_replies > 3);
	assert_int_equal(model.ran[OP_WRITE], 0);
	assert_false(model.reclaim_complete);

	model.busy_op = 0;
	assert_int_equal(outcome(&writing), 4);
	assert_int_equal(model.reclaims, 2 + 2);
	assert_nothing_was_lost();
	detach_cleanly();
}

TEST(a_delayed_open_holds_up_only_its_own_file)
{
	come_back_to(OP_OPEN);
}

TEST(a_delayed_lock_holds_up_only_its_own_file)
{
	come_back_to(OP_LOCK);
}

TEST(another_open_of_the_file_waits_for_its_delayed_lock)
{
	struct rdmanfs_file *second;
	struct pending reading;
	char data[4];

	lock_both("");
	second = open_number(BUSY);
	restart_and_delay(OP_LOCK);
	assert_int_equal(
		rdmanfs_read(second, data, 4, 0, NULL, later(&reading)), 0);
	PROGRESS_UNTIL(model.busy_replies > 3);
	rdmanfs_cancel(fs, &reading);
	assert_int_equal(outcome(&reading), -ECANCELED);
	assert_int_equal(model.ran[OP_READ], 0);
}

TEST(a_new_session_does_not_reclaim_anything_twice)
{
	lock_both("");
	restart_and_delay(OP_OPEN);
	model_destroy_sessions();
	IDLE_UNTIL(info().state_recoveries == 2);
	model.busy_op = 0;
	assert_nothing_was_lost();
	assert_int_equal(model.reclaims, 2 + 2);
}

TEST(a_delayed_cleanup_does_not_hold_up_a_reclaim)
{
	lock_both("");
	model.delegation = OPEN_DELEGATE_READ;
	model_fail(OP_DELEGRETURN, NFS4ERR_GRACE, MODEL_FOREVER);
	restart_and_delay(OP_OPEN);
	IDLE_UNTIL(model.fail_times < MODEL_FOREVER);
	model.busy_op = 0;
	assert_nothing_was_lost();
}

TEST(a_file_whose_replies_make_no_sense_does_not_hold_up_the_others)
{
	lock_both("");
	model.garbled_file = BUSY;
	model_restart();
	sim_hang_up(NULL);
	IDLE_UNTIL(model.reclaim_complete);
	model.garbled_file = 0;
	assert_only_the_busy_lock_was_lost();
}

static void outlast_grace(uint32_t op)
{
	lock_both("");
	assert_int_equal(write_file(busy), 0);
	assert_int_equal(rdmanfs_truncate(busy, 0, NULL, NULL), 0);
	restart_and_delay(op);
	end_grace();
}

TEST(an_open_delayed_past_the_grace_period_keeps_its_locks)
{
	outlast_grace(OP_OPEN);
	model.busy_op = 0;
	assert_nothing_was_lost();
	detach_cleanly();
}

TEST(a_lock_delayed_past_the_grace_period_is_taken_again)
{
	outlast_grace(OP_LOCK);
	model.busy_op = 0;
	assert_nothing_was_lost();
	detach_cleanly();
}

TEST(a_delayed_lock_is_lost_if_the_file_has_changed)
{
	outlast_grace(OP_OPEN);
	model.change++;
	model.busy_op = 0;
	assert_only_the_busy_lock_was_lost();
	detach_cleanly();
}

TEST(a_delayed_lock_is_lost_if_another_client_has_it)
{
	outlast_grace(OP_OPEN);
	model_fail(OP_LOCK, NFS4ERR_DENIED, 1);
	model.busy_op = 0;
	assert_only_the_busy_lock_was_lost();
}

/* RFC 8881 section 8.4.3: it may have been another's in between. */
TEST(a_lock_that_missed_one_grace_period_is_not_reclaimed_in_the_next)
{
	outlast_grace(OP_OPEN);
	model.change++;
	model.forgetful = false;
	model_fail(OP_OPEN, NFS4ERR_DELAY, MODEL_FOREVER);
	model.busy_op = 0;
	model_restart();
	model_fail(0, 0, 0);
	assert_only_the_busy_lock_was_lost();
}

TEST(a_soft_call_for_a_delayed_file_fails_when_recovery_does)
{
	lock_both("soft");
	restart_and_delay(OP_OPEN);
	model_fail(OP_RECLAIM_COMPLETE, EIO, MODEL_FOREVER);
	model.forgetful = true;
	assert_int_equal(write_file(busy), -EIO);
	assert_int_equal(info().lost_locks, 0);
}

TEST(a_shutdown_ends_calls_that_wait_for_a_delayed_reclaim)
{
	lock_both("");
	restart_and_delay(OP_OPEN);
	assert_int_equal(buffer_write(busy), 0);
	rpcrdma_shutdown(rdmanfs_client(fs));
	assert_int_equal(rdmanfs_close(busy, NULL), -ESHUTDOWN);
}

TEST(detaching_does_not_wait_for_a_delayed_reclaim)
{
	lock_both("");
	restart_and_delay(OP_OPEN);
	detach_cleanly();
}

TEST(an_idle_client_heeds_the_flag_for_a_restart)
{
	model.lease = 1;
	lock_both("");
	model_restart_with_sessions();
	IDLE_UNTIL(model.reclaim_complete);
	assert_nothing_was_lost();
	assert_int_equal(info().state_recoveries, 1);
	detach_cleanly();
}

TEST(a_stateid_refused_under_that_flag_is_reclaimed)
{
	lock_both("");
	model_restart_with_sessions();
	assert_nothing_was_lost();

	/* Persistent sessions are dead after a restart; the client ID lives. */
	model_restart_with_sessions();
	model_destroy_sessions();
	assert_nothing_was_lost();
	detach_cleanly();
}

TEST(the_flag_in_a_reply_that_is_seen_late_starts_nothing)
{
	const struct rdmanfs_fh *root;
	struct pending unseen;
	unsigned int before;

	lock_both("");
	root = rdmanfs_root(fs);
	model_restart_with_sessions();
	assert_int_equal(
		rdmanfs_rename(fs, root, "a", root, "b", NULL, later(&unseen)),
		0);
	IDLE_UNTIL(model.ran[OP_RENAME]);
	before = model.ran[OP_PUTROOTFH];
	sim_hang_up(NULL);
	IDLE_UNTIL(model.ran[OP_PUTROOTFH] > before); /* ends a recovery */

	before = model.ran[OP_SEQUENCE];
	assert_int_equal(outcome(&unseen), 0);
	IDLE_UNTIL(model.ran[OP_SEQUENCE] > before);
	assert_nothing_was_lost();
	assert_int_equal(info().state_recoveries, 1);
}

TEST(a_flag_that_never_clears_is_believed_once)
{
	struct rdmanfs_file *file;

	model.lease = 1;
	attach("");
	file = open_file(O_RDWR);
	model.always_restarted = true;
	IDLE_UNTIL(info().state_recoveries);
	assert_int_equal(lock_file(file, F_WRLCK, 0, 1), 0);
	await_renewals();
	assert_int_equal(write_file(file), 0);
	model_revoke(MODEL_LOCK);
	assert_int_equal(write_file(file), -EIO);
	assert_int_equal(info().state_recoveries, 1);
}

int run_reclaim_tests(void)
{
	const struct CMUnitTest tests[] = {
		CASE(a_delayed_open_holds_up_only_its_own_file),
		CASE(a_delayed_lock_holds_up_only_its_own_file),
		CASE(another_open_of_the_file_waits_for_its_delayed_lock),
		CASE(a_new_session_does_not_reclaim_anything_twice),
		CASE(a_delayed_cleanup_does_not_hold_up_a_reclaim),
		CASE(a_file_whose_replies_make_no_sense_does_not_hold_up_the_others),
		CASE(an_open_delayed_past_the_grace_period_keeps_its_locks),
		CASE(a_lock_delayed_past_the_grace_period_is_taken_again),
		CASE(a_delayed_lock_is_lost_if_the_file_has_changed),
		CASE(a_delayed_lock_is_lost_if_another_client_has_it),
		CASE(a_lock_that_missed_one_grace_period_is_not_reclaimed_in_the_next),
		CASE(a_soft_call_for_a_delayed_file_fails_when_recovery_does),
		CASE(a_shutdown_ends_calls_that_wait_for_a_delayed_reclaim),
		CASE(detaching_does_not_wait_for_a_delayed_reclaim),
		CASE(an_idle_client_heeds_the_flag_for_a_restart),
		CASE(a_stateid_refused_under_that_flag_is_reclaimed),
		CASE(the_flag_in_a_reply_that_is_seen_late_starts_nothing),
		CASE(a_flag_that_never_clears_is_believed_once),
	};

	return cmocka_run_group_tests_name("reclaim", tests, NULL, NULL);
}
