// SPDX-License-Identifier: BSD-3-Clause
/* The back channel returns after each fault, and wakes locks that wait. */
#include "rpc/nfs/v4/lock-wait.h"
#include "tests/sim/nfs4/fixture.h"

#define BINDS model.ran[OP_BIND_CONN_TO_SESSION]

static bool is_up(void)
{
	struct nfs4_client *client = fs->state;
	bool up;

	pthread_mutex_lock(&client->lock);
	up = nfs4_back_channel_up(&client->back);
	pthread_mutex_unlock(&client->lock);
	return up;
}

static void assert_reachable(void)
{
	IDLE_UNTIL(is_up());
	assert_int_equal(call_back(WORDS(OP_CB_RECALL_ANY, 0, 0)), NFS4_OK);
}

TEST(the_back_channel_follows_each_lost_connection)
{
	static const char *const lists[] = {
		"", "nconnect=4", "remoteports=192.0.2.101~192.0.2.102"
	};

	for (size_t i = 0; i < CAA_ARRAY_SIZE(lists); i++) {
		BINDS = 0;
		attach(lists[i]);
		assert_reachable();
		assert_int_equal(BINDS, 0);
		for (unsigned int round = 1; round <= 5; round++) {
			sim_peer_hang_up(model.back_peer);
			IDLE_UNTIL(BINDS == round);
			assert_reachable();
		}
		assert_int_equal(info().state_recoveries, 0);
		detach_cleanly();
	}
}

TEST(the_back_channel_moves_off_a_path_that_stays_down)
{
	struct sim_peer *first;

	attach("nconnect=2");
	IDLE_UNTIL(sim_server_stats.nulls >= 2);
	first = model.back_peer;
	sim_server_listen(false);
	sim_peer_hang_up(first);
	IDLE_UNTIL(model.back_peer != first);
	assert_reachable();
	detach_cleanly();
}

TEST(a_new_session_has_a_back_channel)
{
	attach("");
	assert_reachable();
	model_destroy_sessions();
	assert_int_equal(getattr(), 0);
	assert_reachable();
	model_restart();
	sim_peer_hang_up(model.back_peer);
	IDLE_UNTIL(info().state_recoveries == 2);
	assert_reachable();
	detach_cleanly();
}

TEST(a_session_of_one_slot_has_a_back_channel)
{
	model.slots = 1;
	attach("");
	assert_reachable();
	sim_peer_hang_up(model.back_peer);
	IDLE_UNTIL(BINDS);
	assert_reachable();
	detach_cleanly();
}

TEST(a_report_that_the_path_is_down_brings_a_bind)
{
	attach("");
	model.back_flags = SEQ4_STATUS_CB_PATH_DOWN;
	assert_int_equal(getattr(), 0);
	IDLE_UNTIL(BINDS == 1);
	assert_reachable();

	/* Even if that never helps, it is not tried for each call. */
	model.back_flags_stay = true;
	model.back_flags = SEQ4_STATUS_CB_PATH_DOWN_SESSION;
	for (int i = 0; i < 2000; i++)
		assert_int_equal(getattr(), 0);
	IDLE_UNTIL(BINDS >= 2);
	assert_in_range(BINDS, 2, 15);
	assert_int_equal(info().state_recoveries, 0);
	detach_cleanly();
}

TEST(a_fault_that_outlasts_a_bind_brings_one_new_session)
{
	attach("");
	model.back_flags_stay = true;
	model.back_flags = SEQ4_STATUS_BACKCHANNEL_FAULT;
	IDLE_UNTIL(!getattr() && BINDS >= 4);
	assert_int_equal(info().state_recoveries, 1);
	detach_cleanly();
}

TEST(a_server_without_a_back_channel_is_asked_once)
{
	model.lease = 1;
	model.no_back_channel = true;
	model.back_flags_stay = true;
	model.back_flags = SEQ4_STATUS_CB_PATH_DOWN;
	attach("");
	assert_int_equal(getattr(), 0);
	await_renewals();
	assert_int_equal(BINDS, 1);
	assert_false(is_up());
	detach_cleanly();
}

/* With polls out of the way, only the server can wake the lock. */
static bool put_off_polls(void)
{
	struct nfs4_client *client = fs->state;
	struct nfs4_lock_waiter *waiter;
	bool asleep = false;

	pthread_mutex_lock(&client->lock);
	cds_list_for_each_entry(waiter, &client->lock_waiters, link) {
		asleep = waiter->asleep;
		if (asleep)
			waiter->due = UINT64_MAX;
	}
	pthread_mutex_unlock(&client->lock);
	return asleep;
}

static struct rdmanfs_file *start_waiting(struct pending *call)
{
	static const struct rdmanfs_lock lock = { 1, 0, 8, F_WRLCK };
	struct rdmanfs_file *file = open_file(O_RDWR);

	model.locked_by_others = true;
	assert_int_equal(
		rdmanfs_lock(file, &lock, RDMANFS_LOCK_WAIT, later(call)), 0);
	return file;
}

static void notify(uint32_t owner)
{
	assert_int_equal(
		call_back(WORDS(OP_CB_NOTIFY_LOCK, 4, 2, 0, 0, 8, 0, owner)),
		NFS4_OK);
}

static void finish_waiting(struct rdmanfs_file *file, struct pending *call)
{
	assert_int_equal(outcome(call), 0);
	assert_int_equal(model_locked(), 0xff);
	assert_int_equal(rdmanfs_close(file, NULL), 0);
	detach_cleanly();
}

TEST(a_notice_wakes_the_lock_that_it_is_for)
{
	struct rdmanfs_file *file;
	struct pending call;
	uint32_t owner;

	attach("");
	file = start_waiting(&call);
	PROGRESS_UNTIL(model.blocked_owner);
	owner = model.blocked_owner;
	PROGRESS_UNTIL(model.denials >= 3 && put_off_polls());
	assert_int_equal(model.blocked_owner, owner);

	model.locked_by_others = false;
	notify(owner + 1);
	assert_int_equal(getattr(), 0);
	assert_int_equal(info().lock_notices, 0);
	notify(owner);
	assert_int_equal(info().lock_notices, 1);
	finish_waiting(file, &call);
}

TEST(a_notice_that_overtakes_the_denial_is_not_lost)
{
	struct rdmanfs_file *file;
	struct pending call;

	attach("");
	model.hold_op = OP_LOCK;
	file = start_waiting(&call);
	PROGRESS_UNTIL(sim_server_waiting());
	model.locked_by_others = false;
	notify(model.blocked_owner);
	sim_server_resume();
	PROGRESS_UNTIL(call.done || put_off_polls());
	finish_waiting(file, &call);
}

TEST(a_lock_asks_again_when_a_notice_may_have_been_lost)
{
	struct rdmanfs_file *file;
	struct pending call;

	attach("");
	file = start_waiting(&call);
	PROGRESS_UNTIL(put_off_polls());
	model.locked_by_others = false;
	sim_peer_hang_up(model.back_peer);
	finish_waiting(file, &call);
}

TEST(a_lock_that_sleeps_hinders_no_other_and_ends_at_a_shutdown)
{
	struct rdmanfs_file *file;
	struct pending call;

	attach("");
	file = start_waiting(&call);
	PROGRESS_UNTIL(put_off_polls());
	assert_int_equal(lock_file(file, F_RDLCK, 8, 8), -EAGAIN);
	rdmanfs_cancel(fs, &call);
	assert_int_equal(outcome(&call), -ECANCELED);

	start_waiting(&call);
	PROGRESS_UNTIL(put_off_polls());
	rpcrdma_shutdown(rdmanfs_client(fs));
	assert_int_equal(getattr(), -ESHUTDOWN);
	assert_int_equal(outcome(&call), -ESHUTDOWN);
}

int run_back_channel_tests(void)
{
	const struct CMUnitTest tests[] = {
		CASE(the_back_channel_follows_each_lost_connection),
		CASE(the_back_channel_moves_off_a_path_that_stays_down),
		CASE(a_new_session_has_a_back_channel),
		CASE(a_session_of_one_slot_has_a_back_channel),
		CASE(a_report_that_the_path_is_down_brings_a_bind),
		CASE(a_fault_that_outlasts_a_bind_brings_one_new_session),
		CASE(a_server_without_a_back_channel_is_asked_once),
		CASE(a_notice_wakes_the_lock_that_it_is_for),
		CASE(a_notice_that_overtakes_the_denial_is_not_lost),
		CASE(a_lock_asks_again_when_a_notice_may_have_been_lost),
		CASE(a_lock_that_sleeps_hinders_no_other_and_ends_at_a_shutdown),
	};

	return cmocka_run_group_tests_name("back channel", tests, NULL, NULL);
}
