// SPDX-License-Identifier: BSD-3-Clause
#include "tests/data/concurrent/queue.h"

#include <err.h>
#include <linux/aio_abi.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tests/data/concurrent/run.h"

static size_t piece_size;
static long piece_count;

/* Kept, because destroying one is slow. A child does not inherit it. */
static aio_context_t own_context(void)
{
	static aio_context_t context;
	static pid_t owner;

	if (owner != getpid()) {
		owner = getpid();
		context = 0;
		if (syscall(SYS_io_setup, QUEUE_DEPTH, &context))
			err(2, "io_setup");
	}
	return context;
}

static void submit(int fd, const struct transfer *transfer, int opcode)
{
	size_t length = transfer->length, share = QUEUE_DEPTH * QUEUE_PIECE;
	struct iocb blocks[QUEUE_DEPTH], *pieces[QUEUE_DEPTH];

	piece_size = (length + share - 1) / share * QUEUE_PIECE;
	piece_count = 0;
	for (size_t at = 0; at < length; at += piece_size, piece_count++) {
		blocks[piece_count] = (struct iocb){
			.aio_data = piece_count,
			.aio_lio_opcode = opcode,
			.aio_fildes = fd,
			.aio_buf = (uintptr_t)(transfer->data + at),
			.aio_nbytes = smaller(piece_size, length - at),
			.aio_offset = transfer->offset + at,
		};
		pieces[piece_count] = &blocks[piece_count];
	}
	for (long sent = 0, more; sent < piece_count; sent += more) {
		more = syscall(SYS_io_submit, own_context(), piece_count - sent,
			       pieces + sent);
		if (more <= 0)
			err(2, "io_submit");
	}
}

void queue_reads(int fd, const struct transfer *transfer)
{
	submit(fd, transfer, IOCB_CMD_PREAD);
}

long queue_finish(void)
{
	long results[QUEUE_DEPTH] = { 0 }, total = 0;
	struct io_event event;

	for (long left = piece_count; left;) {
		if (syscall(SYS_io_getevents, own_context(), 1, 1, &event,
			    NULL) == 1) {
			results[event.data] = event.res;
			left--;
		} else if (errno != EINTR) {
			err(2, "io_getevents");
		}
	}
	for (long i = 0; i < piece_count; i++) {
		if (results[i] < 0) {
			errno = -results[i];
			return -1;
		}
		total += results[i];
		if ((size_t)results[i] < piece_size)
			break;
	}
	return total;
}

long by_queued_reads(struct file *file, const struct transfer *transfer)
{
	queue_reads(file->fd, transfer);
	return queue_finish();
}

long by_queued_writes(struct file *file, const struct transfer *transfer)
{
	submit(file->fd, transfer, IOCB_CMD_PWRITE);
	return queue_finish();
}
