// SPDX-License-Identifier: BSD-3-Clause
/* Writes against a server that fails, stalls or keeps restarting. */
#include "rpc/nfs/write/budget.h"
#include "rpc/nfs/write/sweep.h"
#include "tests/sim/nfs/filer.h"
#include "tests/unit/unit.h"

#define NFS3ERR_ACCES 13
#define NFS3ERR_DQUOT 69
#define THREADS 4

static const char data[FILER_BYTES] = "the first bytes";

static int write_at(struct rdmanfs_file *file, size_t count, uint64_t offset,
		    enum rdmanfs_write_kind kind)
{
	return rdmanfs_write(file, data, count, offset, kind, NULL, NULL);
}

static void buffer(size_t count, uint64_t offset)
{
	assert_int_equal(
		write_at(filer.file, count, offset, RDMANFS_WRITE_BUFFERED),
		count);
}

TEST(an_error_reaches_the_next_write_and_the_next_sync)
{
	struct rdmanfs_file *other;

	filer_begin("wsize=4096");
	assert_int_equal(
		rdmanfs_open(filer.fs, &filer.fh, O_WRONLY, &other, NULL, NULL),
		0);
	filer.quirk = filer_has_no_space;
	buffer(4096, 0);
	AWAIT(!filer_info().uncommitted_bytes);
	filer.quirk = NULL;
	assert_int_equal(write_at(filer.file, 1, 0, RDMANFS_WRITE_BUFFERED),
			 -ENOSPC);
	buffer(10, 0);
	assert_int_equal(rdmanfs_sync(filer.file, NULL, NULL), -ENOSPC);
	assert_int_equal(rdmanfs_close(filer.file, NULL), 0);
	assert_int_equal(rdmanfs_close(other, NULL), -ENOSPC);
	assert_int_equal(filer.disk.size, 10);
	filer_end();
}

static bool cannot_commit(struct sim_call *call, enum nfsproc3 procedure)
{
	if (procedure == NFSPROC3_COMMIT)
		PUT(call, NFS3ERR_DQUOT, 0, 0);
	return procedure == NFSPROC3_COMMIT;
}

TEST(a_failed_commit_reaches_close_and_detach)
{
	filer_begin("wsize=4096");
	filer.quirk = cannot_commit;
	buffer(8192, 0);
	assert_int_equal(rdmanfs_close(filer.file, NULL), -EDQUOT);
	assert_int_equal(rdmanfs_open(filer.fs, &filer.fh, O_WRONLY,
				      &filer.file, NULL, NULL),
			 0);
	buffer(8192, 0);
	world.client = NULL;
	assert_int_equal(rdmanfs_detach(filer.fs), -EDQUOT);
	world_end();
}

static bool restarts_before_each_call(struct sim_call *call,
				      enum nfsproc3 procedure)
{
	(void)call;
	(void)procedure;
	filer.cache = filer.disk;
	filer.verifier++;
	return false;
}

TEST(no_byte_is_written_more_than_twice_and_always_as_its_opener)
{
	const struct rpcrdma_cred user = { .uid = 1234 };
	const struct rdmanfs_call call = { .size = sizeof(call),
					   .cred = &user };

	filer_begin("wsize=4096");
	assert_int_equal(rdmanfs_open(filer.fs, &filer.fh, O_WRONLY,
				      &filer.file, NULL, &call),
			 0);
	filer.quirk = restarts_before_each_call;
	buffer(12288, 0);
	assert_int_equal(rdmanfs_sync(filer.file, NULL, NULL), 0);
	assert_memory_equal(filer.disk.data, data, 12288);
	assert_int_equal(filer.calls[NFSPROC3_WRITE], 6);
	assert_int_equal(filer_info().rewrites, 3);
	assert_int_equal(filer.last_uid[NFSPROC3_WRITE], user.uid);
	assert_int_equal(filer.last_uid[NFSPROC3_COMMIT], user.uid);
	filer_end();
}

static bool is_busy_three_times(struct sim_call *call, enum nfsproc3 procedure)
{
	if (filer.calls[procedure] <= 3)
		PUT(call, NFS3ERR_JUKEBOX, 0, 0);
	return filer.calls[procedure] <= 3;
}

TEST(jukebox_is_waited_out)
{
	char got[8192];

	filer_begin("");
	filer.quirk = is_busy_three_times;
	buffer(10, 0);
	buffer(10, 5000);
	assert_int_equal(
		rdmanfs_read(filer.file, got, sizeof(got), 0, NULL, NULL),
		5010);
	assert_int_equal(filer.calls[NFSPROC3_READ], 4);
	assert_int_equal(filer.disk.size, 5010);
	filer_end();
}

static bool is_always_busy(struct sim_call *call, enum nfsproc3 procedure)
{
	(void)procedure;
	PUT(call, NFS3ERR_JUKEBOX, 0, 0);
	return true;
}

TEST(endless_jukebox_yields_to_a_cancel_or_a_shutdown)
{
	struct outcome getattr, write;

	filer_begin("");
	filer.calls[NFSPROC3_GETATTR] = 0;
	filer.quirk = is_always_busy;
	assert_int_equal(rdmanfs_getattr(filer.fs, &filer.fh, NULL,
					 outcome_call(&getattr)),
			 0);
	assert_int_equal(rdmanfs_write(filer.file, data, 10, 0,
				       RDMANFS_WRITE_STABLE, NULL,
				       outcome_call(&write)),
			 0);
	AWAIT(filer.calls[NFSPROC3_GETATTR] > 2);
	rdmanfs_cancel(filer.fs, &getattr);
	AWAIT(getattr.completions);
	assert_int_equal(getattr.status, -ECANCELED);
	rpcrdma_shutdown(world.client);
	AWAIT(write.completions);
	assert_int_equal(write.status, -ESHUTDOWN);
	filer_end();
}

TEST(data_that_nobody_syncs_is_committed_in_the_end)
{
	filer_begin("timeo=6000");
	filer_hurry();
	buffer(10, 0);
	AWAIT(!filer_info().uncommitted_bytes);
	assert_int_equal(filer.disk.size, 10);
	filer_end();
}

/* With the timers stopped, the only sweeps are the test's. */
TEST(a_trickle_of_writes_is_sent_long_before_it_is_committed)
{
	filer_begin("");
	world_halt_event_thread();
	for (unsigned int sweeps = 1; sweeps <= 4; sweeps++) {
		buffer(10, 0);
		nfs_sweep(filer.fs);
		AWAIT(filer.calls[NFSPROC3_WRITE] == sweeps / 2);
	}
	assert_int_equal(filer.calls[NFSPROC3_COMMIT], 0);
	world_resume_event_thread();
	filer_end();
}

static bool obeys_the_mode(struct sim_call *call, enum nfsproc3 procedure)
{
	bool refuse =
		procedure == NFSPROC3_WRITE && filer.calls[NFSPROC3_SETATTR];

	if (refuse)
		PUT(call, NFS3ERR_ACCES, 0, 0);
	return refuse;
}

TEST(a_change_of_size_and_mode_waits_for_stable_writes)
{
	const struct rdmanfs_attr attr = { .size = 5000, .mode = 0400 };

	filer_begin("wsize=4096");
	filer.quirk = obeys_the_mode;
	buffer(8192, 0);
	filer_crash();
	assert_int_equal(rdmanfs_setattr(filer.fs, &filer.fh, &attr,
					 RDMANFS_SET_SIZE | RDMANFS_SET_MODE,
					 NULL, NULL),
			 0);
	assert_int_equal(rdmanfs_sync(filer.file, NULL, NULL), 0);
	assert_int_equal(filer.disk.size, attr.size);
	assert_memory_equal(filer.disk.data, data, attr.size);
	filer_end();
}

TEST(a_create_truncates_the_writes_that_it_overtook)
{
	struct outcome write, create;
	struct rdmanfs_file *again;

	filer_begin("");
	sim_server_pause(SIM_PAUSE_CALLS);
	assert_int_equal(rdmanfs_write(filer.file, data, 100, 0,
				       RDMANFS_WRITE_STABLE, NULL,
				       outcome_call(&write)),
			 0);
	assert_int_equal(rdmanfs_create(filer.fs, rdmanfs_root(filer.fs), "f",
					O_WRONLY | O_TRUNC, 0600, &again, NULL,
					outcome_call(&create)),
			 0);
	AWAIT(sim_server_waiting() == 2);
	sim_server_release(1);
	sim_server_resume();
	AWAIT(write.completions && create.completions);
	assert_int_equal(create.status, 0);
	assert_int_equal(filer.disk.size, 0);
	filer_end();
}

TEST(a_cancelled_truncation_is_not_undone_by_a_rewrite)
{
	struct outcome cut;

	filer_begin("");
	assert_int_equal(rdmanfs_write(filer.file, data, 100, 0,
				       RDMANFS_WRITE_BUFFERED, NULL, NULL),
			 100);
	/* It waits for the write's answer. */
	assert_int_equal(rdmanfs_getattr(filer.fs, &filer.fh, NULL, NULL), 0);
	sim_server_pause(SIM_PAUSE_CALLS);
	assert_int_equal(
		rdmanfs_truncate(filer.file, 10, NULL, outcome_call(&cut)), 0);
	rpcrdma_progress(world.client, 0);
	rdmanfs_cancel(filer.fs, &cut);
	sim_server_resume();
	AWAIT(cut.completions);
	assert_int_equal(cut.status, 0);

	filer_crash();
	assert_int_equal(rdmanfs_sync(filer.file, NULL, NULL), 0);
	assert_int_equal(filer.disk.size, 10);
	filer_end();
}

TEST(a_writer_waits_at_the_limit_and_a_waiter_can_be_cancelled)
{
	struct outcome write, sync, getattr;
	size_t accepted = 0;

	filer_begin("wsize=65536");
	sim_server_pause(SIM_PAUSE_CALLS);
	for (;;) {
		assert_int_equal(rdmanfs_write(filer.file, data, sizeof(data),
					       0, RDMANFS_WRITE_BUFFERED, NULL,
					       outcome_call(&write)),
				 0);
		if (filer_info().uncommitted_bytes == accepted)
			break;
		AWAIT(write.completions);
		accepted += sizeof(data);
		assert_true(accepted <= NFS_BUDGET_BYTES);
	}
	assert_true(accepted > NFS_BUDGET_BYTES / 2);

	assert_int_equal(rdmanfs_sync(filer.file, NULL, outcome_call(&sync)),
			 0);
	assert_int_equal(rdmanfs_getattr(filer.fs, &filer.fh, NULL,
					 outcome_call(&getattr)),
			 0);
	rdmanfs_cancel(filer.fs, &sync);
	rdmanfs_cancel(filer.fs, &getattr);
	rdmanfs_cancel(filer.fs, &write);
	AWAIT(sync.completions && getattr.completions);
	assert_int_equal(sync.status, -ECANCELED);
	assert_int_equal(getattr.status, -ECANCELED);
	assert_int_equal(write.completions, 0);

	sim_server_resume();
	AWAIT(write.completions);
	assert_int_equal(write.status, sizeof(data));
	filer_end();
}

TEST(close_waits_for_reads_in_flight)
{
	struct outcome read, close;
	char got[100];

	filer_begin("");
	sim_server_pause(SIM_PAUSE_CALLS);
	assert_int_equal(rdmanfs_read(filer.file, got, sizeof(got), 0, NULL,
				      outcome_call(&read)),
			 0);
	assert_int_equal(rdmanfs_close(filer.file, outcome_call(&close)), 0);
	run_for(5);
	assert_int_equal(close.completions, 0);
	sim_server_resume();
	AWAIT(close.completions);
	assert_int_equal(read.completions, 1);
	filer_end();
}

TEST(a_shutdown_lets_detach_finish_and_report_the_loss)
{
	filer_begin("wsize=4096");
	sim_server_pause(SIM_PAUSE_CALLS);
	buffer(10000, 0);
	rpcrdma_shutdown(world.client);
	world.client = NULL;
	assert_int_equal(rdmanfs_detach(filer.fs), -ESHUTDOWN);
	world_end();
}

/* Returns NULL if its own part of the file always read back as written. */
static void *use_own_part(void *argument)
{
	uint64_t offset = *(const uint64_t *)argument;
	char put[6000], got[sizeof(put)];
	struct rdmanfs_file *file;
	int rc = 0;

	for (int round = 0; round < 100 && rc >= 0; round++) {
		if (rdmanfs_open(filer.fs, &filer.fh, O_RDWR, &file, NULL,
				 NULL))
			return argument;
		memset(put, round, sizeof(put));
		rc = rdmanfs_write(file, put, sizeof(put), offset,
				   round % 4 ? RDMANFS_WRITE_BUFFERED :
					       RDMANFS_WRITE_STABLE,
				   NULL, NULL);
		if (rdmanfs_read(file, got, sizeof(got), offset, NULL, NULL) !=
			    sizeof(got) ||
		    memcmp(put, got, sizeof(got)) != 0)
			rc = -EIO;
		if (rdmanfs_close(file, NULL))
			rc = -EIO;
	}
	return rc < 0 ? argument : NULL;
}

TEST(threads_share_a_file)
{
	pthread_t threads[THREADS];
	uint64_t offsets[THREADS];
	void *failed;

	filer_begin("nconnect=2,rsize=4096,wsize=4096");
	assert_int_equal(rdmanfs_close(filer.file, NULL), 0);
	for (int i = 0; i < THREADS; i++) {
		offsets[i] = i * 10000ULL;
		pthread_create(&threads[i], NULL, use_own_part, &offsets[i]);
	}
	for (int i = 0; i < THREADS; i++) {
		pthread_join(threads[i], &failed);
		assert_null(failed);
	}
	filer_end();
}

int main(int argc, char **argv)
{
	static const struct CMUnitTest tests[] = {
		WORLD_TEST(an_error_reaches_the_next_write_and_the_next_sync),
		WORLD_TEST(a_failed_commit_reaches_close_and_detach),
		WORLD_TEST(
			no_byte_is_written_more_than_twice_and_always_as_its_opener),
		WORLD_TEST(jukebox_is_waited_out),
		WORLD_TEST(endless_jukebox_yields_to_a_cancel_or_a_shutdown),
		WORLD_TEST(data_that_nobody_syncs_is_committed_in_the_end),
		WORLD_TEST(
			a_trickle_of_writes_is_sent_long_before_it_is_committed),
		WORLD_TEST(a_change_of_size_and_mode_waits_for_stable_writes),
		WORLD_TEST(a_create_truncates_the_writes_that_it_overtook),
		WORLD_TEST(a_cancelled_truncation_is_not_undone_by_a_rewrite),
		WORLD_TEST(
			a_writer_waits_at_the_limit_and_a_waiter_can_be_cancelled),
		WORLD_TEST(close_waits_for_reads_in_flight),
		WORLD_TEST(a_shutdown_lets_detach_finish_and_report_the_loss),
		WORLD_TEST(threads_share_a_file),
	};

	return RUN_TESTS(tests, argc, argv);
}
