// SPDX-License-Identifier: BSD-3-Clause
/* What attachments share in a context, and requests in an attachment. */
#include "tests/sim/nfs/filer.h"
#include "tests/sim/server/export.h"

static struct rpcrdma_context *context;

/* Beside the filer's own attachment. */
static struct rdmanfs *attach_another(struct rdmanfs_file **file)
{
	struct rdmanfs *fs;

	context = rpcrdma_context_of(rdmanfs_client(filer.fs));
	assert_int_equal(sim_export_attach_in(context, "", &fs), 0);
	assert_int_equal(rdmanfs_open(fs, &filer.fh, O_RDWR, file, NULL, NULL),
			 0);
	return fs;
}

TEST(attachments_share_progress_and_buffers)
{
	struct rpcrdma_connection_info used = { .size = sizeof(used) };
	struct rdmanfs_file *file;
	struct outcome outcome;
	struct rdmanfs *fs;
	char *buffer;

	filer_begin("");
	fs = attach_another(&file);
	assert_int_equal(rpcrdma_context_buffer_alloc(context, 2 * FILER_BYTES,
						      (void **)&buffer),
			 0);
	memset(buffer, 'x', FILER_BYTES);
	assert_int_equal(rdmanfs_write(filer.file, buffer, FILER_BYTES, 0,
				       RDMANFS_WRITE_STABLE, NULL, NULL),
			 FILER_BYTES);
	assert_int_equal(rdmanfs_read(file, buffer + FILER_BYTES, FILER_BYTES,
				      0, NULL, outcome_call(&outcome)),
			 0);
	/* This makes progress on the first attachment's client. */
	AWAIT(outcome.completions);
	assert_int_equal(outcome.status, FILER_BYTES);
	assert_memory_equal(buffer, buffer + FILER_BYTES, FILER_BYTES);
	assert_int_equal(rpcrdma_connection_info(rdmanfs_client(fs), 0, &used),
			 0);
	assert_int_equal(used.write_chunks, 1);
	assert_int_equal(used.registrations + info(0).registrations, 0);

	assert_int_equal(rdmanfs_detach(fs), 0);
	assert_int_equal(rdmanfs_read(filer.file, buffer, 8, 0, NULL, NULL), 8);
	filer_end();
}

/* More than can have a reference that their requests share. */
#define FILES 7

TEST(each_of_many_files_closes_after_its_own_last_read)
{
	struct outcome reads[FILES][2], closes[FILES];
	struct rdmanfs_file *file;
	char got[FILES][2];

	filer_begin("");
	sim_server_pause(SIM_PAUSE_CALLS);
	for (int i = 0; i < FILES; i++) {
		assert_int_equal(rdmanfs_open(filer.fs, &filer.fh, O_RDONLY,
					      &file, NULL, NULL),
				 0);
		for (int n = 0; n < 2; n++)
			assert_int_equal(
				rdmanfs_read(file, &got[i][n], 1, 0, NULL,
					     outcome_call(&reads[i][n])),
				0);
		assert_int_equal(rdmanfs_close(file, outcome_call(&closes[i])),
				 0);
	}
	for (int i = 0; i < FILES; i++) {
		AWAIT(sim_server_release(0));
		AWAIT(reads[i][0].completions);
		run_for(2);
		assert_int_equal(closes[i].completions, 0);
		AWAIT(sim_server_release(0));
		AWAIT(closes[i].completions);
		assert_int_equal(reads[i][1].completions, 1);
	}
	sim_server_resume();
	filer_end();
}

static bool is_up(unsigned int connection)
{
	struct rpcrdma_connection_info info = { .size = sizeof(info) };

	return !rpcrdma_connection_info(world.client, connection, &info) &&
	       info.up;
}

/* One credit of each connection is the probe's. */
static void fill_credits(unsigned int nconnect)
{
	enum {
		GRANT = 200,
		READS = 4 * GRANT + 50
	};
	static struct outcome reads[READS];
	static char got[READS];
	char options[64];

	snprintf(options, sizeof(options), "credits=256,nconnect=%u", nconnect);
	world_begin(&sim_mlx5);
	world.server.credits = GRANT;
	filer_attach(options);
	for (unsigned int i = 0; i < nconnect; i++)
		AWAIT(is_up(i));
	sim_server_pause(SIM_PAUSE_CALLS);
	for (int i = 0; i < READS; i++)
		assert_int_equal(rdmanfs_read(filer.file, &got[i], 1, 0, NULL,
					      outcome_call(&reads[i])),
				 0);
	AWAIT(sim_server_waiting() >= nconnect * (GRANT - 1));
	assert_int_equal(sim_server_waiting(), nconnect * (GRANT - 1));
	sim_server_resume();
	for (int i = 0; i < READS; i++)
		AWAIT(reads[i].completions);
	filer_end();
}

TEST(reads_fill_the_credits_of_one_connection)
{
	fill_credits(1);
}

TEST(reads_fill_the_credits_of_four_connections)
{
	fill_credits(4);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		WORLD_TEST(attachments_share_progress_and_buffers),
		WORLD_TEST(each_of_many_files_closes_after_its_own_last_read),
		WORLD_TEST(reads_fill_the_credits_of_one_connection),
		WORLD_TEST(reads_fill_the_credits_of_four_connections),
	};

	return RUN_TESTS(tests, argc, argv);
}
