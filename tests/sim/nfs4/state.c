// SPDX-License-Identifier: BSD-3-Clause
/* Opens and locks, and what becomes of them. */
#include "tests/sim/nfs4/fixture.h"

static struct rdmanfs_file *open_locked(void)
{
	struct rdmanfs_file *file = open_file(O_RDWR);

	assert_int_equal(lock_file(file, F_WRLCK, 0, 8), 0);
	assert_int_equal(lock_file(file, F_RDLCK, 60, 0), 0);
	assert_int_equal(lock_file(file, F_UNLCK, 2, 2), 0);
	return file;
}

#define LOCKED_BYTES UINT64_C(0xf0000000000000f3)

static void assert_lock_is_lost(struct rdmanfs_file *file)
{
	unsigned int locks = model.ran[OP_LOCK];

	assert_int_equal(read_file(file), -EIO);
	assert_int_equal(write_file(file), -EIO);
	assert_int_equal(lock_file(file, F_WRLCK, 0, 1), -EIO);
	assert_int_equal(info().lost_locks, 1);
	assert_int_equal(model.ran[OP_READ] + model.ran[OP_WRITE], 0);
	assert_int_equal(model.ran[OP_LOCK], locks);

	assert_int_equal(lock_file(file, F_UNLCK, 0, 0), 0);
	assert_int_equal(read_file(file), 4);
	IDLE_UNTIL(!model_count(MODEL_LOCK));
	assert_int_equal(lock_file(file, F_WRLCK, 0, 1), 0);
}

TEST(each_operation_is_one_compound)
{
	struct rdmanfs_file *file;
	unsigned int before;

	attach("");
	before = sim_server_stats.calls;
	file = open_file(O_RDWR | O_EXCL);
	assert_int_equal(lock_file(file, F_WRLCK, 0, 0), 0);
	assert_int_equal(write_file(file), 0);
	assert_int_equal(model.io_kind, MODEL_LOCK);
	assert_int_equal(lock_file(file, F_UNLCK, 0, 0), 0);
	assert_int_equal(lock_file(file, F_UNLCK, 0, 0), 0); /* and this none */
	assert_int_equal(read_file(file), 4);
	assert_int_equal(model.io_kind, MODEL_OPEN);
	assert_int_equal(rdmanfs_close(file, NULL), 0);
	assert_int_equal(sim_server_stats.calls - before, 6);
	assert_int_equal(model_count(MODEL_OPEN) + model_count(MODEL_LOCK), 0);
}

TEST(a_close_spares_other_opens_of_the_file)
{
	struct rdmanfs_file *first, *second;
	struct pending closing;

	attach("");
	first = open_file(O_RDONLY);
	model.hold_op = OP_CLOSE;
	assert_int_equal(rdmanfs_close(first, later(&closing)), 0);
	PROGRESS_UNTIL(sim_server_waiting());
	second = open_file(O_RDWR);
	sim_server_resume();
	assert_int_equal(outcome(&closing), 0);
	assert_int_equal(write_file(second), 0);
	assert_int_equal(model.ran[OP_OPEN], 2);
}

TEST(one_owner_locks_through_two_open_files)
{
	struct rdmanfs_file *reader, *writer;

	attach("");
	reader = open_file(O_RDONLY);
	writer = open_file(O_WRONLY);
	assert_int_equal(lock_file(reader, F_RDLCK, 0, 8), 0);
	assert_int_equal(lock_file(writer, F_WRLCK, 2, 2), 0);
	assert_int_equal(model_count(MODEL_LOCK), 1);
	assert_int_equal(rdmanfs_close(reader, NULL), 0);
	assert_int_equal(model_locked(), 0xc);
	assert_int_equal(rdmanfs_close(writer, NULL), 0);
	assert_int_equal(model_locked(), 0);
	IDLE_UNTIL(!model_count(MODEL_OPEN));
}

TEST(lock_requests_take_effect_in_order)
{
	struct pending calls[32];
	struct rdmanfs_file *file;

	attach("");
	file = open_file(O_RDWR);
	for (unsigned int i = 0; i < 32; i++) {
		struct rdmanfs_lock lock = { 1, i, 4,
					     i % 2 ? F_UNLCK : F_WRLCK };

		assert_int_equal(rdmanfs_lock(file, &lock, 0, later(&calls[i])),
				 0);
	}
	for (unsigned int i = 0; i < 32; i++)
		assert_int_equal(outcome(&calls[i]), 0);
	assert_int_equal(model_locked(), 0x55555555);
	assert_int_equal(model_count(MODEL_LOCK), 1);
}

TEST(a_waiting_lock_polls_until_granted_or_cancelled)
{
	const struct rdmanfs_lock lock = { 1, 0, 1, F_WRLCK };
	struct rdmanfs_file *file;
	struct pending call;

	attach("");
	file = open_file(O_RDWR);
	model_fail(OP_LOCK, NFS4ERR_DENIED, MODEL_FOREVER);
	assert_int_equal(rdmanfs_lock(file, &lock, 0, NULL), -EAGAIN);
	assert_int_equal(
		rdmanfs_lock(file, &lock, RDMANFS_LOCK_WAIT, later(&call)), 0);
	PROGRESS_UNTIL(model.fail_times < MODEL_FOREVER - 2);
	rdmanfs_cancel(fs, &call);
	assert_int_equal(outcome(&call), -ECANCELED);

	model_fail(OP_LOCK, NFS4ERR_DENIED, 2);
	assert_int_equal(rdmanfs_lock(file, &lock, RDMANFS_LOCK_WAIT, NULL), 0);
	assert_int_equal(model_locked(), 1);
}

TEST(delegations_are_returned_at_once)
{
	attach("");
	for (uint32_t type = 1; type <= OPEN_DELEGATE_NONE_EXT; type++) {
		model.delegation = type;
		open_file(O_RDWR);
	}
	IDLE_UNTIL(model.ran[OP_DELEGRETURN] == 2);
	detach_cleanly();
}

TEST(an_old_stateid_is_no_loss)
{
	struct rdmanfs_file *file;

	attach("");
	file = open_locked();
	model_fail(OP_READ, NFS4ERR_OLD_STATEID, 2);
	assert_int_equal(read_file(file), 4);
	assert_int_equal(model_locked(), LOCKED_BYTES);
}

TEST(an_idle_client_reclaims_after_a_restart)
{
	struct rdmanfs_file *file;

	attach("");
	file = open_locked();
	open_file(O_RDONLY);
	model_restart();
	sim_hang_up(NULL);
	IDLE_UNTIL(info().state_recoveries);
	assert_int_equal(model.reclaims, 2 + 3);
	assert_int_equal(model_locked(), LOCKED_BYTES);
	assert_int_equal(write_file(file), 0);
	assert_int_equal(info().lost_locks, 0);
	detach_cleanly();
}

/* The reply to the first range's reclaim awaits sim_server_resume(). */
static struct rdmanfs_file *hold_a_reclaim(void)
{
	struct rdmanfs_file *file;

	attach("");
	file = open_locked();
	model_restart();
	model.hold_op = OP_LOCK;
	sim_hang_up(NULL);
	IDLE_UNTIL(sim_server_waiting());
	return file;
}

TEST(a_second_restart_during_the_reclaim_loses_nothing)
{
	struct rdmanfs_file *file = hold_a_reclaim();

	model_restart();
	sim_server_resume();
	assert_int_equal(write_file(file), 0);
	assert_int_equal(model_locked(), LOCKED_BYTES);
}

/* The application sleeps through the restart with these replies unseen. */
TEST(grants_from_before_a_restart_are_not_believed)
{
	const struct rdmanfs_lock lock = { 1, 0, 2, F_WRLCK };
	struct rdmanfs_file *locked, *opened;
	struct pending locking, opening;

	model.lease = 1;
	attach("");
	locked = open_file(O_RDWR);
	model.hold_op = OP_LOCK;
	assert_int_equal(rdmanfs_lock(locked, &lock, 0, later(&locking)), 0);
	PROGRESS_UNTIL(sim_server_waiting());
	assert_int_equal(rdmanfs_create(fs, rdmanfs_root(fs), "new",
					O_RDWR | O_EXCL, 0600, &opened, NULL,
					later(&opening)),
			 0);
	IDLE_UNTIL(model.ran[OP_OPEN] == 2);
	sim_server_resume();
	model_restart();
	IDLE_UNTIL(info().state_recoveries);

	assert_int_equal(outcome(&locking), 0);
	assert_int_equal(model_locked(), 3);
	assert_int_equal(outcome(&opening), 0);
	assert_int_equal(write_file(opened), 0);
	detach_cleanly();
}

TEST(files_are_opened_again_when_the_lease_has_expired)
{
	struct rdmanfs_file *plain, *read_only;

	attach("");
	plain = open_file(O_RDWR);
	read_only = open_file(O_RDWR);
	model.forgetful = true;
	model_restart();
	model_fail(OP_WRITE, NFS4ERR_GRACE, 2);
	assert_int_equal(write_file(plain), 0);
	assert_int_equal(model.io_kind, MODEL_OPEN);

	/* Its mode forbids what its creator was allowed. */
	model_fail(OP_OPEN, EACCES, 1);
	assert_int_equal(write_file(read_only), 0);
	assert_int_equal(model.io_kind, MODEL_FREE);
	detach_cleanly();
}

TEST(a_lock_that_cannot_be_reclaimed_fails_io)
{
	struct rdmanfs_file *file;

	attach("");
	file = open_locked();
	model.forgetful = true;
	model_restart();
	assert_lock_is_lost(file);
}

TEST(a_lock_reclaimed_in_part_is_lost_whole)
{
	struct rdmanfs_file *file = hold_a_reclaim();

	model_fail(OP_LOCK, NFS4ERR_NO_GRACE, 1);
	sim_server_resume();
	assert_lock_is_lost(file);
}

TEST(io_under_a_revoked_lock_never_runs)
{
	struct rdmanfs_file *file;

	attach("");
	file = open_locked();
	model_revoke(MODEL_LOCK);
	assert_lock_is_lost(file);
	detach_cleanly();
}

TEST(an_idle_client_learns_of_a_revocation)
{
	struct rdmanfs_file *file;

	model.lease = 1;
	attach("");
	file = open_locked();
	model_revoke(MODEL_LOCK);
	model_revoke(MODEL_OPEN);
	IDLE_UNTIL(!model_count(MODEL_OPEN) && !model_count(MODEL_LOCK));
	assert_lock_is_lost(file);
}

/* A reply that is cut off leaves as much unknown as a time-out. */
TEST(state_whose_call_was_given_up_is_given_back)
{
	struct rdmanfs_file *file;

	attach("");
	file = open_file(O_RDWR);
	model_corrupt(OP_LOCK, 0, MODEL_TRUNCATE);
	assert_int_equal(lock_file(file, F_WRLCK, 0, 1), -EBADMSG);
	IDLE_UNTIL(!model_count(MODEL_LOCK));

	assert_int_equal(lock_file(file, F_WRLCK, 0, 1), 0);
	model_fail(OP_LOCKU, NFS4ERR_DELAY, 1);
	model_corrupt(OP_LOCKU, 0, MODEL_TRUNCATE);
	assert_int_equal(rdmanfs_close(file, NULL), -EBADMSG);
	IDLE_UNTIL(!model_count(MODEL_LOCK) && !model_count(MODEL_OPEN));
}

int run_state_tests(void)
{
	const struct CMUnitTest tests[] = {
		CASE(each_operation_is_one_compound),
		CASE(a_close_spares_other_opens_of_the_file),
		CASE(one_owner_locks_through_two_open_files),
		CASE(lock_requests_take_effect_in_order),
		CASE(a_waiting_lock_polls_until_granted_or_cancelled),
		CASE(delegations_are_returned_at_once),
		CASE(an_old_stateid_is_no_loss),
		CASE(an_idle_client_reclaims_after_a_restart),
		CASE(a_second_restart_during_the_reclaim_loses_nothing),
		CASE(grants_from_before_a_restart_are_not_believed),
		CASE(files_are_opened_again_when_the_lease_has_expired),
		CASE(a_lock_that_cannot_be_reclaimed_fails_io),
		CASE(a_lock_reclaimed_in_part_is_lost_whole),
		CASE(io_under_a_revoked_lock_never_runs),
		CASE(an_idle_client_learns_of_a_revocation),
		CASE(state_whose_call_was_given_up_is_given_back),
	};

	return cmocka_run_group_tests_name("state", tests, NULL, NULL);
}
