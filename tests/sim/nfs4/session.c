// SPDX-License-Identifier: BSD-3-Clause
/* Versions, slots, replays and paths. */
#include <glob.h>
#include <pthread.h>
#include <string.h>

#include "tests/sim/nfs4/fixture.h"

static int rename_file(const struct rdmanfs_call *call)
{
	return rdmanfs_rename(fs, rdmanfs_root(fs), "a", rdmanfs_root(fs), "b",
			      NULL, call);
}

TEST(the_highest_minor_version_is_chosen)
{
	attach("");
	assert_int_equal(info().minor_version, 2);
	detach_cleanly();

	model.minor_versions = 3;
	attach("");
	assert_int_equal(info().version, 4);
	assert_int_equal(info().minor_version, 1);
	assert_int_equal(info().rsize, 65536);
	detach_cleanly();

	assert_int_equal(try_attach("vers=4.2"), -EPROTONOSUPPORT);
	assert_non_null(strstr(rdmanfs_last_error(), "NFSv4.2"));
	model.minor_versions = 1;
	assert_int_equal(try_attach("vers=4"), -EPROTONOSUPPORT);
}

static void run_many_at_once(void)
{
	struct pending calls[100];

	for (int i = 0; i < 100; i++)
		assert_int_equal(rename_file(later(&calls[i])), 0);
	for (int i = 0; i < 100; i++)
		assert_int_equal(outcome(&calls[i]), 0);
	assert_int_equal(model.ran[OP_RENAME], 100);
}

TEST(calls_wait_for_slots)
{
	attach("");
	run_many_at_once();
	assert_int_equal(model.highest_slot, 7);
	assert_int_equal(model.ran[OP_CREATE_SESSION], 1);
}

static void *getattr_often(void *failures)
{
	for (int i = 0; i < 200; i++)
		*(int *)failures += getattr() != 0;
	return NULL;
}

TEST(threads_share_the_session)
{
	int failures[4] = { 0 };
	pthread_t threads[4];

	attach("nconnect=4");
	for (int i = 0; i < 4; i++)
		assert_int_equal(pthread_create(&threads[i], NULL,
						getattr_often, &failures[i]),
				 0);
	for (int i = 0; i < 4; i++)
		pthread_join(threads[i], NULL);
	for (int i = 0; i < 4; i++)
		assert_int_equal(failures[i], 0);
	assert_int_equal(model.ran[OP_CREATE_SESSION], 1);
	detach_cleanly();
}

TEST(the_servers_target_slot_is_heeded)
{
	model.target_slot = 3;
	attach("");
	run_many_at_once();
	assert_int_equal(model.highest_slot, 3);
}

TEST(one_slot_is_enough)
{
	model.slots = 1;
	attach("");
	run_many_at_once();
	detach_cleanly();
}

TEST(the_lease_is_renewed_while_idle_with_every_slot_taken)
{
	struct pending calls[10];

	model.lease = 1;
	attach("");
	for (int i = 0; i < 10; i++)
		assert_int_equal(rename_file(later(&calls[i])), 0);
	IDLE_UNTIL(model.ran[OP_RENAME] == 7);
	await_renewals();
	for (int i = 0; i < 10; i++)
		assert_int_equal(outcome(&calls[i]), 0);
}

TEST(a_change_whose_reply_is_lost_happens_once)
{
	struct pending call;

	attach("");
	model.drop_op = OP_RENAME;
	assert_int_equal(rename_file(later(&call)), 0);
	IDLE_UNTIL(!model.drop_op);
	sim_hang_up(NULL);
	assert_int_equal(outcome(&call), 0);
	assert_int_equal(model.ran[OP_RENAME], 1);
	assert_int_equal(model.replays, 1);
}

TEST(a_read_whose_reply_was_not_cached_is_made_again)
{
	struct rdmanfs_file *file;
	struct pending call;
	char data[4];

	attach("");
	file = open_file(O_RDONLY);
	model.drop_op = OP_READ;
	assert_int_equal(rdmanfs_read(file, data, 4, 0, NULL, later(&call)), 0);
	IDLE_UNTIL(!model.drop_op);
	sim_hang_up(NULL);
	assert_int_equal(outcome(&call), 4);
	assert_memory_equal(data, "data", 4);
	assert_int_equal(model.replays, 1);
	assert_int_equal(model.ran[OP_CREATE_SESSION], 1);
}

TEST(delay_and_grace_are_waited_out)
{
	attach("");
	model_fail(OP_SEQUENCE, NFS4ERR_DELAY, 3);
	assert_int_equal(rename_file(NULL), 0);
	model_fail(OP_RENAME, NFS4ERR_DELAY, 3);
	assert_int_equal(rename_file(NULL), 0);
	model_fail(OP_RENAME, NFS4ERR_GRACE, 3);
	assert_int_equal(rename_file(NULL), 0);
	assert_int_equal(model.ran[OP_RENAME], 3);
	assert_int_equal(model.ran[OP_CREATE_SESSION], 1);
}

TEST(a_failure_after_the_change_does_not_repeat_it)
{
	struct rdmanfs_result result = { .size = sizeof(result) };

	attach("");
	model_fail(OP_GETATTR, NFS4ERR_DELAY, 1);
	assert_int_equal(rename_file(NULL), 0);
	assert_int_equal(model.ran[OP_RENAME], 1);

	model_fail(OP_GETFH, NFS4ERR_DELAY, 1);
	assert_int_equal(
		rdmanfs_mkdir(fs, rdmanfs_root(fs), "dir", 0700, &result, NULL),
		0);
	assert_int_equal(model.ran[OP_CREATE], 1);
	assert_int_equal(result.object.attr.uid, 123);
	assert_int_equal(result.object.attr.gid, (uint32_t)-2);
}

/* Unlike a soft mount's time-out, this cannot strike any other call. */
static void give_up_rename(void)
{
	struct pending call;

	assert_int_equal(rename_file(later(&call)), 0);
	IDLE_UNTIL(!model.drop_op && !model.ignore_next);
	rdmanfs_cancel(fs, &call);
	sim_hang_up(NULL);
	assert_int_equal(outcome(&call), -ECANCELED);
}

/* With two slots, users have one, so each call needs the last one's. */
TEST(the_slot_of_a_call_given_up_is_used_again)
{
	model.slots = 2;
	attach("");
	model.drop_op = OP_RENAME;
	give_up_rename();
	assert_int_equal(rename_file(NULL), 0);
	assert_int_equal(model.ran[OP_RENAME], 2);

	model.ignore_next = true;
	give_up_rename();
	assert_int_equal(rename_file(NULL), 0);
	assert_int_equal(model.ran[OP_RENAME], 3);
	assert_int_equal(model.ran[OP_CREATE_SESSION], 1);
}

TEST(the_lease_is_renewed_while_a_call_given_up_runs_on)
{
	model.lease = 1;
	model.slots = 2;
	attach("");
	model.users_busy = true;
	model.ignore_next = true;
	give_up_rename();
	IDLE_UNTIL(model.busy_replies);
	await_renewals();
	model.users_busy = false;
	assert_int_equal(getattr(), 0);
	assert_int_equal(model.ran[OP_CREATE_SESSION], 1);
}

TEST(the_lease_is_renewed_while_an_old_session_is_busy)
{
	model.lease = 1;
	attach("");
	model_fail(OP_DESTROY_SESSION, NFS4ERR_DELAY, MODEL_FOREVER);
	model_destroy_sessions();
	IDLE_UNTIL(model.fail_times < MODEL_FOREVER);
	await_renewals();
}

TEST(cancelled_calls_leave_the_session_whole)
{
	struct pending sent, waiting;

	model.slots = 2;
	attach("");
	model.hold_op = OP_RENAME;
	assert_int_equal(rename_file(later(&sent)), 0);
	assert_int_equal(rename_file(later(&waiting)), 0);
	IDLE_UNTIL(sim_server_waiting());
	rdmanfs_cancel(fs, &waiting);
	assert_int_equal(outcome(&waiting), -ECANCELED);
	rdmanfs_cancel(fs, &sent);
	sim_server_resume();
	assert_int_equal(outcome(&sent), -ECANCELED);

	assert_int_equal(rename_file(NULL), 0);
	assert_int_equal(model.ran[OP_RENAME], 2);
	assert_int_equal(model.ran[OP_CREATE_SESSION], 1);
}

TEST(a_new_session_keeps_the_clients_state)
{
	struct rdmanfs_file *file;

	attach("");
	file = open_file(O_RDWR);
	assert_int_equal(lock_file(file, F_WRLCK, 0, 1), 0);
	model_destroy_sessions();
	assert_int_equal(read_file(file), 4);
	/* This strikes the READ, or the last call of the first recovery. */
	model_fail(OP_SEQUENCE, NFS4ERR_SEQ_MISORDERED, 1);
	assert_int_equal(read_file(file), 4);
	IDLE_UNTIL(info().state_recoveries == 2);
	assert_int_equal(read_file(file), 4);
	assert_int_equal(model.ran[OP_OPEN], 1);
	assert_int_equal(model_locked(), 1);
	detach_cleanly();
}

static bool admitted(unsigned int connection)
{
	struct rpcrdma_connection_info found = { .size = sizeof(found) };

	rpcrdma_connection_info(rdmanfs_client(fs), connection, &found);
	return found.admitted;
}

TEST(addresses_of_one_server_share_the_session)
{
	sim_answer(SIM_STEP_ADDR, RDMA_CM_EVENT_ADDR_ERROR, -ETIMEDOUT);
	attach("remoteports=192.0.2.101-192.0.2.102~" MODEL_ALIAS);
	assert_true(admitted(0) && admitted(1) && admitted(2));
	run_many_at_once();
	assert_int_equal(model.ran[OP_CREATE_SESSION], 1);
	detach_cleanly();
}

TEST(another_servers_address_is_refused_by_name)
{
	assert_int_equal(try_attach("remoteports=192.0.2.101~" MODEL_FOREIGN),
			 -EXDEV);
	assert_non_null(strstr(rdmanfs_last_error(), MODEL_FOREIGN));
	assert_false(model.client_known);
	assert_int_equal(try_attach("remoteports=192.0.2.101~" MODEL_TWIN),
			 -EXDEV);
}

TEST(late_addresses_are_checked_when_they_answer)
{
	sim_cut("192.0.2.102", SIM_LOSS_SILENT);
	sim_cut(MODEL_FOREIGN, SIM_LOSS_SILENT);
	attach("remoteports=192.0.2.101~" MODEL_FOREIGN "~192.0.2.102");
	assert_false(admitted(1) || admitted(2));
	sim_mend(MODEL_FOREIGN);
	IDLE_UNTIL(model.ran[OP_EXCHANGE_ID] >= 2);
	run_many_at_once();

	/* Even as the only way left to a server that has restarted. */
	sim_cut("192.0.2.101", SIM_LOSS_REPORTED);
	model_restart();
	sim_mend("192.0.2.102");
	assert_int_equal(getattr(), 0);
	assert_true(admitted(2));
	assert_false(admitted(1));
}

/* The check of an address that answers after the attach gets no reply. */
static void lose_a_late_check(void)
{
	sim_cut("192.0.2.102", SIM_LOSS_SILENT);
	attach("remoteports=192.0.2.101-192.0.2.102");
	model.drop_op = OP_EXCHANGE_ID;
	sim_mend("192.0.2.102");
	IDLE_UNTIL(!model.drop_op);
}

TEST(a_check_without_a_reply_is_made_again)
{
	lose_a_late_check();
	IDLE_UNTIL(admitted(1));
	assert_int_equal(model.ran[OP_EXCHANGE_ID], 3);
	detach_cleanly();
}

TEST(a_detach_ends_a_check)
{
	lose_a_late_check();
	detach_cleanly();
}

TEST(a_delayed_check_is_waited_out)
{
	sim_cut("192.0.2.102", SIM_LOSS_SILENT);
	attach("remoteports=192.0.2.101-192.0.2.102");
	model_fail(OP_EXCHANGE_ID, NFS4ERR_DELAY, 3);
	sim_mend("192.0.2.102");
	IDLE_UNTIL(admitted(1));
	assert_int_equal(model.fail_times, 0);
	detach_cleanly();
}

/* librdmanfs's own, apart from the one that looks up owners' names. */
static unsigned int count_threads(void)
{
	unsigned int count = 0;
	glob_t found;

	assert_int_equal(glob("/proc/self/task/*/comm", 0, NULL, &found), 0);
	for (size_t i = 0; i < found.gl_pathc; i++) {
		FILE *file = fopen(found.gl_pathv[i], "r");
		char name[32];

		if (!file)
			continue;
		count += fgets(name, sizeof(name), file) &&
			 !strncmp(name, "rdmanfs-", 8) &&
			 strcmp(name, "rdmanfs-names\n") != 0;
		fclose(file);
	}
	globfree(&found);
	return count;
}

TEST(one_thread_reclaims_after_a_reconnect_while_idle)
{
	struct rdmanfs_file *file;

	model.lease = 3600; /* so no renewal falls due */
	attach("");
	IDLE_UNTIL(count_threads() == 1);
	file = open_file(O_RDWR);
	assert_int_equal(lock_file(file, F_WRLCK, 0, 1), 0);
	model_restart();
	assert_int_equal(rpcrdma_connection_drop(rdmanfs_client(fs), 0), 0);
	IDLE_UNTIL(model.reclaim_complete);
	assert_int_equal(model_locked(), 1);
	detach_cleanly();
}

TEST(a_shutdown_ends_calls_that_wait_for_recovery)
{
	struct pending call;

	attach("");
	model_restart();
	model.drop_op = OP_EXCHANGE_ID;
	assert_int_equal(rename_file(later(&call)), 0);
	PROGRESS_UNTIL(!model.drop_op);
	rpcrdma_shutdown(rdmanfs_client(fs));
	assert_int_equal(outcome(&call), -ESHUTDOWN);
	assert_int_equal(getattr(), -ESHUTDOWN);
}

TEST(a_soft_call_does_not_outwait_a_recovery)
{
	attach(SOFT);
	model_restart();
	model.drop_op = OP_EXCHANGE_ID;
	model.drop_all = true;
	assert_int_equal(getattr(), -EIO);
	model.drop_all = false;
	IDLE_UNTIL(getattr() == 0);
}

int run_session_tests(void)
{
	const struct CMUnitTest tests[] = {
		CASE(the_highest_minor_version_is_chosen),
		CASE(calls_wait_for_slots),
		CASE(threads_share_the_session),
		CASE(the_servers_target_slot_is_heeded),
		CASE(one_slot_is_enough),
		CASE(the_lease_is_renewed_while_idle_with_every_slot_taken),
		CASE(a_change_whose_reply_is_lost_happens_once),
		CASE(a_read_whose_reply_was_not_cached_is_made_again),
		CASE(delay_and_grace_are_waited_out),
		CASE(a_failure_after_the_change_does_not_repeat_it),
		CASE(the_slot_of_a_call_given_up_is_used_again),
		CASE(the_lease_is_renewed_while_a_call_given_up_runs_on),
		CASE(the_lease_is_renewed_while_an_old_session_is_busy),
		CASE(cancelled_calls_leave_the_session_whole),
		CASE(a_new_session_keeps_the_clients_state),
		CASE(addresses_of_one_server_share_the_session),
		CASE(another_servers_address_is_refused_by_name),
		CASE(late_addresses_are_checked_when_they_answer),
		CASE(a_check_without_a_reply_is_made_again),
		CASE(a_detach_ends_a_check),
		CASE(a_delayed_check_is_waited_out),
		CASE(one_thread_reclaims_after_a_reconnect_while_idle),
		CASE(a_shutdown_ends_calls_that_wait_for_recovery),
		CASE(a_soft_call_does_not_outwait_a_recovery),
	};

	return cmocka_run_group_tests_name("session", tests, NULL, NULL);
}
