// SPDX-License-Identifier: BSD-3-Clause
/*
 * NFSv3 READs and stable WRITEs through librdmanfs, in pool mode, against a
 * server that moves no data. tests/sim/bench/run drives it.
 *
 *   read-cost READ|WRITE SIZE DEPTH CALLS   prints the allocations that they
 *     made
 *   read-cost scale ROUNDS   prints a line for each round: one thread's rate of
 *     reads; two threads' over it, with a client each and with one between
 *     them; and the cores that they got
 */
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
#include <valgrind/callgrind.h>

#include "tests/sim/allocations.h"
#include "tests/sim/bench/idle-server.h"
#include "tests/sim/server/export.h"

#define MAX_DEPTH 128
#define SCALE_SIZE 4096
#define SCALE_DEPTH 16
#define SCALE_MICROSECONDS 300000

struct io {
	struct rdmanfs_file *file;
	struct rdmanfs_call call;
	void *buffer;
	struct rdmanfs_result result;
} __attribute__((aligned(128)));

/* A thread that serves one connection, and starts calls on one file. */
struct runner {
	struct rdmanfs *fs;
	unsigned int connection;
	struct io ios[MAX_DEPTH];
	unsigned long completed;
	pthread_t thread;
};

static size_t io_size;
static unsigned int depth;
static bool writing;
static _Thread_local unsigned long started, completed;
static atomic_bool stopping;
static atomic_uint in_flight;

/* No two that are in flight overlap, as writes would then take turns. */
static void start_io(struct io *io)
{
	uint64_t offset = started++ % 1024 * io_size;

	if (writing ? rdmanfs_write(io->file, io->buffer, io_size, offset,
				    RDMANFS_WRITE_STABLE, &io->result,
				    &io->call) :
		      rdmanfs_read(io->file, io->buffer, io_size, offset,
				   &io->result, &io->call))
		errx(1, "a call was refused");
}

/* The library may complete a call on either thread. */
static void io_done(void *context, int status)
{
	if (status != (int)io_size)
		errx(1, "a call gave %d", status);
	completed++;
	if (atomic_load_explicit(&stopping, memory_order_relaxed))
		in_flight--;
	else
		start_io(context);
}

static void start_ios(struct runner *runner)
{
	struct rpcrdma_client *client = rdmanfs_client(runner->fs);

	rpcrdma_batch_begin(client);
	for (unsigned int i = 0; i < depth; i++)
		start_io(&runner->ios[i]);
	rpcrdma_batch_end(client);
}

static void runner_open(struct runner *runner, struct rdmanfs *fs,
			unsigned int connection)
{
	const struct rdmanfs_fh fh = { .len = 28, .data = { connection } };
	struct rdmanfs_file *file;
	void *buffer;

	if (rdmanfs_open(fs, &fh, O_RDWR, &file, NULL, NULL) ||
	    rpcrdma_buffer_alloc(rdmanfs_client(fs), io_size, &buffer))
		errx(1, "cannot open a file, or get a buffer");
	runner->fs = fs;
	runner->connection = connection;
	for (unsigned int i = 0; i < depth; i++)
		runner->ios[i] = (struct io){
			.file = file,
			.call = { .size = sizeof(struct rdmanfs_call),
				  .done = io_done,
				  .context = &runner->ios[i] },
			.buffer = buffer,
			.result.size = sizeof(struct rdmanfs_result),
		};
}

static struct rdmanfs *attach(unsigned int nconnect)
{
	struct rdmanfs *fs;
	char options[64];

	snprintf(options, sizeof(options),
		 "memreg=pool,wait=spin,credits=%d,nconnect=%u",
		 IDLE_SERVER_CREDITS, nconnect);
	if (sim_export_attach(options, &fs))
		errx(1, "%s", rdmanfs_last_error());
	return fs;
}

static void complete(struct rdmanfs *fs, unsigned long calls)
{
	struct rpcrdma_client *client = rdmanfs_client(fs);

	for (completed = 0; completed < calls;)
		rpcrdma_progress(client, -1);
}

static void count(unsigned long calls)
{
	static struct runner runner;

	if (!depth || depth > MAX_DEPTH)
		errx(2, "the depth is from 1 to %d", MAX_DEPTH);
	runner_open(&runner, attach(1), 0);
	start_ios(&runner);
	complete(runner.fs, calls);

	allocations = 0;
	/* For strace, two of these calls mark the measured span. */
	(void)getppid();
	CALLGRIND_START_INSTRUMENTATION;
	CALLGRIND_TOGGLE_COLLECT;
	complete(runner.fs, calls);
	CALLGRIND_TOGGLE_COLLECT;
	(void)getppid();
	printf("%lu\n", allocations);
}

static void *serve_connection(void *argument)
{
	struct runner *runner = argument;
	struct rpcrdma_client *client = rdmanfs_client(runner->fs);

	start_ios(runner);
	while (atomic_load_explicit(&in_flight, memory_order_relaxed))
		rpcrdma_connection_progress(client, runner->connection);
	runner->completed = completed;
	return NULL;
}

static double seconds(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static double rate(struct runner *runners, unsigned int threads)
{
	double start = seconds(CLOCK_MONOTONIC), total = 0;

	stopping = false;
	in_flight = threads * depth;
	for (unsigned int i = 0; i < threads; i++)
		if (pthread_create(&runners[i].thread, NULL, serve_connection,
				   &runners[i]))
			errx(1, "cannot start a thread");
	usleep(SCALE_MICROSECONDS);
	stopping = true;
	for (unsigned int i = 0; i < threads; i++) {
		pthread_join(runners[i].thread, NULL);
		total += (double)runners[i].completed;
	}
	return total / (seconds(CLOCK_MONOTONIC) - start);
}

static void scale(unsigned long rounds)
{
	static struct runner apart[2], together[2];
	struct rdmanfs *shared = attach(2);

	io_size = SCALE_SIZE;
	depth = SCALE_DEPTH;
	for (unsigned int i = 0; i < 2; i++) {
		runner_open(&apart[i], attach(1), 0);
		runner_open(&together[i], shared, i);
	}
	rate(apart, 2);
	while (rounds--) {
		double one = rate(apart, 1);
		double cpu = seconds(CLOCK_PROCESS_CPUTIME_ID);
		double start = seconds(CLOCK_MONOTONIC);
		double two = rate(apart, 2), sharing = rate(together, 2);

		printf("%.0f %.2f %.2f %.2f\n", one, two / one, sharing / one,
		       (seconds(CLOCK_PROCESS_CPUTIME_ID) - cpu) /
			       (seconds(CLOCK_MONOTONIC) - start));
	}
}

int main(int argc, char **argv)
{
	idle_server_start();
	writing = argc == 5 && !strcmp(argv[1], "WRITE");
	if (writing || (argc == 5 && !strcmp(argv[1], "READ"))) {
		io_size = strtoul(argv[2], NULL, 10);
		depth = strtoul(argv[3], NULL, 10);
		count(strtoul(argv[4], NULL, 10));
	} else if (argc == 3 && !strcmp(argv[1], "scale")) {
		scale(strtoul(argv[2], NULL, 10));
	} else {
		errx(2, "usage: READ|WRITE SIZE DEPTH CALLS | scale ROUNDS");
	}
	return sim_take_violation() ? 1 : 0;
}
