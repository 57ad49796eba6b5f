// SPDX-License-Identifier: BSD-3-Clause
/* Opens and locks, on the model of an NFSv4 server. */
#include "rpc/fs/file-lock.h"
#include "rpc/fs/io.h"
#include "tests/sim/fs/fixture.h"
#include "tests/sim/nfs4/model.h"

#define OWNER 7

static const struct rdmanfs_lock first_four = { OWNER, 0, 4, F_WRLCK };

static struct fs_file *begin(int flags)
{
	attach_model("");
	model.size = 4;
	return open_file(&alice, "file", flags);
}

static struct request *start_lock(struct fs_file *file, unsigned int flags,
				  unsigned int retries)
{
	struct request *request = request_on_file(file);

	request->op.locking.range = first_four;
	request->op.locking.flags = flags;
	request->op.locking.retries = retries;
	return request_start(request, fs_lock);
}

static int lock(struct fs_file *file)
{
	return request_end(start_lock(file, 0, 0));
}

static void begin_and_unlock(struct fs_op *op, fs_step_fn next)
{
	fs_unlock_begin(op);
	fs_unlock(op, 0, next);
}

static struct request *start_unlock(struct fs_file *file)
{
	struct request *request = request_on_file(file);

	request->op.locking.range = first_four;
	return request_start(request, begin_and_unlock);
}

static void await_held_op(void)
{
	AWAIT(sim_server_waiting());
}

TEST(a_release_closes_the_file)
{
	struct fs_file *file = begin(O_RDONLY);

	assert_int_equal(model_count(MODEL_OPEN), 1);
	fs_file_release(file);
	AWAIT(!model_count(MODEL_OPEN));
}

/* The model's files have mode 0377, and are not hers. */
TEST(an_open_is_one_compound_unless_the_mode_casts_doubt)
{
	struct fs_inode *inode = begin(O_WRONLY)->inode;
	unsigned int before = model.user_calls;
	struct fs_file *file;

	model.size = 9;
	model.change++;
	assert_ok(end_open(start_open(&alice, inode, NULL, O_WRONLY), &file));
	assert_int_equal(inode->attr.size, 9);
	assert_int_equal(model.user_calls, before + 1);
	model.denied = RDMANFS_ACCESS_READ;
	assert_int_equal(
		end_open(start_open(&alice, inode, NULL, O_RDONLY), &file),
		-EACCES);
}

TEST(a_lock_sees_what_another_client_unlocked)
{
	struct fs_file *file = begin(O_RDWR);
	uint32_t generation = file->inode->generation;

	model.size = 9;
	model.change++;
	assert_ok(lock(file));
	assert_int_equal(model_locked(), 0xf);
	assert_int_equal(file->inode->attr.size, 9);
	assert_int_not_equal(file->inode->generation, generation);
}

TEST(writes_are_stable_before_the_unlock_is_sent)
{
	struct fs_file *file = begin(O_RDWR);
	struct request *unlock;

	assert_ok(lock(file));
	model.hold_op = OP_WRITE;
	assert_ok(file_write(file, 0, "mine"));
	unlock = start_unlock(file);
	await_held_op();
	assert_waits(unlock);
	assert_int_equal(model_locked(), 0xf);
	sim_server_resume();
	assert_ok(request_end(unlock));
	assert_string_equal(model.stable, "mine");
	assert_int_equal(model_locked(), 0);
}

TEST(an_unlock_reports_a_lost_write_and_still_unlocks)
{
	struct fs_file *file = begin(O_RDWR);

	assert_ok(lock(file));
	model_fail(OP_WRITE, ENOSPC, 1);
	assert_ok(file_write(file, 0, "lost"));
	assert_int_equal(request_end(start_unlock(file)), -ENOSPC);
	assert_int_equal(model_locked(), 0);
	assert_int_equal(file_fsync(file), -ENOSPC);
}

TEST(a_lock_comes_after_a_close_that_nobody_waited_for)
{
	struct fs_file *first = begin(O_RDWR);
	struct fs_file *second = open_file(&bob, "file", O_RDWR);
	struct request *request;

	assert_ok(lock(first));
	model.hold_op = OP_LOCKU;
	fs_file_release(first);
	request = start_lock(second, 0, 0);
	await_held_op();
	assert_waits(request);
	assert_int_equal(model.ran[OP_LOCK], 1);
	sim_server_resume();
	assert_ok(request_end(request));
	assert_int_equal(model_locked(), 0xf);
}

TEST(a_refused_lock_is_tried_again_as_often_as_asked)
{
	struct fs_file *file = begin(O_RDWR);

	model_fail(OP_LOCK, NFS4ERR_DENIED, 6);
	assert_int_equal(lock(file), -EAGAIN);
	assert_int_equal(model.fail_times, 5);
	assert_int_equal(request_end(start_lock(file, 0, 1)), -EAGAIN);
	assert_int_equal(model.fail_times, 3);
	assert_ok(request_end(start_lock(file, 0, FS_LOCK_RETRIES)));
	assert_int_equal(model_locked(), 0xf);
}

TEST(a_wait_for_a_lock_can_be_abandoned)
{
	struct fs_file *file = begin(O_RDWR);
	struct request *request;

	model_fail(OP_LOCK, NFS4ERR_DENIED, MODEL_FOREVER);
	request = start_lock(file, RDMANFS_LOCK_WAIT, 0);
	AWAIT(model.fail_times < MODEL_FOREVER - 1);
	request_abandon(request);
	assert_int_equal(request_end(request), -ECANCELED);
	assert_int_equal(model_locked(), 0);
}

TEST(a_lock_whose_caller_has_gone_is_given_back)
{
	struct fs_file *file = begin(O_RDWR);
	struct request *request;

	model.hold_op = OP_LOCK;
	request = start_lock(file, 0, 0);
	await_held_op();
	assert_int_equal(model_locked(), 0xf);
	request_abandon(request);
	sim_server_resume();
	assert_int_equal(request_end(request), -ECANCELED);
	assert_int_equal(model_locked(), 0);
}

TEST(an_abandoned_unlock_goes_on)
{
	struct fs_file *file = begin(O_RDWR);
	struct request *fsync, *unlock;

	assert_ok(lock(file));
	model.hold_op = OP_WRITE;
	assert_ok(file_write(file, 0, "mine"));
	fsync = request_start(request_on_file(file), fs_fsync);
	unlock = start_unlock(file);
	await_held_op();
	request_abandon(unlock);
	assert_waits(unlock);
	assert_int_equal(model_locked(), 0xf);
	sim_server_resume();
	assert_ok(request_end(fsync));
	request_end(unlock);
	assert_int_equal(model_locked(), 0);
}

TEST(a_test_names_the_lock_in_the_way)
{
	struct request *request = request_on_file(begin(O_RDWR));

	request->op.locking.range = first_four;
	assert_ok(request_wait(request_start(request, fs_test_lock)));
	assert_int_equal(request->op.locking.range.type, F_RDLCK);
	assert_int_equal(request->op.locking.range.offset, 5);
	request_end(request);
}

TEST(a_reader_cannot_lock_for_writing)
{
	assert_int_equal(lock(begin(O_RDONLY)), -EBADF);
	assert_int_equal(model.ran[OP_LOCK], 0);
}

TEST(teardown_leaves_the_server_no_state)
{
	struct fs_file *file = begin(O_RDWR);

	assert_ok(lock(file));
	assert_ok(file_write(file, 0, "last"));
	detach_all();
	assert_string_equal(model.stable, "last");
	assert_false(model.client_known);
}

int run_lock_tests(void)
{
	const struct CMUnitTest tests[] = {
		CASE(a_release_closes_the_file),
		CASE(an_open_is_one_compound_unless_the_mode_casts_doubt),
		CASE(a_lock_sees_what_another_client_unlocked),
		CASE(writes_are_stable_before_the_unlock_is_sent),
		CASE(an_unlock_reports_a_lost_write_and_still_unlocks),
		CASE(a_lock_comes_after_a_close_that_nobody_waited_for),
		CASE(a_refused_lock_is_tried_again_as_often_as_asked),
		CASE(a_wait_for_a_lock_can_be_abandoned),
		CASE(a_lock_whose_caller_has_gone_is_given_back),
		CASE(an_abandoned_unlock_goes_on),
		CASE(a_test_names_the_lock_in_the_way),
		CASE(a_reader_cannot_lock_for_writing),
		CASE(teardown_leaves_the_server_no_state),
	};

	return cmocka_run_group_tests_name("locks", tests, NULL, NULL);
}
