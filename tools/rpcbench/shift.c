// SPDX-License-Identifier: BSD-3-Clause
#include "tools/rpcbench/shift.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "tools/common/clock.h"
#include "tools/common/message.h"
#include "tools/common/progress.h"
#include "tools/common/units.h"
#include "tools/rpcbench/interrupt.h"
#include "tools/rpcbench/pattern.h"

/* A job as it runs. */
struct shift {
	struct side *side;
	struct job *job;
	const char *label;
	uint64_t start_ns;
	uint64_t last_tick_ns;
	uint64_t last_tick_ops;
};

void shift_staff(const struct side *side, struct point point, struct job *job)
{
	job->threads =
		settings_workers(side->settings, side->config.target, point);
	job->depth = point.depth * point.threads / job->threads;
}

static void free_buffers(struct side *side, const struct job *job)
{
	for (unsigned int i = 0; i < job->threads; i++) {
		struct worker *worker = &side->workers[i];

		engine_buffer_free(worker->engine, worker->buffers);
		worker->buffers = NULL;
	}
}

static int try_buffers(struct side *side, const struct job *job)
{
	int rc = 0;

	for (unsigned int i = 0; i < job->threads && !rc; i++)
		rc = engine_buffer_alloc(side->workers[i].engine,
					 job_memory(job),
					 &side->workers[i].buffers);
	if (rc)
		free_buffers(side, job);
	return rc;
}

/*
 * Short of locked memory, operations share buffers if their data does not
 * matter, and else run at a lower depth if their speed does not.
 */
static int alloc_buffers(struct side *side, struct job *job, bool measured)
{
	bool may_share = job->data == DATA_IGNORED;
	int rc;

	job->buffers = job->depth;
	if (!job->size)
		return 0;
	while ((rc = try_buffers(side, job)) == -ENOMEM && job->buffers > 1 &&
	       (may_share || !measured))
		job->buffers /= 2;
	if (rc)
		return fail(EXIT_FAILURE, "%s", engine_last_error());
	if (!may_share)
		job->depth = job->buffers;
	return 0;
}

static void work(void *context, unsigned int thread)
{
	struct shift *shift = context;

	worker_run(&shift->side->workers[thread], shift->job);
}

static double fraction_done(const struct job *job, uint64_t ops,
			    uint64_t elapsed_ns)
{
	double by_count = job->count ? (double)ops / (double)job->count : 0;
	double by_time = job->duration_ns ?
				 (double)elapsed_ns / (double)job->duration_ns :
				 0;

	return MIN(MAX(by_count, by_time), 1);
}

static void show_progress(void *context)
{
	struct shift *shift = context;
	const struct job *job = shift->job;
	uint64_t now = now_ns(), ops = 0;
	double rate;

	if (!progress_due())
		return;
	for (unsigned int i = 0; i < job->threads; i++)
		ops += shift->side->workers[i].progress;
	rate = (double)(ops - shift->last_tick_ops) * NS_PER_SEC /
	       (double)(now - shift->last_tick_ns);
	progress_show(fraction_done(job, ops, now - shift->start_ns),
		      "%s: %s op/s, %s/s", shift->label,
		      format_count(rate).text,
		      format_size(rate * job->size).text);
	shift->last_tick_ns = now;
	shift->last_tick_ops = ops;
}

uint64_t shift_elapsed_ns(const struct side *side, const struct job *job)
{
	uint64_t start_ns = UINT64_MAX, end_ns = 0;

	for (unsigned int i = 0; i < job->threads; i++) {
		const struct worker *worker = &side->workers[i];

		start_ns = MIN(start_ns, worker->start_ns);
		end_ns = MAX(end_ns, worker->end_ns);
	}
	return end_ns - start_ns;
}

static void add_sample(struct figures *figures, const struct side *side,
		       const struct job *job)
{
	/* Several workers may stand for one of the user's threads. */
	unsigned int buffers =
		job->buffers * job->threads / side->point.threads;

	for (unsigned int i = 0; i < job->threads; i++)
		tally_merge(&figures->tally, &side->workers[i].tally);
	figures->elapsed_ns += shift_elapsed_ns(side, job);
	if (!figures->buffers || buffers < figures->buffers)
		figures->buffers = buffers;
}

/* Of a job that is not measured, only what went wrong counts. */
static void add_faults(struct figures *figures, const struct side *side,
		       const struct job *job)
{
	for (unsigned int i = 0; i < job->threads; i++)
		tally_merge_faults(&figures->tally, &side->workers[i].tally);
}

static int report_file_faults(const struct side *side, const struct job *job)
{
	const struct tally *tally = &side->figures.tally;
	const char *target = side->config.target, *folder = side->files.folder;
	int error = tally->first_error;

	if (error)
		return fail(EXIT_FAILURE, "%s: a file in %s: %s", target,
			    folder,
			    error == -ENODATA ? "too short" : strerror(-error));
	return fail(EXIT_FAILURE,
		    "%s: %" PRIu64 " bad bytes, some in file %" PRIu64 " of %s",
		    target, tally->bad_bytes,
		    tally->first_bad_offset / job->size, folder);
}

static int report_faults(const struct side *side, const struct job *job)
{
	const struct tally *tally = &side->figures.tally;
	const char *target = side->config.target;
	int error = tally->first_error;

	if (job->files && (error || tally->bad_bytes))
		return report_file_faults(side, job);
	if (error == -ENODATA)
		return fail(EXIT_FAILURE, "%s shrank during the run", target);
	if (error == -EINVAL && !engine_is_remote(target) &&
	    job->size % DIRECT_ALIGNMENT)
		return fail(EXIT_FAILURE,
			    "%s: O_DIRECT refuses a size of %" PRIu32
			    ": use a multiple of 4k, or --buffered",
			    target, job->size);
	if (error)
		return fail(EXIT_FAILURE, "%s: %s", target, strerror(-error));
	if (tally->bad_bytes)
		return fail(EXIT_FAILURE,
			    "%s: %" PRIu64 " bad bytes, some in the block at "
			    "%" PRIu64 "%s",
			    target, tally->bad_bytes, tally->first_bad_offset,
			    side->filled || job->data == DATA_READ_BACK ?
				    "" :
				    " (if it never held rpcbench's pattern, "
				    "--overwrite fills it)");
	return interrupted() ? EXIT_FAILURE : 0;
}

static void run_workers(struct side *side, struct job *job, const char *label)
{
	struct shift shift = { .side = side, .job = job, .label = label };
	const struct crew_task task = { .threads = job->threads,
					.work = work,
					.tick = show_progress,
					.context = &shift };

	for (unsigned int i = 0; i < job->threads; i++)
		side->workers[i].progress = 0;
	shift.start_ns = shift.last_tick_ns = now_ns();
	crew_run(side->crew, &task);
}

int shift_tidy(struct side *side, struct job *job, const char *label)
{
	run_workers(side, job, label);
	for (unsigned int i = 0; i < job->threads; i++)
		if (side->workers[i].tally.errors)
			return side->workers[i].tally.first_error;
	return 0;
}

int shift_run(struct side *side, struct job *job, const char *label,
	      bool measured)
{
	struct cpu_time cpu_before;

	if (alloc_buffers(side, job, measured))
		return EXIT_FAILURE;
	/* Touches each page, and gives data that does not compress. */
	for (unsigned int i = 0; i < job->threads; i++)
		pattern_fill(side->workers[i].buffers, job_memory(job), 0, i);
	cpu_before = cpu_now();
	run_workers(side, job, label);
	if (measured) {
		cpu_add_since(&side->figures.cpu, cpu_before);
		add_sample(&side->figures, side, job);
	} else {
		add_faults(&side->figures, side, job);
	}
	free_buffers(side, job);
	return report_faults(side, job);
}
