// SPDX-License-Identifier: BSD-3-Clause
/*
 * Taking over from a ledger. A process "dies" when its ledger is copied: the
 * attachment then loses its connections, and tidies up in the original.
 */
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "rpc/nfs/attach/resume.h"
#include "rpc/nfs/calls/cached.h"
#include "tests/sim/nfs4/fixture.h"

#define FILE_RECORD 8 /* the layer above would have one there */
#define BYTE(number) (UINT64_C(1) << (number))

static struct ledger *ledger;
static int ledger_fd = -1;
static struct rdmanfs_file *file;
static struct rdmanfs_fh handle;
static ledger_ref state_record;
static unsigned int lock_owners;

static void connect_with(int fd, bool is_heir)
{
	struct rdmanfs_options *options;
	struct rdmanfs_target *target;

	ledger_fd = fd;
	assert_int_equal(ledger_open(fd, &ledger), 0);
	assert_int_equal(rdmanfs_target_parse("192.0.2.101:/dir", &target), 0);
	assert_int_equal(rdmanfs_options_create(0, &options), 0);
	if (is_heir)
		assert_int_equal(nfs_reconnect(target, options, ledger, 0, &fs),
				 0);
	assert_int_equal(ledger_take_over(ledger), 0);
	assert_int_equal(
		is_heir ? nfs_resume_begin(fs) :
			  nfs_attach_recorded(target, options, ledger, &fs),
		0);
	rdmanfs_options_destroy(options);
	rdmanfs_target_destroy(target);
}

static void begin(void)
{
	connect_with(ledger_create(), false);
	assert_int_equal(nfs_create_cached(fs, rdmanfs_root(fs), "file", O_RDWR,
					   0600, 0, &file, NULL, NULL),
			 0);
	file->record = FILE_RECORD;
	handle = *file->fh;
	state_record = nfs_file_state_record(file);
}

static int copy_of(int fd)
{
	int copy = memfd_create("ledger", MFD_CLOEXEC);
	off_t from = 0, to;
	struct stat st;

	assert_int_equal(fstat(fd, &st), 0);
	assert_int_equal(ftruncate(copy, st.st_size), 0);
	while ((from = lseek(fd, from, SEEK_DATA)) >= 0) {
		size_t length = (size_t)(lseek(fd, from, SEEK_HOLE) - from);

		to = from;
		assert_in_range(
			copy_file_range(fd, &from, copy, &to, length, 0), 1,
			length);
	}
	return copy;
}

static void close_ledger(void)
{
	ledger_close(ledger);
	ledger = NULL;
	close(ledger_fd);
}

/* Returns what it leaves. */
static int die(void)
{
	int copy = copy_of(ledger_fd);

	rpcrdma_shutdown(rdmanfs_client(fs));
	detach();
	close_ledger();
	return copy;
}

static int count_lock_owner(void *context, ledger_ref record, uint64_t owner)
{
	(void)context;
	lock_owners += record == FILE_RECORD && owner == 1;
	return 0;
}

static void take_over(int fd, bool with_file)
{
	struct nfs_heirs files = { 0 };

	connect_with(fd, true);
	lock_owners = 0;
	if (with_file) {
		file = nfs_file_adopt(fs, &handle, O_RDWR, &fs->cred,
				      FILE_RECORD, state_record);
		assert_int_equal(nfs_heirs_add(&files, FILE_RECORD, file), 0);
	}
	assert_int_equal(nfs_resume_end(fs, &files, count_lock_owner, NULL), 0);
	nfs_heirs_clear(&files);
	ledger_adopted(ledger);
}

static int tear_down_all(void **state)
{
	int rc = tear_down(state);

	close_ledger();
	return rc;
}

TEST(opens_and_locks_are_taken_over_without_a_call_about_them)
{
	begin();
	assert_int_equal(lock_file(file, F_WRLCK, 1, 3), 0);
	assert_int_equal(lock_file(file, F_UNLCK, 2, 1), 0);
	for (int round = 0; round < 3; round++) {
		take_over(die(), true);
		assert_int_equal(write_file(file), 0);
		assert_int_equal(model.io_kind, MODEL_LOCK);
		assert_int_equal(model.sessions, 1);
		assert_int_not_equal(lock_owners, 0);
	}
	assert_int_equal(model_locked(), BYTE(1) | BYTE(3));
	assert_int_equal(model.ran[OP_OPEN], 1);
	assert_int_equal(model.ran[OP_LOCK], 1);
	assert_int_equal(info().state_recoveries, 0);
	assert_int_equal(rdmanfs_close(file, NULL), 0);
	assert_int_equal(model_locked(), 0);
	detach_cleanly();
}

TEST(what_no_file_claims_is_given_back)
{
	model.delegates = true;
	begin();
	assert_int_equal(lock_file(file, F_WRLCK, 1, 1), 0);
	assert_int_equal(model_count(MODEL_DELEGATION), 1);
	take_over(die(), false);
	IDLE_UNTIL(!model_count(MODEL_OPEN) && !model_count(MODEL_LOCK) &&
		   !model_count(MODEL_DELEGATION));
	detach_cleanly();
}

TEST(an_open_that_rested_on_a_delegation_is_made_before_that_goes)
{
	struct rdmanfs_file *first;

	model.delegates = true;
	begin();
	first = file;
	file = nfs_open_delegated(first->inode, O_RDONLY, &fs->cred);
	assert_non_null(file);
	state_record = nfs_file_state_record(file);
	assert_int_equal(rdmanfs_close(first, NULL), 0);
	IDLE_UNTIL(!model_count(MODEL_OPEN));
	take_over(die(), true);
	IDLE_UNTIL(!model_count(MODEL_DELEGATION));
	assert_int_equal(model_count(MODEL_OPEN), 1);
}

TEST(a_lock_that_meets_a_grace_period_holds_nothing_up)
{
	const struct rdmanfs_lock lock = { 1, 5, 1, F_WRLCK };
	struct pending locking;

	begin();
	model_fail(OP_LOCK, NFS4ERR_GRACE, MODEL_FOREVER);
	assert_int_equal(rdmanfs_lock(file, &lock, 0, later(&locking)), 0);
	PROGRESS_UNTIL(model.fail_times != MODEL_FOREVER);
	take_over(die(), true);
	assert_int_equal(getattr(), 0);
	assert_int_equal(model_locked(), 0);
}

TEST(an_open_whose_reply_never_came_is_undone)
{
	struct rdmanfs_file *other;
	struct pending open;

	begin();
	model.drop_all = true;
	model.drop_op = OP_OPEN;
	assert_int_equal(nfs_create_cached(fs, rdmanfs_root(fs), "#2", O_RDWR,
					   0600, 0, &other, NULL, later(&open)),
			 0);
	IDLE_UNTIL(model_count(MODEL_OPEN) == 2);
	ledger_fd = die();
	model.drop_op = 0;
	take_over(ledger_fd, true);
	IDLE_UNTIL(model_count(MODEL_OPEN) == 1);
	assert_int_equal(write_file(file), 0);
	detach_cleanly();
}

static void die_during(uint32_t op, int type, uint64_t locked)
{
	const struct rdmanfs_lock lock = { 1, 5, 1, type };
	struct pending locking;
	int left;

	model.drop_all = true;
	model.drop_op = op;
	assert_int_equal(rdmanfs_lock(file, &lock, 0, later(&locking)), 0);
	PROGRESS_UNTIL(model_locked() == locked);
	left = die();
	model.drop_op = 0;
	take_over(left, true);
}

TEST(a_lock_whose_reply_never_came_is_known)
{
	begin();
	die_during(OP_LOCK, F_WRLCK, BYTE(5));
	assert_int_equal(lock_owners, 1);
	assert_int_equal(lock_file(file, F_UNLCK, 0, 0), 0);
	assert_int_equal(model_locked(), 0);
	detach_cleanly();
}

TEST(an_unlock_whose_reply_never_came_loses_no_lock)
{
	begin();
	assert_int_equal(lock_file(file, F_WRLCK, 5, 1), 0);
	die_during(OP_LOCKU, F_UNLCK, 0);
	assert_int_equal(write_file(file), 0);
	assert_int_equal(info().lost_locks, 0);
	detach_cleanly();
}

TEST(a_restart_of_the_server_meanwhile_is_recovered_from)
{
	int left;

	begin();
	assert_int_equal(lock_file(file, F_WRLCK, 1, 1), 0);
	assert_int_equal(buffer_write(file), 0);
	left = die();
	model_restart();
	take_over(left, true);
	assert_int_equal(rdmanfs_sync(file, NULL, NULL), 0);
	assert_string_equal(model.stable, "data");
	assert_int_equal(model_locked(), BYTE(1));
	assert_int_equal(info().lost_locks, 0);
	assert_int_equal(info().state_recoveries, 1);
}

TEST(a_lock_that_cannot_be_reclaimed_is_lost_loudly_and_stays_so)
{
	int left;

	begin();
	assert_int_equal(lock_file(file, F_WRLCK, 1, 1), 0);
	left = die();
	model_restart();
	model.forgetful = true;
	take_over(left, true);
	assert_int_equal(write_file(file), -EIO);
	assert_int_equal(info().lost_locks, 1);
	take_over(die(), true);
	assert_int_equal(write_file(file), -EIO);
	assert_int_equal(lock_file(file, F_UNLCK, 0, 0), 0);
	assert_int_equal(write_file(file), 0);
}

static void write_text(const char *text, uint64_t offset,
		       enum rdmanfs_write_kind kind)
{
	assert_int_equal(rdmanfs_write(file, text, strlen(text), offset, kind,
				       NULL, NULL),
			 strlen(text));
}

TEST(unstable_writes_are_sent_again_but_not_what_replaced_them)
{
	begin();
	write_text("aaaaaaaa", 0, RDMANFS_WRITE_BUFFERED);
	write_text("BB", 3, RDMANFS_WRITE_STABLE);
	write_text("cc", 7, RDMANFS_WRITE_BUFFERED);
	ledger_fd = die();
	memset(model.written, '-', 9);
	take_over(ledger_fd, true);
	assert_int_equal(rdmanfs_sync(file, NULL, NULL), 0);
	assert_string_equal(model.stable, "aaa--aacc");
}

#define HEIR(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down_all)

/* The model takes a WRITE beside a running copy for a violation. */
static void die_while_copying(bool saw_reply)
{
	static struct pending copy;
	unsigned int polls = model.ran[OP_OFFLOAD_STATUS];

	model.offloads = model.no_back_channel = true;
	begin();
	model.drop_op = saw_reply ? 0 : OP_COPY;
	assert_int_equal(rdmanfs_copy(open_number(MODEL_SOURCE), 0, file, 1,
				      64 << 20, NULL, later(&copy)),
			 0);
	PROGRESS_UNTIL(saw_reply ? model.ran[OP_OFFLOAD_STATUS] > polls :
				   model.offload);
	take_over(die(), true);
	assert_int_equal(write_file(file), 0);
	assert_int_equal(model.ran[OP_COPY], 1);
	assert_int_equal(model.ran[OP_OFFLOAD_CANCEL], 1);
	take_over(die(), true);
	assert_int_equal(write_file(file), 0);
}

TEST(a_copy_that_was_being_waited_for_is_stopped)
{
	die_while_copying(true);
}

TEST(a_copy_whose_reply_never_came_is_stopped)
{
	die_while_copying(false);
}

int run_inherit_tests(void)
{
	const struct CMUnitTest tests[] = {
		HEIR(opens_and_locks_are_taken_over_without_a_call_about_them),
		HEIR(what_no_file_claims_is_given_back),
		HEIR(an_open_that_rested_on_a_delegation_is_made_before_that_goes),
		HEIR(a_lock_that_meets_a_grace_period_holds_nothing_up),
		HEIR(an_open_whose_reply_never_came_is_undone),
		HEIR(a_lock_whose_reply_never_came_is_known),
		HEIR(an_unlock_whose_reply_never_came_loses_no_lock),
		HEIR(a_restart_of_the_server_meanwhile_is_recovered_from),
		HEIR(a_lock_that_cannot_be_reclaimed_is_lost_loudly_and_stays_so),
		HEIR(unstable_writes_are_sent_again_but_not_what_replaced_them),
		HEIR(a_copy_that_was_being_waited_for_is_stopped),
		HEIR(a_copy_whose_reply_never_came_is_stopped),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
