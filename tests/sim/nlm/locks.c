// SPDX-License-Identifier: BSD-3-Clause
/* NFSv3's locks against a lock service that forgets, hangs up and lies. */
#include <ftw.h>

#include "rpc/nfs/lock/nlm/wire.h"
#include "tests/sim/nfs/filer.h"
#include "tests/sim/nlm/lockd.h"

#define assert_ok(call) assert_int_equal(call, 0)
#define NONE "--------"

static void begin(const char *options)
{
	lockd_start();
	filer_begin(options);
}

static void end(void)
{
	filer_end();
	assert_true(lockd_has(NONE));
	lockd_stop();
}

static int set(uint64_t owner, int type, uint64_t offset, uint64_t length)
{
	const struct rdmanfs_lock lock = { owner, offset, length, type };

	return rdmanfs_lock(filer.file, &lock, 0, NULL);
}

static void begin_wait(uint64_t owner, uint64_t offset, uint64_t length,
		       struct outcome *outcome)
{
	const struct rdmanfs_lock lock = { owner, offset, length, F_WRLCK };

	assert_ok(rdmanfs_lock(filer.file, &lock, RDMANFS_LOCK_WAIT,
			       outcome_call(outcome)));
}

static int status_of(const struct outcome *outcome)
{
	AWAIT(outcome->completions);
	return outcome->status;
}

static int write_byte(void)
{
	return rdmanfs_write(filer.file, "x", 1, 0, RDMANFS_WRITE_STABLE, NULL,
			     NULL);
}

static void plan(uint32_t procedure, enum lockd_fate fate)
{
	lockd.fate = fate;
	lockd.procedure = procedure;
}

#define LIE(procedure, ...)                                                    \
	do {                                                                   \
		static const uint32_t words[] = { __VA_ARGS__ };               \
		lockd.lie = words;                                             \
		lockd.lie_words = CAA_ARRAY_SIZE(words);                       \
		plan(procedure, LOCKD_RUN_AND_LIE);                            \
	} while (0)

static void reconnect_nfs(void)
{
	assert_ok(rpcrdma_connection_drop(rdmanfs_client(filer.fs), 0));
}

static void assert_lost(void)
{
	unsigned int writes = filer.calls[NFSPROC3_WRITE];
	char byte;

	reconnect_nfs();
	assert_int_equal(write_byte(), -EIO);
	assert_int_equal(rdmanfs_read(filer.file, &byte, 1, 0, NULL, NULL),
			 -EIO);
	assert_int_equal(rdmanfs_truncate(filer.file, 0, NULL, NULL), -EIO);
	assert_int_equal(set(1, F_RDLCK, 0, 1), -EIO);
	assert_int_equal(filer.calls[NFSPROC3_WRITE], writes);
	assert_int_equal(filer_info().lost_locks, 1);
	AWAIT(lockd_has(NONE));
	assert_ok(set(1, F_UNLCK, 0, 0));
	assert_int_equal(write_byte(), 1);
}

static void assert_kept(const char *picture)
{
	reconnect_nfs();
	assert_int_equal(write_byte(), 1);
	assert_true(lockd_has(picture));
	assert_int_equal(filer_info().lost_locks, 0);
}

TEST(each_change_is_one_call_and_our_own_conflicts_are_none)
{
	struct rdmanfs_lock test = { 2, 0, 0, F_RDLCK };

	begin("");
	assert_int_equal(write_byte(), 1);
	assert_ok(set(1, F_UNLCK, 0, 0));
	assert_int_equal(lockd.connections, 0);
	assert_ok(set(1, F_WRLCK, 1, 5));
	assert_ok(set(1, F_RDLCK, 1, 2));
	assert_ok(set(1, F_UNLCK, 4, 1));
	assert_true(lockd_has("-rrw-w--"));
	assert_int_equal(set(2, F_WRLCK, 2, 1), -EAGAIN);
	assert_ok(rdmanfs_test_lock(filer.file, &test, NULL));
	assert_int_equal(test.offset, 3);
	assert_int_equal(test.length, 1);
	assert_int_equal(set(2, F_WRLCK, UINT64_C(1) << 63, 1), -EOVERFLOW);
	assert_int_equal(lockd.calls, 3);
	end();
}

TEST(a_close_ends_only_the_locks_that_were_taken_through_it)
{
	const struct rdmanfs_lock lock = { 1, 2, 2, F_WRLCK };
	struct rdmanfs_file *other;

	begin("");
	assert_ok(set(1, F_WRLCK, 0, 6));
	assert_ok(
		rdmanfs_open(filer.fs, &filer.fh, O_RDWR, &other, NULL, NULL));
	assert_ok(rdmanfs_lock(other, &lock, 0, NULL));
	assert_ok(rdmanfs_close(other, NULL));
	assert_true(lockd_has("ww--ww--"));
	end();
}

TEST(a_waiter_gets_what_a_rival_or_a_neighbour_gives_up)
{
	struct outcome waiter;

	begin("");
	lockd_set_rival("w-------");
	assert_ok(set(1, F_RDLCK, 1, 1));
	begin_wait(2, 0, 2, &waiter);
	assert_ok(set(1, F_UNLCK, 0, 0));
	AWAIT(lockd.calls > 4);
	assert_int_equal(waiter.completions, 0);
	lockd_set_rival(NONE);
	assert_ok(status_of(&waiter));
	assert_true(lockd_has("ww------"));
	end();
}

TEST(a_lock_that_is_granted_after_its_cancel_is_undone)
{
	struct outcome waiter;

	begin("");
	assert_ok(set(1, F_RDLCK, 1, 2));
	plan(NLM_LOCK, LOCKD_RUN_AND_HOLD);
	begin_wait(1, 0, 4, &waiter);
	AWAIT(!lockd.procedure);
	rdmanfs_cancel(filer.fs, &waiter);
	assert_int_equal(status_of(&waiter), -ECANCELED);
	assert_true(lockd_has("wwww----"));
	lockd.fate = LOCKD_ANSWER;
	AWAIT_IDLE(lockd_has("-rr-----"));
	end();
}

TEST(a_reply_that_is_lost_changes_nothing)
{
	begin("");
	plan(NLM_LOCK, LOCKD_RUN_AND_HANG_UP);
	assert_ok(set(1, F_WRLCK, 0, 4));
	plan(NLM_LOCK, LOCKD_RUN_AND_HANG_UP);
	assert_ok(set(1, F_RDLCK, 0, 1));
	plan(NLM_UNLOCK, LOCKD_RUN_AND_HANG_UP);
	assert_ok(set(1, F_UNLCK, 3, 1));
	assert_kept("rww-----");

	/* A part of it is new, and a part a downgrade. */
	lockd_set_rival("-----w--");
	assert_int_equal(set(1, F_RDLCK, 1, 5), -EAGAIN);
	plan(NLM_LOCK, LOCKD_RUN_AND_HANG_UP);
	assert_ok(set(1, F_RDLCK, 1, 4));
	assert_kept("rrrrr---");
	end();
}

TEST(locks_are_reclaimed_while_the_application_is_idle)
{
	const struct rdmanfs_lock unlock = { 2, 0, 0, F_UNLCK };
	struct outcome waiter, unlocker;

	begin("");
	assert_ok(set(1, F_WRLCK, 0, 1));
	assert_ok(set(1, F_RDLCK, 6, 0));
	assert_ok(set(2, F_WRLCK, 2, 1));
	lockd.in_grace = true;
	lockd.state += 2;
	lockd_forget();
	AWAIT_IDLE(filer_info().state_recoveries);
	begin_wait(3, 4, 1, &waiter);
	assert_ok(
		rdmanfs_lock(filer.file, &unlock, 0, outcome_call(&unlocker)));
	assert_kept("w-w---rr");
	assert_int_equal(waiter.completions + unlocker.completions, 0);
	lockd.in_grace = false;
	assert_ok(status_of(&waiter));
	assert_ok(status_of(&unlocker));
	lockd_hang_up();
	assert_kept("w---w-rr");
	end();
}

/* Nothing but the lock itself shows it. */
TEST(a_lock_that_the_server_has_forgotten_is_lost)
{
	static const struct {
		int type;
		const char *rival;
	} cases[] = { { F_WRLCK, NONE },
		      { F_RDLCK, NONE },
		      { F_WRLCK, "r-------" },
		      { F_WRLCK, "w-------" },
		      { F_RDLCK, "w-------" } };

	for (size_t i = 0; i < CAA_ARRAY_SIZE(cases); i++) {
		describe("case %zu", i);
		begin("");
		assert_ok(set(1, cases[i].type, 0, 1));
		lockd_set_rival(cases[i].rival);
		lockd_forget();
		assert_lost();
		end();
	}
}

TEST(the_state_number_tells_of_a_restart_that_other_readers_hide)
{
	begin("");
	lockd_set_rival("r-------");
	assert_ok(set(1, F_RDLCK, 0, 1));
	lockd_hang_up();
	assert_kept("r-------");
	lockd.state += 2;
	lockd_forget();
	assert_lost();
	end();
}

TEST(nothing_is_reclaimed_in_a_second_grace_period)
{
	begin("");
	assert_ok(set(1, F_WRLCK, 0, 1));
	lockd.in_grace = true;
	lockd.state += 4;
	lockd_forget();
	assert_lost();
	end();
}

TEST(a_test_that_overlooks_shared_locks_loses_none)
{
	begin("");
	lockd.blind = true;
	assert_ok(set(1, F_RDLCK, 0, 1));
	lockd_hang_up();
	assert_kept("r-------");
	end();
}

TEST(a_write_is_not_sent_again_to_a_server_that_has_lost_its_lock)
{
	struct outcome writer;

	begin("");
	assert_ok(set(1, F_WRLCK, 0, 1));
	sim_server_pause(SIM_PAUSE_CALLS);
	assert_ok(rdmanfs_write(filer.file, "x", 1, 0, RDMANFS_WRITE_STABLE,
				NULL, outcome_call(&writer)));
	AWAIT(sim_server_waiting());
	lockd.absent = true;
	lockd_forget();
	reconnect_nfs();
	AWAIT(info(0).reconnects && info(0).up);
	assert_int_equal(writer.completions, 0);
	lockd.absent = false;
	assert_int_equal(status_of(&writer), -EIO);
	assert_int_equal(info(0).resends, 0);
	sim_server_resume();
	end();
}

TEST(a_connection_that_has_lasted_vouches_for_the_locks)
{
	begin("nconnect=2");
	assert_ok(set(1, F_WRLCK, 0, 1));
	lockd.absent = true;
	lockd_hang_up();
	reconnect_nfs();
	AWAIT(info(0).reconnects && info(0).up);
	assert_ok(rpcrdma_connection_admit(rdmanfs_client(filer.fs), 1, 0));
	assert_int_equal(write_byte(), 1);
	lockd.absent = false;
	assert_ok(set(1, F_UNLCK, 0, 0));
	end();
}

TEST(without_a_lock_service_the_error_names_nolock)
{
	begin("");
	lockd.absent = true;
	assert_int_equal(set(1, F_WRLCK, 0, 1), -ENOLCK);
	assert_contains(rdmanfs_last_error(), "no lock service");
	assert_contains(rdmanfs_last_error(), "nolock");
	lockd.absent = false;
	assert_ok(set(1, F_WRLCK, 0, 1));
	end();
}

TEST(a_server_that_cannot_monitor_us_is_not_asked_to)
{
	for (int lacks_statd = 0; lacks_statd <= 1; lacks_statd++) {
		begin("");
		lockd.cannot_monitor = true;
		lockd.lacks_statd = lacks_statd;
		assert_ok(set(1, F_WRLCK, 0, 1));
		assert_ok(set(1, F_WRLCK, 2, 1));
		assert_true(lockd_has("w-w-----"));
		assert_int_equal(lockd.calls, lacks_statd ? 2 : 3);
		end();
	}
}

TEST(soft_and_a_shutdown_end_the_wait_for_the_service)
{
	struct outcome waiter;

	begin("softerr,timeo=50,retrans=0");
	assert_ok(set(1, F_WRLCK, 0, 1));
	lockd.absent = true;
	lockd_hang_up();
	assert_int_equal(set(1, F_UNLCK, 0, 0), -ETIMEDOUT);
	lockd.absent = false;
	AWAIT_IDLE(lockd_has(NONE));

	lockd.in_grace = true;
	begin_wait(1, 0, 1, &waiter);
	AWAIT(filer_info().state_recoveries);
	rpcrdma_shutdown(rdmanfs_client(filer.fs));
	assert_int_equal(status_of(&waiter), -ESHUTDOWN);
	end();
}

TEST(what_a_detach_could_not_unlock_is_freed_by_the_next_attachment)
{
	begin("");
	assert_ok(set(1, F_WRLCK, 0, 1));
	assert_ok(set(2, F_RDLCK, 4, 0));
	lockd.absent = true;
	lockd_hang_up();
	filer_end();
	assert_true(lockd_has("w---rrrr"));
	lockd.absent = false;
	filer_begin("");
	AWAIT_IDLE(lockd_has(NONE));
	end();
}

static void assert_refused(int error)
{
	assert_int_equal(set(1, F_WRLCK, 0, 1), error);
	AWAIT(lockd_has(NONE));
}

TEST(a_lock_whose_reply_makes_no_sense_is_given_back)
{
	begin("");
	LIE(NLM_LOCK, 0);
	assert_refused(-EBADMSG);
	LIE(NLM_LOCK, UINT32_MAX, NLM_GRANTED);
	assert_refused(-EBADMSG);
	LIE(NLM_LOCK, [0] = 1028, [259] = 0);
	assert_refused(-EBADMSG);
	LIE(NLM_LOCK, 0, NLM_BLOCKED);
	assert_refused(-EBADMSG);
	LIE(NLM_LOCK, 0, UINT32_MAX);
	assert_refused(-EREMOTEIO);
	end();
}

TEST(a_holder_is_checked_and_a_failed_unlock_is_told)
{
	struct rdmanfs_lock test = { 1, 0, 1, F_WRLCK };

	begin("");
	LIE(NLM_TEST, 0, NLM_DENIED, 1, 7, 0, 0);
	assert_int_equal(rdmanfs_test_lock(filer.file, &test, NULL), -EBADMSG);
	LIE(NLM_TEST, 0, NLM_DENIED, 1, 7, 1U << 31, 0, 0, 0, 0);
	assert_int_equal(rdmanfs_test_lock(filer.file, &test, NULL), -EBADMSG);
	LIE(NLM_TEST, 0, NLM_DENIED, 0, 7, 0, 0, 9, UINT32_MAX, UINT32_MAX);
	assert_ok(rdmanfs_test_lock(filer.file, &test, NULL));
	assert_int_equal(test.type, F_RDLCK);
	assert_int_equal(test.offset, 9);
	assert_int_equal(test.length, 0);

	assert_ok(set(1, F_WRLCK, 0, 1));
	LIE(NLM_UNLOCK, 0, NLM_FAILED);
	assert_int_equal(set(1, F_UNLCK, 0, 0), -ENOLCK);

	assert_ok(set(1, F_WRLCK, 0, 1));
	LIE(NLM_LOCK, 0, NLM_STALE_FH);
	assert_int_equal(set(1, F_RDLCK, 0, 1), -EIO);
	assert_lost();
	end();
}

static int remove_one(const char *path, const struct stat *st, int type,
		      struct FTW *place)
{
	(void)st;
	(void)type;
	(void)place;
	return remove(path);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		WORLD_TEST(
			each_change_is_one_call_and_our_own_conflicts_are_none),
		WORLD_TEST(
			a_close_ends_only_the_locks_that_were_taken_through_it),
		WORLD_TEST(a_waiter_gets_what_a_rival_or_a_neighbour_gives_up),
		WORLD_TEST(a_lock_that_is_granted_after_its_cancel_is_undone),
		WORLD_TEST(a_reply_that_is_lost_changes_nothing),
		WORLD_TEST(locks_are_reclaimed_while_the_application_is_idle),
		WORLD_TEST(a_lock_that_the_server_has_forgotten_is_lost),
		WORLD_TEST(
			the_state_number_tells_of_a_restart_that_other_readers_hide),
		WORLD_TEST(nothing_is_reclaimed_in_a_second_grace_period),
		WORLD_TEST(a_test_that_overlooks_shared_locks_loses_none),
		WORLD_TEST(
			a_write_is_not_sent_again_to_a_server_that_has_lost_its_lock),
		WORLD_TEST(a_connection_that_has_lasted_vouches_for_the_locks),
		WORLD_TEST(without_a_lock_service_the_error_names_nolock),
		WORLD_TEST(a_server_that_cannot_monitor_us_is_not_asked_to),
		WORLD_TEST(soft_and_a_shutdown_end_the_wait_for_the_service),
		WORLD_TEST(
			what_a_detach_could_not_unlock_is_freed_by_the_next_attachment),
		WORLD_TEST(a_lock_whose_reply_makes_no_sense_is_given_back),
		WORLD_TEST(a_holder_is_checked_and_a_failed_unlock_is_told),
	};
	char folder[] = "/tmp/rdmanfs-locks-XXXXXX";
	int failed;

	if (!mkdtemp(folder) || setenv("RDMANFS_STATE_DIR", folder, 1))
		return 1;
	failed = RUN_TESTS(tests, argc, argv);
	return nftw(folder, remove_one, 4, FTW_DEPTH | FTW_PHYS) || failed;
}
