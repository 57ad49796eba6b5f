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
#include "tests/sim/server/export.h"

#define MAX_DEPTH 128
#define GRANT 256
#define NFS3_READ 6
#define NFS3_WRITE 7
#define FILE_SYNC 2
#define SCALE_SIZE 4096
#define SCALE_DEPTH 16
#define SCALE_MICROSECONDS 300000

/* The words of a header that has one segment, to read or to write. */
enum {
	XID,
	RDMA_VERSION,
	CREDITS,
	HAS_READ = 4,
	HAS_WRITE = 5,
	READ_LENGTH = 7,
	WRITE_LENGTH = 8,
	HEADER_WORDS = 13
};
enum {
	PROCEDURE = HEADER_WORDS + 5
};

struct read_reply {
	uint32_t header[HEADER_WORDS];
	uint32_t xid, direction, accepted[4];
	uint32_t status, has_attr, attr[SIM_EXPORT_ATTR_WORDS];
	uint32_t count, eof, data_len;
};

struct write_reply {
	uint32_t header[7];
	uint32_t xid, direction, accepted[4];
	uint32_t status, has_before, before[6];
	uint32_t has_attr, attr[SIM_EXPORT_ATTR_WORDS];
	uint32_t count, committed, verifier[2];
};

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
static struct read_reply canned_read;
static struct write_reply canned_write;
static _Thread_local unsigned long started, completed;
static atomic_bool stopping;
static atomic_uint in_flight;

static int answer_read(struct sim_peer *peer, const uint32_t *call)
{
	struct read_reply reply = canned_read;

	memcpy(reply.header, call, sizeof(reply.header));
	reply.header[CREDITS] = htonl(GRANT);
	reply.xid = call[XID];
	reply.count = reply.data_len = call[WRITE_LENGTH];
	return sim_peer_send(peer, &reply, sizeof(reply), 0);
}

static int answer_write(struct sim_peer *peer, const uint32_t *call)
{
	struct write_reply reply = canned_write;

	reply.header[XID] = reply.xid = call[XID];
	reply.header[RDMA_VERSION] = call[RDMA_VERSION];
	reply.header[CREDITS] = htonl(GRANT);
	reply.count = call[READ_LENGTH];
	return sim_peer_send(peer, &reply, sizeof(reply), 0);
}

static bool answer(struct sim_peer *peer, const uint8_t *message, size_t len,
		   void *context)
{
	const uint32_t *call = (const void *)message;
	int rc;

	(void)context;
	if (len <= PROCEDURE * sizeof(*call))
		return false;
	if (call[HAS_READ] && call[PROCEDURE] == htonl(NFS3_WRITE))
		rc = answer_write(peer, call);
	else if (call[HAS_WRITE] && call[PROCEDURE] == htonl(NFS3_READ))
		rc = answer_read(peer, call);
	else
		return false;
	if (rc)
		errx(1, "a reply was refused");
	return true;
}

static void can_replies(void)
{
	canned_read.direction = canned_write.direction = htonl(REPLY);
	canned_read.has_attr = canned_write.has_attr = htonl(1);
	sim_export_attr(canned_read.attr, false);
	sim_export_attr(canned_write.attr, false);
	canned_write.has_before = htonl(1);
	canned_write.committed = htonl(FILE_SYNC);
}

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
		 "memreg=pool,wait=spin,credits=%d,nconnect=%u", GRANT,
		 nconnect);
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
	can_replies();
	sim_device_add(&sim_mlx5, 1);
	sim_stop_counting();
	sim_server_start(
		&(struct sim_server_config){ .handle = sim_export_serve,
					     .intercept = answer,
					     .credits = GRANT });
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
