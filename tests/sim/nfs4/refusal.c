// SPDX-License-Identifier: BSD-3-Clause
/* A hard mount outwaits refusals that a soft one gives up on. */
#include "rpc/nfs/v4/client.h"
#include "tests/sim/nfs4/fixture.h"

static struct rdmanfs_file *file;

static void accept_data(void)
{
	attach("");
	file = open_file(O_RDWR);
	assert_int_equal(buffer_write(file), 0);
}

static void assert_data_arrives(void)
{
	assert_int_equal(rdmanfs_sync(file, NULL, NULL), 0);
	assert_int_equal(model.fail_times, 0);
	assert_int_equal(model.ran[OP_WRITE], 1);
}

TEST(data_outlasts_a_long_refusal_to_recover)
{
	accept_data();
	model_fail(OP_CREATE_SESSION, NFS4ERR_STALE_CLIENTID,
		   NFS4_MAX_FAILURES + 2);
	model_restart();
	assert_data_arrives();
}

TEST(an_io_error_in_recovery_is_not_taken_for_a_time_out)
{
	accept_data();
	model_fail(OP_RECLAIM_COMPLETE, EIO, 2);
	model_restart();
	assert_data_arrives();
}

TEST(data_outlasts_many_refused_stateids)
{
	accept_data();
	model_fail(OP_WRITE, NFS4ERR_BAD_STATEID, NFS4_MAX_RETRIES + 2);
	assert_data_arrives();
}

TEST(a_write_whose_reply_was_not_cached_is_made_again)
{
	accept_data();
	model_fail(OP_WRITE, NFS4ERR_RETRY_UNCACHED_REP, 1);
	assert_data_arrives();
}

TEST(a_shutdown_ends_the_wait_for_a_server_that_refuses)
{
	struct pending syncing;

	accept_data();
	model_fail(OP_CREATE_SESSION, NFS4ERR_STALE_CLIENTID, MODEL_FOREVER);
	model_restart();
	assert_int_equal(rdmanfs_sync(file, NULL, later(&syncing)), 0);
	PROGRESS_UNTIL(model.fail_times < MODEL_FOREVER - 2);
	rpcrdma_shutdown(rdmanfs_client(fs));
	assert_int_equal(outcome(&syncing), -ESHUTDOWN);
}

int run_refusal_tests(void)
{
	const struct CMUnitTest tests[] = {
		CASE(data_outlasts_a_long_refusal_to_recover),
		CASE(an_io_error_in_recovery_is_not_taken_for_a_time_out),
		CASE(data_outlasts_many_refused_stateids),
		CASE(a_write_whose_reply_was_not_cached_is_made_again),
		CASE(a_shutdown_ends_the_wait_for_a_server_that_refuses),
	};

	return cmocka_run_group_tests_name("refusal", tests, NULL, NULL);
}
