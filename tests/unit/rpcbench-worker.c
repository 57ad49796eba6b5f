// SPDX-License-Identifier: BSD-3-Clause
/* rpcbench's worker, on an engine in memory that can be made to misbehave. */
#include <errno.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include <cmocka.h>

#include "tools/common/clock.h"
#include "tools/rpcbench/pattern.h"
#include "tools/rpcbench/worker.h"

#define BLOCK 512
#define BLOCKS 10
#define DEPTH 4

struct engine {
	uint8_t file[BLOCKS * BLOCK];
	unsigned int visits[BLOCKS];
	struct engine_op *queue[DEPTH];
	unsigned int queued;
	unsigned int most_queued;
	unsigned int completed;
	unsigned int writes;
	bool stale[BLOCKS]; /* its last write was lost */
	unsigned int stale_reads;
	unsigned int syncs;
	unsigned int drops;
	uint64_t last_sync_ns;

	/* These count completions from 1. */
	unsigned int lose_at; /* reports success and moves nothing */
	unsigned int lose_write_at; /* the same, counting only writes */
	unsigned int fail_at;
	uint64_t stall_ns; /* before the first */
	int sync_status;
};

struct rig {
	struct engine engine;
	struct worker worker;
	struct job job;
};

int engine_submit(struct engine *engine, struct engine_op *op)
{
	assert_in_range(engine->queued, 0, DEPTH - 1);
	assert_in_range(op->offset + op->count, 1, sizeof(engine->file));
	engine->queue[engine->queued++] = op;
	engine->most_queued = MAX(engine->most_queued, engine->queued);
	return 0;
}

/* The newest goes first, so that the others lag as far as they can. */
int engine_wait_ns(struct engine *engine, int64_t timeout_ns)
{
	struct engine_op *op = engine->queue[--engine->queued];
	uint8_t *place = engine->file + op->offset;
	bool *stale = &engine->stale[op->offset / BLOCK];
	bool reads = op->kind == ENGINE_READ;

	(void)timeout_ns;
	if (!engine->completed++)
		sleep_until(now_ns() + engine->stall_ns);
	engine->visits[op->offset / BLOCK]++;
	if (reads)
		engine->stale_reads += *stale;
	else
		*stale = ++engine->writes == engine->lose_write_at;
	if ((reads || !*stale) && engine->completed != engine->lose_at)
		memcpy(reads ? op->buffer : place, reads ? place : op->buffer,
		       op->count);
	op->done(op, engine->completed == engine->fail_at ? -ENOSPC :
							    (int)op->count);
	return 1;
}

int engine_sync(struct engine *engine)
{
	assert_int_equal(engine->queued, 0);
	engine->syncs++;
	engine->last_sync_ns = now_ns();
	return engine->sync_status;
}

int engine_drop_cache(struct engine *engine)
{
	assert_int_equal(engine->queued, 0);
	engine->drops++;
	return 0;
}

static int set_up(void **state)
{
	struct rig *rig = calloc(1, sizeof(*rig));

	if (!rig)
		return -1;
	rig->job = (struct job){ .kind = ENGINE_WRITE,
				 .random = true,
				 .threads = 1,
				 .depth = DEPTH,
				 .buffers = DEPTH,
				 .size = BLOCK,
				 .to = sizeof(rig->engine.file),
				 .seed = UINT32_MAX,
				 .count = 25 };
	rig->worker.engine = &rig->engine;
	rig->worker.buffers =
		calloc(2 * (size_t)DEPTH, job_buffer_size(&rig->job));
	*state = rig;
	return 0;
}

static int tear_down(void **state)
{
	struct rig *rig = *state;

	free(rig->worker.buffers);
	free(rig);
	return 0;
}

static uint64_t bad_bytes_read_back(struct rig *rig)
{
	rig->job.data = DATA_PATTERN;
	worker_run(&rig->worker, &rig->job);
	rig->job.kind = ENGINE_READ;
	rig->job.data = DATA_READ_BACK;
	worker_run(&rig->worker, &rig->job);
	assert_int_equal(rig->worker.tally.latency.count,
			 MIN(rig->job.count, BLOCKS));
	return rig->worker.tally.bad_bytes;
}

static void threads_share_the_count_and_the_file_exactly(void **state)
{
	struct rig *rig = *state;

	rig->job.threads = 3;
	rig->job.count = BLOCKS;
	for (; rig->worker.index < 3; rig->worker.index++)
		worker_run(&rig->worker, &rig->job);
	for (int i = 0; i < BLOCKS; i++)
		assert_int_equal(rig->engine.visits[i], 1);
	assert_int_equal(rig->engine.most_queued, DEPTH);
}

static void clock_includes_the_commit(void **state)
{
	struct rig *rig = *state;

	rig->engine.sync_status = -EDQUOT;
	worker_run(&rig->worker, &rig->job);
	assert_int_equal(rig->engine.syncs, 1);
	assert_in_range(rig->engine.last_sync_ns, rig->worker.start_ns,
			rig->worker.end_ns);
	assert_int_equal(rig->worker.tally.first_error, -EDQUOT);
}

static void buffered_passes_do_not_meet_in_the_cache(void **state)
{
	struct rig *rig = *state;

	rig->job.buffered = true;
	worker_run(&rig->worker, &rig->job);
	assert_int_equal(rig->engine.syncs, 3);
	rig->job.kind = ENGINE_READ;
	worker_run(&rig->worker, &rig->job);
	assert_int_equal(rig->engine.drops, 3);
}

static void good_writes_read_back_clean(void **state)
{
	struct rig *rig = *state;

	for (rig->job.count = 1; rig->job.count < 35; rig->job.count++) {
		rig->job.kind = ENGINE_WRITE;
		assert_int_equal(bad_bytes_read_back(rig), 0);
	}
}

static void lost_overwrite_is_found(void **state)
{
	struct rig *rig = *state;

	rig->engine.lose_at = 25;
	assert_in_range(bad_bytes_read_back(rig), 1, BLOCK);
}

/* A lost write leaves data that is right for its place, but old. */
static void start_afresh(struct rig *rig, unsigned int lose_write_at)
{
	rig->engine = (struct engine){ .lose_write_at = lose_write_at };
	pattern_fill(rig->engine.file, sizeof(rig->engine.file), 0, 777);
	rig->job.kind = ENGINE_WRITE;
	rig->job.data = DATA_PATTERN;
	rig->job.read_percent = 70;
	rig->job.count = 200;
}

static void mixed_job_finds_each_stale_read(void **state)
{
	struct rig *rig = *state;
	unsigned int found = 0;

	for (unsigned int lost = 0; lost <= 60; lost++) {
		start_afresh(rig, lost);
		worker_run(&rig->worker, &rig->job);
		assert_int_equal(rig->worker.tally.reads.count, 140);
		assert_int_equal(rig->engine.writes, 60);
		assert_int_equal(rig->worker.tally.bad_bytes > 0,
				 rig->engine.stale_reads > 0);
		found += rig->engine.stale_reads > 0;
	}
	assert_int_not_equal(found, 0);
}

static void mixed_job_reads_back_its_last_writes(void **state)
{
	struct rig *rig = *state;

	start_afresh(rig, 0);
	assert_int_equal(bad_bytes_read_back(rig), 0);
	start_afresh(rig, 60);
	assert_int_not_equal(bad_bytes_read_back(rig), 0);
}

static void read_that_delivers_nothing_is_found(void **state)
{
	struct rig *rig = *state;

	rig->job.count = 1;
	rig->engine.lose_at = 2;
	assert_in_range(bad_bytes_read_back(rig), BLOCK / 2, BLOCK);
}

static void first_error_ends_the_run(void **state)
{
	struct rig *rig = *state;

	rig->engine.fail_at = 3;
	worker_run(&rig->worker, &rig->job);
	assert_int_equal(rig->worker.tally.errors, 1);
	assert_int_equal(rig->worker.tally.first_error, -ENOSPC);
	assert_int_equal(rig->engine.completed, 2 + DEPTH);
	assert_int_equal(rig->worker.tally.latency.count, 1 + DEPTH);
}

static void paced_run_never_starts_early(void **state)
{
	struct rig *rig = *state;

	rig->job.rate = 1000;
	worker_run(&rig->worker, &rig->job);
	assert_true(rig->worker.end_ns - rig->worker.start_ns >=
		    24 * NS_PER_MS);
}

/* All 25 are due within 25 ms, so the stall holds each up by 25 ms or more. */
static void stall_counts_against_all_that_it_held_up(void **state)
{
	struct rig *rig = *state;

	rig->job.rate = 1000;
	rig->engine.stall_ns = 50 * NS_PER_MS;
	worker_run(&rig->worker, &rig->job);
	assert_true(histogram_permille(&rig->worker.tally.latency, 1) >=
		    25 * NS_PER_MS);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(threads_share_the_count_and_the_file_exactly),
		TEST(clock_includes_the_commit),
		TEST(buffered_passes_do_not_meet_in_the_cache),
		TEST(good_writes_read_back_clean),
		TEST(lost_overwrite_is_found),
		TEST(mixed_job_finds_each_stale_read),
		TEST(mixed_job_reads_back_its_last_writes),
		TEST(read_that_delivers_nothing_is_found),
		TEST(first_error_ends_the_run),
		TEST(paced_run_never_starts_early),
		TEST(stall_counts_against_all_that_it_held_up),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
