// SPDX-License-Identifier: BSD-3-Clause
/* NFSv3's locks against a lock service that forgets, hangs up and lies. */
#include <ftw.h>

#include "rpc/nfs/calls/lock.h"
#include "rpc/nfs/lock/nlm/roster.h"
#include "rpc/nfs/lock/nlm/wire.h"
#include "tests/sim/nfs/filer.h"
#include "tests/sim/nlm/lockd.h"

#define assert_ok(call) assert_int_equal(call, 0)
#define NONE "--------"
#define PATH_A "127.0.0.1"
#define TWO_PATHS "remoteports=" PATH_A "-127.0.0.2"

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
	lockd.calls = 0;
	begin_wait(1, 0, 1, &waiter);
	AWAIT(lockd.calls > 1);
	assert_int_equal(filer_info().state_recoveries, 0);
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

TEST(a_shared_lock_needs_no_right_to_write)
{
	const struct rdmanfs_lock lock = { 1, 0, 1, F_RDLCK };
	struct rdmanfs_file *reader;

	begin("");
	lockd.read_only = true;
	assert_ok(rdmanfs_open(filer.fs, &filer.fh, O_RDONLY, &reader, NULL,
			       NULL));
	assert_ok(rdmanfs_lock(reader, &lock, 0, NULL));
	assert_kept("r-------");
	lockd_hang_up();
	assert_kept("r-------");
	assert_int_equal(lockd.refusals, 0);

	/* The right may have gone since this file was opened. */
	assert_ok(set(2, F_RDLCK, 1, 1));
	lockd_hang_up();
	assert_kept("rr------");
	lockd.in_grace = true;
	lockd.state += 2;
	lockd_forget();
	assert_kept("rr------");
	lockd.in_grace = false;
	assert_ok(rdmanfs_close(reader, NULL));
	end();
}

TEST(a_statd_that_is_slow_to_answer_hides_no_restart)
{
	begin("");
	lockd.blind = true;
	assert_ok(set(1, F_RDLCK, 0, 1));
	lockd.statd_timeouts = 2;
	lockd.state += 2;
	lockd_forget();
	assert_lost();
	end();
}

TEST(a_state_number_is_kept_while_statd_is_silent)
{
	begin("");
	lockd.blind = true;
	assert_ok(set(1, F_WRLCK, 0, 1));
	lockd.statd_timeouts = 1;
	lockd_hang_up();
	assert_kept("w-------");
	assert_ok(set(1, F_RDLCK, 0, 1));
	lockd.state += 2;
	lockd_forget();
	assert_lost();
	end();
}

TEST(no_kind_of_truncation_goes_out_under_a_lost_lock)
{
	const struct rdmanfs_attr empty = { 0 };
	struct rdmanfs_file *other;

	begin("");
	assert_ok(set(1, F_WRLCK, 0, 1));
	lockd_forget();
	reconnect_nfs();
	assert_int_equal(rdmanfs_setattr(filer.fs, &filer.fh, &empty,
					 RDMANFS_SET_SIZE, NULL, NULL),
			 -EIO);
	assert_int_equal(rdmanfs_open(filer.fs, &filer.fh, O_WRONLY | O_TRUNC,
				      &other, NULL, NULL),
			 -EIO);
	assert_int_equal(filer.calls[NFSPROC3_SETATTR], 0);
	assert_lost();
	end();
}

/* Hosts behind one address may take the same block. */
TEST(attachments_begin_at_different_places_in_their_blocks)
{
	uint32_t places[4];

	for (size_t i = 0; i < CAA_ARRAY_SIZE(places); i++) {
		begin("");
		assert_ok(set(1, F_WRLCK, 0, 1));
		places[i] = lockd.svid % NLM_BLOCK_SVIDS;
		end();
	}
	assert_memory_not_equal(places, places + 1, 3 * sizeof(*places));
}

TEST(a_lock_whose_unlock_was_refused_stays_listed_until_it_is_freed)
{
	uint32_t svid;

	begin("");
	assert_ok(set(1, F_WRLCK, 0, 1));
	svid = lockd.svid;
	lockd.refuses_unlocks = true;
	assert_int_equal(set(1, F_UNLCK, 0, 0), -ENOLCK);
	lockd.refuses_unlocks = false;
	assert_ok(set(2, F_WRLCK, 1, 1));
	assert_int_not_equal(lockd.svid, svid);
	filer_end();
	assert_true(lockd_has("w-------"));
	filer_begin("");
	AWAIT_IDLE(lockd_has(NONE));
	end();
}

static void leave_a_lock_behind(void)
{
	begin("");
	assert_ok(set(1, F_WRLCK, 0, 1));
	lockd.absent = true;
	lockd_hang_up();
	filer_end();
	lockd.absent = false;
}

TEST(a_list_outlasts_an_attachment_that_may_not_free_it)
{
	leave_a_lock_behind();
	lockd.refuses_unlocks = true;
	filer_begin("");
	AWAIT_IDLE(lockd.refusals);
	filer_end();
	lockd.refuses_unlocks = false;
	filer_begin("");
	AWAIT_IDLE(lockd_has(NONE));
	end();
}

static const char *path_of(const char *name)
{
	static char path[PATH_MAX];

	(void)snprintf(path, sizeof(path), "%s/rdmanfs-%u/%s",
		       getenv("RDMANFS_STATE_DIR"), geteuid(), name);
	return path;
}

TEST(a_list_that_was_never_begun_is_removed)
{
	mkdir(path_of(""), 0700);
	assert_ok(close(creat(path_of("locks-7"), 0600)));
	begin("");
	assert_int_equal(access(path_of("locks-7"), F_OK), -1);
	end();
}

static bool names_are_taken;

int __real_bind(int fd, const struct sockaddr *to, socklen_t size); /* NOLINT */
int __wrap_bind(int fd, const struct sockaddr *to, socklen_t size); /* NOLINT */
int __wrap_bind(int fd, const struct sockaddr *to, socklen_t size) /* NOLINT */
{
	if (to->sa_family != AF_UNIX || !names_are_taken)
		return __real_bind(fd, to, size);
	errno = EADDRINUSE;
	return -1;
}

TEST(locks_are_taken_and_freed_though_no_block_can_be_claimed)
{
	names_are_taken = true;
	leave_a_lock_behind();
	filer_begin("");
	AWAIT_IDLE(lockd_has(NONE));
	end();
	names_are_taken = false;
}

TEST(nolock_asks_nothing_of_the_server)
{
	begin("nolock");
	assert_int_equal(set(1, F_WRLCK, 0, 1), -ENOLCK);
	assert_contains(rdmanfs_last_error(), "attached with nolock");
	assert_int_equal(lockd.connections, 0);
	end();
}

/* A link that is open stays so, until the test hangs up. */
static void cut_path_a(void)
{
	lockd.silent_address = PATH_A;
	sim_cut(PATH_A, SIM_LOSS_REPORTED);
	reconnect_nfs();
	AWAIT(!info(0).up && info(1).up);
}

static void mend_path_a(void)
{
	lockd.silent_address = NULL;
	sim_mend(PATH_A);
}

static void begin_on_path_a(void)
{
	begin(TWO_PATHS);
	AWAIT(connections_up() == 2);
	assert_ok(set(1, F_WRLCK, 0, 1));
}

TEST(an_idle_link_leaves_a_dead_path)
{
	unsigned int connections;

	begin_on_path_a();
	assert_ok(set(1, F_UNLCK, 0, 0));
	connections = lockd.connections;
	cut_path_a();
	assert_ok(set(1, F_WRLCK, 0, 1));
	assert_true(lockd.connections > connections);
	end();
}

TEST(a_dead_path_holds_up_no_lock_once_none_is_held)
{
	begin_on_path_a();
	cut_path_a();
	lockd_hang_up();
	assert_ok(set(1, F_UNLCK, 0, 0));
	assert_ok(set(2, F_WRLCK, 1, 1));
	assert_true(lockd_has("ww------"));
	mend_path_a();
	AWAIT(lockd_has("-w------"));
	end();
}

static char notice[512];
static atomic_uint notices;

static void take_notice(void *unused, const char *text)
{
	(void)unused;
	(void)snprintf(notice, sizeof(notice), "%s", text);
	notices++;
}

static void listen_for_notices(void)
{
	notices = 0;
	nfs_lock_set_notices(filer.fs, take_notice, NULL);
}

TEST(a_held_lock_waits_for_its_path_and_says_so)
{
	struct outcome waiter;

	begin_on_path_a();
	listen_for_notices();
	cut_path_a();
	lockd_hang_up();
	begin_wait(2, 1, 1, &waiter);
	AWAIT(notices);
	assert_contains(notice, "wait for the lock service of " PATH_A);
	assert_int_equal(waiter.completions, 0);
	mend_path_a();
	assert_ok(status_of(&waiter));
	assert_true(lockd_has("ww------"));
	assert_int_equal(notices, 1);
	end();
}

TEST(a_folder_that_others_can_write_is_not_ignored_in_silence)
{
	begin("");
	listen_for_notices();
	mkdir(path_of(""), 0700);
	assert_ok(chmod(path_of(""), 0777));
	assert_ok(set(1, F_WRLCK, 0, 1));
	assert_ok(chmod(path_of(""), 0700));
	assert_int_equal(notices, 1);
	assert_contains(notice, "RDMANFS_STATE_DIR");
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
		WORLD_TEST(a_shared_lock_needs_no_right_to_write),
		WORLD_TEST(a_statd_that_is_slow_to_answer_hides_no_restart),
		WORLD_TEST(a_state_number_is_kept_while_statd_is_silent),
		WORLD_TEST(no_kind_of_truncation_goes_out_under_a_lost_lock),
		WORLD_TEST(
			attachments_begin_at_different_places_in_their_blocks),
		WORLD_TEST(
			a_lock_whose_unlock_was_refused_stays_listed_until_it_is_freed),
		WORLD_TEST(a_list_outlasts_an_attachment_that_may_not_free_it),
		WORLD_TEST(a_list_that_was_never_begun_is_removed),
		WORLD_TEST(
			locks_are_taken_and_freed_though_no_block_can_be_claimed),
		WORLD_TEST(nolock_asks_nothing_of_the_server),
		WORLD_TEST(an_idle_link_leaves_a_dead_path),
		WORLD_TEST(a_dead_path_holds_up_no_lock_once_none_is_held),
		WORLD_TEST(a_held_lock_waits_for_its_path_and_says_so),
		WORLD_TEST(
			a_folder_that_others_can_write_is_not_ignored_in_silence),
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
