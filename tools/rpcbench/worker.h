/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * One thread's part of a sample: it keeps operations in flight on its own
 * engine and its own slice of the file, and times each one. It goes over the
 * slice in passes, and a pass visits each block once, also in random order.
 * In a set of files each file is a block, and a slice is every n'th one.
 */
#ifndef RPCBENCH_WORKER_H
#define RPCBENCH_WORKER_H

#include <stdatomic.h>

#include "tools/rpcbench/engine.h"
#include "tools/rpcbench/histogram.h"

enum job_data {
	DATA_IGNORED, /* never changed or looked at, so buffers may be shared */
	DATA_PATTERN, /* written with the pass's stamp; read with any stamp */
	/* Reads what the worker's last job wrote, given the same seed. */
	DATA_READ_BACK,
};

/* What all workers do together. Only "failed" changes while they run. */
struct job {
	enum engine_op_kind kind;
	enum job_data data;
	unsigned int read_percent; /* makes so many of the writes reads */
	bool random;
	bool buffered; /* empty the client's cache between passes */
	unsigned int threads;
	unsigned int depth;
	unsigned int buffers; /* a thread's; below depth if they are shared */
	uint32_t size;
	uint64_t from; /* the part of the file; its last block may be short */
	uint64_t to;
	uint64_t files; /* in place of those two, for a set of files */
	uint64_t seed; /* of the order and the stamps */
	uint64_t count; /* the limits, of all threads together; 0 for none */
	uint64_t duration_ns;
	uint64_t rate;
	atomic_bool failed;
};

/* What was measured. All zero is empty. */
struct tally {
	uint64_t errors;
	uint64_t bad_bytes;
	uint64_t first_bad_offset; /* of the block */
	int first_error; /* -ENODATA: the file ended early */
	struct histogram latency; /* of each operation that succeeded */
	struct histogram reads; /* the same by kind, in a mixed job */
	struct histogram writes;
};

void tally_merge_faults(struct tally *into, const struct tally *from);
void tally_merge(struct tally *into, const struct tally *from);

struct worker {
	struct engine *engine;
	unsigned int index;
	void *buffers; /* job_memory() bytes */
	atomic_uint_fast64_t progress; /* operations done, for any thread */

	/* Of the last job. */
	uint64_t issued;
	uint64_t start_ns;
	uint64_t end_ns; /* after the final COMMIT */
	struct tally tally;
};

size_t job_buffer_size(const struct job *job);
/* Of all of a worker's buffers. */
size_t job_memory(const struct job *job);

/* Stops at the job's limit, at any worker's first error, or on a signal. */
void worker_run(struct worker *worker, struct job *job);

#endif
