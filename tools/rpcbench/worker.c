// SPDX-License-Identifier: BSD-3-Clause
#include "tools/rpcbench/worker.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "tools/common/clock.h"
#include "tools/rpcbench/interrupt.h"
#include "tools/rpcbench/pattern.h"
#include "tools/rpcbench/shuffle.h"

/* How soon a worker that is waiting for its turn notices a signal. */
#define MAX_SLEEP_NS (100 * NS_PER_MS)

struct slot {
	struct engine_op op; /* first */
	struct run *run;
	struct slot *next_free;
	uint64_t start_ns;
	uint64_t position;
	char *buffer;
};

/* A worker's state during one job. */
struct run {
	struct worker *worker;
	struct job *job;
	struct slot *free_slots;
	unsigned int in_flight;

	uint64_t first_block; /* the slice */
	uint64_t blocks;
	uint64_t position; /* of the next operation in this pass */
	uint32_t pass;
	bool pause_between_passes;

	uint64_t issued;
	uint64_t limit;
	uint64_t deadline_ns;
	uint64_t due_ns; /* when the next operation should start, if paced */
};

void tally_merge_faults(struct tally *into, const struct tally *from)
{
	if (!into->errors)
		into->first_error = from->first_error;
	if (!into->bad_bytes)
		into->first_bad_offset = from->first_bad_offset;
	into->errors += from->errors;
	into->bad_bytes += from->bad_bytes;
}

void tally_merge(struct tally *into, const struct tally *from)
{
	tally_merge_faults(into, from);
	histogram_merge(&into->latency, &from->latency);
	histogram_merge(&into->reads, &from->reads);
	histogram_merge(&into->writes, &from->writes);
}

size_t job_buffer_size(const struct job *job)
{
	size_t page = getpagesize();

	return roundup(job->size, page);
}

/* Reading back keeps the share, to know what was written. */
static bool is_mixed(const struct job *job)
{
	return job->read_percent && job->kind == ENGINE_WRITE;
}

static bool has_reads(const struct job *job)
{
	return job->kind == ENGINE_READ || is_mixed(job);
}

/* An unstable write's buffer is lent until a COMMIT, so reads get their own. */
size_t job_memory(const struct job *job)
{
	return job->buffers * job_buffer_size(job) * (is_mixed(job) ? 2 : 1);
}

/* Exact in each hundred of a worker's operations, in an order that varies. */
static bool mix_reads(const struct job *job, uint64_t serial)
{
	uint64_t order = (job->seed + serial / 100) * 0x9e3779b97f4a7c15ULL;

	return job->read_percent &&
	       shuffle(serial % 100, 100, order >> 32) < job->read_percent;
}

/*
 * Finds the stamp of the last write to a place in the pass, among the worker's
 * first operations. False if there was none.
 */
static bool last_stamp(const struct run *run, uint64_t position,
		       uint64_t issued, uint32_t *stamp)
{
	uint64_t pass =
		issued > position ? howmany(issued - position, run->blocks) : 0;

	while (pass--) {
		*stamp = (uint32_t)(run->job->seed + pass);
		if (!mix_reads(run->job, pass * run->blocks + position))
			return true;
	}
	return false;
}

static void record_error(struct run *run, int error)
{
	struct tally *tally = &run->worker->tally;

	if (!tally->errors++)
		tally->first_error = error;
	run->job->failed = true;
}

static void check_data(struct run *run, const struct slot *slot)
{
	struct tally *tally = &run->worker->tally;
	const struct engine_op *op = &slot->op;
	uint64_t written = 0;
	uint32_t stamp;
	size_t bad;

	if (run->job->data == DATA_READ_BACK)
		written = run->worker->issued;
	else if (is_mixed(run->job))
		written = run->issued;
	if (last_stamp(run, slot->position, written, &stamp))
		bad = pattern_bad_bytes(op->buffer, op->count, op->offset,
					stamp);
	else
		bad = pattern_foreign_bytes(op->buffer, op->count, op->offset);
	if (bad && !tally->bad_bytes)
		tally->first_bad_offset = op->offset;
	tally->bad_bytes += bad;
}

/* The threads take turns, so that together they keep an even pace. */
static void schedule_next(struct run *run)
{
	const struct job *job = run->job;
	uint64_t turn = run->issued * job->threads + run->worker->index;

	run->due_ns = run->worker->start_ns + turn / job->rate * NS_PER_SEC +
		      turn % job->rate * NS_PER_SEC / job->rate;
}

static bool is_over(const struct run *run, uint64_t now)
{
	return run->issued == run->limit || now >= run->deadline_ns ||
	       atomic_load_explicit(&run->job->failed, memory_order_relaxed) ||
	       (interrupted() && run->job->kind != ENGINE_REMOVE);
}

static bool may_issue(const struct run *run, uint64_t now)
{
	return run->position < run->blocks && now >= run->due_ns &&
	       !is_over(run, now);
}

static void start_pass(struct run *run)
{
	run->position = 0;
	run->pass++;
}

static void aim_at_next_block(struct run *run, struct slot *slot)
{
	const struct job *job = run->job;
	uint64_t block = run->position;

	if (job->random)
		block = shuffle(block, run->blocks, job->seed);
	slot->position = run->position;
	if (job->files) {
		slot->op.index = block * job->threads + run->worker->index;
		slot->op.offset = slot->op.index * job->size;
		slot->op.count = job->size;
		return;
	}
	slot->op.offset = job->from + (run->first_block + block) * job->size;
	slot->op.count = MIN(job->size, job->to - slot->op.offset);
}

static void choose_kind(const struct run *run, struct slot *slot)
{
	bool reads = mix_reads(run->job, run->issued);

	slot->op.kind = reads ? ENGINE_READ : ENGINE_WRITE;
	slot->op.buffer = slot->buffer + (reads ? job_memory(run->job) / 2 : 0);
}

static void free_slot(struct run *run, struct slot *slot)
{
	slot->next_free = run->free_slots;
	run->free_slots = slot;
}

static void issue(struct run *run, struct slot *slot, uint64_t now)
{
	const struct job *job = run->job;
	struct engine_op *op = &slot->op;
	int rc;

	aim_at_next_block(run, slot);
	if (is_mixed(job))
		choose_kind(run, slot);
	if (job->data != DATA_IGNORED) {
		/* A read that delivers nothing must not pass on old data. */
		if (op->kind == ENGINE_READ)
			memset(op->buffer, 0, op->count);
		else
			pattern_fill(op->buffer, op->count, op->offset,
				     (uint32_t)(job->seed + run->pass));
		now = now_ns();
	}
	/* Counting from the intended start keeps a stall from hiding. */
	slot->start_ns = job->rate ? run->due_ns : now;
	rc = engine_submit(run->worker->engine, op);
	if (rc) {
		record_error(run, rc);
		free_slot(run, slot);
		return;
	}
	run->in_flight++;
	run->issued++;
	if (job->rate)
		schedule_next(run);
	if (++run->position == run->blocks && !run->pause_between_passes)
		start_pass(run);
}

static void on_done(struct engine_op *op, int status)
{
	struct slot *slot = (struct slot *)op;
	struct run *run = slot->run;
	struct tally *tally = &run->worker->tally;
	uint64_t now = now_ns();

	run->in_flight--;
	if (status != (int)op->count) {
		record_error(run, status < 0 ? status : -ENODATA);
	} else {
		histogram_add(&tally->latency, now - slot->start_ns);
		if (is_mixed(run->job))
			histogram_add(op->kind == ENGINE_READ ? &tally->reads :
								&tally->writes,
				      now - slot->start_ns);
		atomic_store_explicit(&run->worker->progress,
				      tally->latency.count,
				      memory_order_relaxed);
		if (run->job->data != DATA_IGNORED && op->kind == ENGINE_READ)
			check_data(run, slot);
	}
	if (may_issue(run, now))
		issue(run, slot, now);
	else
		free_slot(run, slot);
}

/* No pass may be served from, or merged into, what another left behind. */
static void settle(struct run *run)
{
	struct engine *engine = run->worker->engine;
	int rc = 0;

	if (run->job->kind == ENGINE_WRITE)
		rc = engine_sync(engine);
	if (!rc && has_reads(run->job) && run->job->buffered)
		rc = engine_drop_cache(engine);
	if (rc)
		record_error(run, rc);
}

static void fill_slots(struct run *run, uint64_t now)
{
	while (run->free_slots && may_issue(run, now)) {
		struct slot *slot = run->free_slots;

		run->free_slots = slot->next_free;
		issue(run, slot, now);
	}
}

/* Issues what it may. Returns how soon it may issue more, or -1. */
static int64_t issue_due(struct run *run)
{
	uint64_t now;

	if (!run->free_slots)
		return -1;
	now = now_ns();
	fill_slots(run, now);
	if (!run->free_slots || run->position == run->blocks ||
	    is_over(run, now))
		return -1;
	return (int64_t)MIN(MIN(run->due_ns, run->deadline_ns) - now,
			    MAX_SLEEP_NS);
}

static void keep_busy(struct run *run)
{
	for (;;) {
		int64_t pause_ns = issue_due(run);

		if (run->in_flight) {
			int rc = engine_wait_ns(run->worker->engine, pause_ns);

			if (rc < 0 && !run->job->failed)
				record_error(run, rc);
		} else if (pause_ns >= 0) {
			sleep_until(now_ns() + pause_ns);
		} else if (is_over(run, now_ns())) {
			return;
		} else {
			settle(run);
			start_pass(run);
		}
	}
}

/* Where the index'th of several near-equal parts begins. */
static uint64_t part_start(uint64_t total, unsigned int parts,
			   unsigned int index)
{
	return total / parts * index + MIN(index, total % parts);
}

static uint64_t part_size(uint64_t total, unsigned int parts,
			  unsigned int index)
{
	return total / parts + (index < total % parts);
}

static void plan(struct run *run)
{
	const struct job *job = run->job;
	unsigned int index = run->worker->index;
	uint64_t blocks = job->files ?: job->threads;

	if (job->size && !job->files)
		blocks = howmany(job->to - job->from, job->size);
	run->first_block = part_start(blocks, job->threads, index);
	run->blocks = part_size(blocks, job->threads, index);
	if (job->data == DATA_READ_BACK)
		run->limit = MIN(run->worker->issued, run->blocks);
	else if (job->count)
		run->limit = part_size(job->count, job->threads, index);
	else
		run->limit = UINT64_MAX;
	/* Two writes in flight to one block would leave its stamp in doubt. */
	run->pause_between_passes =
		job->size && (job->buffered || (job->kind == ENGINE_WRITE &&
						job->data != DATA_IGNORED));
}

static void prepare_slots(struct run *run, struct slot *slots)
{
	const struct job *job = run->job;
	char *buffers = run->worker->buffers;
	size_t stride = job_buffer_size(job);

	for (unsigned int i = job->depth; i--;) {
		slots[i].run = run;
		slots[i].op.kind = job->kind;
		slots[i].op.done = on_done;
		if (buffers)
			slots[i].buffer = buffers + i % job->buffers * stride;
		slots[i].op.buffer = slots[i].buffer;
		free_slot(run, &slots[i]);
	}
}

void worker_run(struct worker *worker, struct job *job)
{
	struct slot *slots = calloc(job->depth, sizeof(*slots));
	struct run run = { .worker = worker, .job = job };

	memset(&worker->tally, 0, sizeof(worker->tally));
	plan(&run);
	if (slots)
		prepare_slots(&run, slots);
	else
		record_error(&run, -ENOMEM);
	if (has_reads(job))
		settle(&run);

	worker->start_ns = now_ns();
	run.deadline_ns = job->duration_ns ?
				  worker->start_ns + job->duration_ns :
				  UINT64_MAX;
	if (job->rate)
		schedule_next(&run);
	/* However short it is, a run measures something. */
	fill_slots(&run, worker->start_ns);
	keep_busy(&run);
	if (job->kind == ENGINE_WRITE)
		settle(&run);
	worker->end_ns = now_ns();

	worker->issued = run.issued;
	free(slots);
}
