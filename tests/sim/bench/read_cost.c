// SPDX-License-Identifier: BSD-3-Clause
/*
 * NFSv3 READs through librdmanfs, in pool mode, against a server that moves no
 * data. tests/sim/bench/run drives it.
 *
 *   read-cost count SIZE DEPTH READS   prints the allocations that they made
 *   read-cost scale ROUNDS             prints a line for each round: one
 *     thread's rate; two threads' over it, with a client each and with one
 *     between them; and the cores that they got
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
#define SCALE_SIZE 4096
#define SCALE_DEPTH 16
#define SCALE_MICROSECONDS 300000

/* The words of a call, and of its reply, that has one Write segment. */
enum {
	XID,
	CREDITS = 2,
	HAS_WRITE = 5,
	SEGMENT_LENGTH = 8,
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

struct read {
	struct rdmanfs_file *file;
	struct rdmanfs_call call;
	void *buffer;
	struct rdmanfs_result result;
} __attribute__((aligned(128)));

/* A thread that serves one connection, and starts reads of one file. */
struct reader {
	struct rdmanfs *fs;
	unsigned int connection;
	struct read reads[MAX_DEPTH];
	unsigned long completed;
	pthread_t thread;
};

static size_t read_size;
static unsigned int depth;
static struct read_reply canned;
static _Thread_local unsigned long completed;
static atomic_bool stopping;
static atomic_uint in_flight;

static bool answer_read(struct sim_peer *peer, const uint8_t *message,
			size_t len, void *context)
{
	const uint32_t *call = (const void *)message;
	struct read_reply reply = canned;

	(void)context;
	if (len <= PROCEDURE * sizeof(*call) || !call[HAS_WRITE] ||
	    call[PROCEDURE] != htonl(NFS3_READ))
		return false;
	memcpy(reply.header, call, sizeof(reply.header));
	reply.header[CREDITS] = htonl(GRANT);
	reply.xid = call[XID];
	reply.count = reply.data_len = call[SEGMENT_LENGTH];
	if (sim_peer_send(peer, &reply, sizeof(reply), 0))
		errx(1, "a reply was refused");
	return true;
}

static void start_read(struct read *read)
{
	if (rdmanfs_read(read->file, read->buffer, read_size,
			 completed % 1024 * read_size, &read->result,
			 &read->call))
		errx(1, "a read was refused");
}

/* The library may complete a read on either thread. */
static void read_done(void *context, int status)
{
	if (status != (int)read_size)
		errx(1, "a read gave %d", status);
	completed++;
	if (atomic_load_explicit(&stopping, memory_order_relaxed))
		in_flight--;
	else
		start_read(context);
}

static void start_reads(struct reader *reader)
{
	struct rpcrdma_client *client = rdmanfs_client(reader->fs);

	rpcrdma_batch_begin(client);
	for (unsigned int i = 0; i < depth; i++)
		start_read(&reader->reads[i]);
	rpcrdma_batch_end(client);
}

static void reader_open(struct reader *reader, struct rdmanfs *fs,
			unsigned int connection)
{
	const struct rdmanfs_fh fh = { .len = 28, .data = { connection } };
	struct rdmanfs_file *file;
	void *buffer;

	if (rdmanfs_open(fs, &fh, O_RDONLY, &file, NULL, NULL) ||
	    rpcrdma_buffer_alloc(rdmanfs_client(fs), read_size, &buffer))
		errx(1, "cannot open a file, or get a buffer");
	reader->fs = fs;
	reader->connection = connection;
	for (unsigned int i = 0; i < depth; i++)
		reader->reads[i] = (struct read){
			.file = file,
			.call = { .size = sizeof(struct rdmanfs_call),
				  .done = read_done,
				  .context = &reader->reads[i] },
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

static void complete_reads(struct rdmanfs *fs, unsigned long reads)
{
	struct rpcrdma_client *client = rdmanfs_client(fs);

	for (completed = 0; completed < reads;)
		rpcrdma_progress(client, -1);
}

static void count(unsigned long reads)
{
	static struct reader reader;

	if (!depth || depth > MAX_DEPTH)
		errx(2, "the depth is from 1 to %d", MAX_DEPTH);
	reader_open(&reader, attach(1), 0);
	start_reads(&reader);
	complete_reads(reader.fs, reads);

	allocations = 0;
	/* For strace, two of these calls mark the measured span. */
	(void)getppid();
	CALLGRIND_START_INSTRUMENTATION;
	CALLGRIND_TOGGLE_COLLECT;
	complete_reads(reader.fs, reads);
	CALLGRIND_TOGGLE_COLLECT;
	(void)getppid();
	printf("%lu\n", allocations);
}

static void *serve_connection(void *argument)
{
	struct reader *reader = argument;
	struct rpcrdma_client *client = rdmanfs_client(reader->fs);

	start_reads(reader);
	while (atomic_load_explicit(&in_flight, memory_order_relaxed))
		rpcrdma_connection_progress(client, reader->connection);
	reader->completed = completed;
	return NULL;
}

static double seconds(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static double rate(struct reader *readers, unsigned int threads)
{
	double start = seconds(CLOCK_MONOTONIC), total = 0;

	stopping = false;
	in_flight = threads * depth;
	for (unsigned int i = 0; i < threads; i++)
		if (pthread_create(&readers[i].thread, NULL, serve_connection,
				   &readers[i]))
			errx(1, "cannot start a thread");
	usleep(SCALE_MICROSECONDS);
	stopping = true;
	for (unsigned int i = 0; i < threads; i++) {
		pthread_join(readers[i].thread, NULL);
		total += (double)readers[i].completed;
	}
	return total / (seconds(CLOCK_MONOTONIC) - start);
}

static void scale(unsigned long rounds)
{
	static struct reader apart[2], together[2];
	struct rdmanfs *shared = attach(2);

	read_size = SCALE_SIZE;
	depth = SCALE_DEPTH;
	for (unsigned int i = 0; i < 2; i++) {
		reader_open(&apart[i], attach(1), 0);
		reader_open(&together[i], shared, i);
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
	canned.direction = htonl(REPLY);
	canned.has_attr = htonl(1);
	sim_export_attr(canned.attr, false);
	sim_device_add(&sim_mlx5, 1);
	sim_stop_counting();
	sim_server_start(
		&(struct sim_server_config){ .handle = sim_export_serve,
					     .intercept = answer_read,
					     .credits = GRANT });
	if (argc == 5 && !strcmp(argv[1], "count")) {
		read_size = strtoul(argv[2], NULL, 10);
		depth = strtoul(argv[3], NULL, 10);
		count(strtoul(argv[4], NULL, 10));
	} else if (argc == 3 && !strcmp(argv[1], "scale")) {
		scale(strtoul(argv[2], NULL, 10));
	} else {
		errx(2, "usage: count SIZE DEPTH READS | scale ROUNDS");
	}
	return sim_take_violation() ? 1 : 0;
}
