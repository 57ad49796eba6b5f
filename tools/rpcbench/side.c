// SPDX-License-Identifier: BSD-3-Clause
#include "tools/rpcbench/side.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "tools/common/clock.h"
#include "tools/common/message.h"
#include "tools/common/progress.h"
#include "tools/common/units.h"
#include "tools/rpcbench/files/folder.h"
#include "tools/rpcbench/interrupt.h"
#include "tools/rpcbench/shift.h"

#define FILL_SIZE (1U << 20)
/* A draft that has not grown for so long is taken to be abandoned. */
#define DRAFT_PATIENCE_NS (60 * NS_PER_SEC)
#define DRAFT_POLL_NS (100 * NS_PER_MS)

static int check_engine(int rc)
{
	return rc ? fail(EXIT_FAILURE, "%s", engine_last_error()) : 0;
}

int side_open(struct side *side, const struct settings *settings,
	      unsigned int index, struct crew *crew)
{
	side->settings = settings;
	side->crew = crew;
	side->files = settings->files;
	side->config = settings_engine(settings, index);
	if (side->config.files)
		side->config.files = &side->files;
	side->point = settings_largest(settings);
	side->nr_workers =
		settings_workers(settings, side->config.target, side->point);
	side->workers = calloc(side->nr_workers, sizeof(*side->workers));
	if (!side->workers)
		return fail(EXIT_FAILURE, "out of memory");
	return check_engine(
		engine_open(&side->config, &side->workers[0].engine));
}

static int open_other_workers(struct side *side)
{
	struct engine_config config = side->config;

	config.draft = false;
	if (config.open_mode == ENGINE_CREATE_NEW && !config.files)
		config.open_mode = ENGINE_READ_WRITE;
	for (unsigned int i = 1; i < side->nr_workers && !interrupted(); i++) {
		side->workers[i].index = i;
		if (check_engine(
			    engine_open(&config, &side->workers[i].engine)))
			return EXIT_FAILURE;
	}
	return interrupted() ? EXIT_FAILURE : 0;
}

int side_close(struct side *side)
{
	int rc = 0, status;

	if (!side->workers)
		return 0;
	status = folder_leave(side);
	for (unsigned int i = side->nr_workers; i--;) {
		struct engine *engine = side->workers[i].engine;
		int closed;

		if (engine && engine_created(engine))
			engine_unlink(engine);
		closed = engine_close(engine);
		rc = rc ? rc : closed;
	}
	free(side->workers);
	/* After a failure this would only be its echo. */
	if (rc && side->prepared && !side->figures.tally.errors)
		return fail(EXIT_FAILURE, "closing %s: %s", side->config.target,
			    strerror(-rc));
	return status;
}

static int fill(struct side *side, uint64_t from, uint64_t to)
{
	struct job job = {
		.kind = ENGINE_WRITE,
		.data = DATA_PATTERN,
		.threads = 1,
		.depth = FILL_DEPTH,
		.size = FILL_SIZE,
		.from = from - from % DIRECT_ALIGNMENT,
		.to = roundup(to, DIRECT_ALIGNMENT),
	};

	/* The engine counts on these buffers not changing before a COMMIT. */
	if (side->config.constant_buffers &&
	    side->config.io_mode == ENGINE_UNSTABLE)
		job.data = DATA_IGNORED;
	job.count = howmany(job.to - job.from, FILL_SIZE);
	side->filled = !job.from;
	return shift_run(side, &job, "filling the file", false);
}

int side_fill_new_file(struct side *side)
{
	struct engine *engine = side->workers[0].engine;

	if (!engine_created(engine))
		return 0;
	return fill(side, 0, side->settings->new_file_size) ?:
		       check_engine(engine_publish(engine, &side->config));
}

/*
 * It keeps trying to create the draft: only that is sure to ask the server. If
 * the other run gives up, this one fills the file. Only its own pauses use up
 * its patience, so a stalled server does not.
 */
static int await_file(struct side *side)
{
	struct engine *engine = side->workers[0].engine;
	uint64_t seen = 0, idle_ns = 0;

	while (engine_awaits_file(engine)) {
		uint64_t size = engine_draft_size(engine);

		idle_ns = size == seen ? idle_ns + DRAFT_POLL_NS : 0;
		seen = size;
		if (idle_ns > DRAFT_PATIENCE_NS)
			return fail(
				EXIT_FAILURE,
				"%s" ENGINE_DRAFT_SUFFIX
				" has not grown for %s: if no run is filling it, remove it",
				side->config.target,
				format_duration(DRAFT_PATIENCE_NS).text);
		progress_show(-1, "another run is filling the file: %s",
			      format_size((double)size).text);
		sleep_until(now_ns() + DRAFT_POLL_NS);
		if (interrupted() ||
		    check_engine(engine_open_file(engine, &side->config)) ||
		    side_fill_new_file(side))
			return EXIT_FAILURE;
	}
	return 0;
}

static int prepare_data(struct side *side)
{
	const struct settings *settings = side->settings;
	struct engine *engine = side->workers[0].engine;
	bool reads = settings->workload->kind == ENGINE_READ;
	uint64_t size,
		least = settings->sizes.largest * settings->threads.largest;
	int rc = engine_size(engine, &size);

	if (rc)
		return fail(EXIT_FAILURE, "%s: %s", side->config.target,
			    strerror(-rc));
	side->span = reads && !settings->file_size && size >= least &&
				     !side->filled ?
			     size :
			     settings->new_file_size;
	if (settings->overwrite && settings->verify && !side->filled &&
	    (reads || settings->workload->mixed))
		return fill(side, 0, side->span);
	if (size >= side->span)
		return 0;
	if (settings->overwrite)
		return fill(side, size, side->span);
	return fail(EXIT_FAILURE,
		    "%s has %" PRIu64 " bytes, and the run needs %" PRIu64
		    ": give --overwrite to fill it",
		    side->config.target, size, MAX(least, settings->file_size));
}

static void refresh_info(struct side *side)
{
	unsigned int workers = settings_workers(
		side->settings, side->config.target, side->point);
	struct engine_info *info = &side->info;

	engine_info(side->workers[0].engine, info);
	/* Those of a local path have nothing to add. */
	for (unsigned int i = 1; i < workers && info->connections; i++) {
		struct engine_info other;

		engine_info(side->workers[i].engine, &other);
		info->connections += other.connections;
		info->reconnects += other.reconnects;
		info->resends += other.resends;
	}
}

int side_prepare(struct side *side)
{
	bool has_data =
		settings_move_data(side->settings) && !side->config.files;

	if (await_file(side) || (has_data && prepare_data(side)) ||
	    open_other_workers(side))
		return EXIT_FAILURE;
	side->prepared = true;
	return 0;
}

void side_move_to(struct side *side, struct point point)
{
	side->point = point;
	memset(&side->figures, 0, sizeof(side->figures));
	refresh_info(side);
}

static void describe_job(struct job *job, const struct side *side)
{
	const struct point point = side->point;
	const struct settings *settings = side->settings;

	*job = (struct job){
		.kind = settings->workload->kind,
		.data = settings->verify ? DATA_PATTERN : DATA_IGNORED,
		.read_percent = settings->read_percent,
		.random = settings->workload->random,
		.buffered = settings->io_mode == ENGINE_BUFFERED,
		.files = side->files.count,
		.size = point.size,
		.to = point.size ? side->span - side->span % point.size : 0,
		.seed = arc4random(),
		.count = settings->count,
		.duration_ns = settings->time_ns,
		.rate = settings->rate,
	};
	shift_staff(side, point, job);
}

static uint64_t issued(const struct side *side, const struct job *job)
{
	uint64_t count = 0;

	for (unsigned int i = 0; i < job->threads; i++)
		count += side->workers[i].issued;
	return count;
}

static int read_back(struct side *side, struct job job)
{
	job.kind = ENGINE_READ;
	job.data = DATA_READ_BACK;
	job.count = MIN(issued(side, &job), job.files ?: job.to / job.size);
	job.duration_ns = 0;
	job.rate = 0;
	return shift_run(side, &job, "reading back", false);
}

static int run_job(struct side *side, struct job *job, const char *label,
		   bool measured)
{
	struct engine_info before;
	int status;

	refresh_info(side);
	before = side->info;
	status = shift_run(side, job, label, measured);
	if (job->files && job->kind == ENGINE_WRITE)
		folder_note_made(side, job);
	if (!measured)
		return status;
	refresh_info(side);
	side->figures.reconnects += side->info.reconnects - before.reconnects;
	side->figures.resends += side->info.resends - before.resends;
	return status;
}

/* The operations after which the clock must stop; 0 if it never has to. */
static uint64_t pass_length(const struct side *side, const struct job *job)
{
	if (job->kind != ENGINE_WRITE && !side->settings->uncached)
		return 0;
	return side->files.list ? 1 : job->files;
}

/* Runs a job to its limits, of which only time on the clock uses up any. */
static int run_passes(struct side *side, const struct job *whole,
		      const char *label, bool measured)
{
	uint64_t length = pass_length(side, whole), ops = 0, spent_ns = 0;
	int status;

	do {
		struct job job = *whole;

		if (length && folder_before_pass(side))
			return EXIT_FAILURE;
		if (length)
			job.count =
				MIN(length, (job.count ?: UINT64_MAX) - ops);
		if (job.duration_ns)
			job.duration_ns -= spent_ns;
		status = run_job(side, &job, label, measured);
		ops += issued(side, &job);
		spent_ns += shift_elapsed_ns(side, &job);
		if (!status && measured && job.kind == ENGINE_WRITE &&
		    job.data == DATA_PATTERN)
			status = read_back(side, job);
	} while (!status && length && ops != whole->count &&
		 spent_ns < (whole->duration_ns ?: UINT64_MAX));
	return status;
}

/* However short the warm-up, every file is to be in the caches. */
static int fill_caches(struct side *side)
{
	struct job job;

	describe_job(&job, side);
	if (pass_length(side, &job))
		return 0;
	job.count = side->files.list ? job.threads : job.files;
	job.duration_ns = 0;
	job.rate = 0;
	return shift_run(side, &job, "filling the caches", false);
}

int side_warm_up(struct side *side)
{
	struct job job;

	if (side->config.files &&
	    (folder_prepare(side, side->point) || fill_caches(side)))
		return EXIT_FAILURE;
	describe_job(&job, side);
	job.count = 0;
	job.duration_ns = side->settings->warmup_ns;
	return job.duration_ns ? run_passes(side, &job, "warming up", false) :
				 0;
}

int side_sample(struct side *side, const char *label)
{
	struct figures *figures = &side->figures;
	uint64_t ops = figures->tally.latency.count, ns = figures->elapsed_ns;
	struct job job;
	int status;

	describe_job(&job, side);
	status = run_passes(side, &job, label, true);
	ops = figures->tally.latency.count - ops;
	ns = figures->elapsed_ns - ns;
	figures->last_ops_per_sec =
		ns ? (double)ops * NS_PER_SEC / (double)ns : 0;
	return status;
}
