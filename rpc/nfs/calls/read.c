// SPDX-License-Identifier: BSD-3-Clause
/*
 * A read of up to rsize is one READ, repeated while replies are short. A longer
 * one runs as parts, each of which takes the next rsize bytes whenever its own
 * are in; the last part to end ends the read.
 *
 * Reads come from the server, never from our copies. So one that overlaps
 * early writes first waits for their answers and, as the server may since have
 * lost them, for their COMMIT.
 */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/param.h>

#include "rpc/nfs/write/sync.h"

static void send_reads(struct nfs_op *op, int status);

/* "eof_at" is where the server says that the file ends, or UINT64_MAX. */
static void end_read(struct nfs_request *request, uint64_t eof_at)
{
	struct nfs_read *read = &request->read;
	struct nfs_op *op = &request->op;
	struct nfs_writeback *wb = op->file->inode->writeback;

	if (eof_at < MIN(read->known_size, read->end)) {
		/* A hole below data that the server does not have yet. */
		read->known_size = 0;
		nfs_writeback_sync(wb, request, send_reads);
		return;
	}
	if (op->result) {
		op->result->eof =
			eof_at <= read->end && eof_at >= read->known_size;
		nfs_writeback_fix_size(wb, &op->result->object.attr);
	}
	nfs_request_finish(op, (int)(MIN(eof_at, read->end) - read->start));
}

/* Moves past what a READ brought. Returns how much is still wanted. */
static int advance(struct nfs_io *io, int status)
{
	if (status < 0)
		return status;
	io->buffer = (char *)io->buffer + status;
	io->offset += status;
	io->count -= status;
	if (io->eof)
		return 0;
	/* Asking again for what brought nothing would never end. */
	return status ? (int)io->count : -EIO;
}

static void whole_read_done(struct nfs_op *op, int status)
{
	int left = advance(&op->io, status);

	if (left > 0)
		nfs_op_start(op);
	else if (left < 0)
		nfs_request_finish(op, left);
	else
		end_read(nfs_request_of(op),
			 op->io.eof ? op->io.offset : UINT64_MAX);
}

/* The usual end: all was there, and no write of ours can add to it. */
static void first_read_done(struct nfs_op *op, int status)
{
	if (status != (int)op->io.count || op->io.eof ||
	    op->file->inode->writeback->early_writes) {
		op->done = whole_read_done;
		whole_read_done(op, status);
	} else {
		nfs_request_finish(op, status);
	}
}

/* Gives the part the read's next bytes, if any are still wanted. */
static bool take_segment(struct nfs_read *read, struct nfs_op *part)
{
	uint32_t rsize = part->fs->limits.rsize;
	uint64_t offset = atomic_fetch_add(&read->next, rsize);

	if (read->error || offset >= read->end || offset >= read->eof_at)
		return false;
	part->io.buffer = read->buffer + (offset - read->start);
	part->io.offset = offset;
	part->io.count = MIN(read->end - offset, rsize);
	return true;
}

static void note_eof(struct nfs_read *read, uint64_t offset)
{
	uint64_t known = read->eof_at;

	while (offset < known &&
	       !atomic_compare_exchange_weak(&read->eof_at, &known, offset))
		continue;
}

static void part_ended(struct nfs_op *op, int status)
{
	struct nfs_request *request = nfs_request_of(op);
	struct nfs_read *read = &request->read;

	if (status)
		read->error = status;
	if (--read->parts)
		return;
	if (read->error)
		nfs_request_finish(op, read->error);
	else
		end_read(request, read->eof_at);
}

static void part_done(struct nfs_op *op, int status)
{
	struct nfs_request *part = nfs_request_of(op);
	struct nfs_request *parent = part->read.parent;
	struct nfs_read *read = &parent->read;
	int left = parent->op.cancelled ? -ECANCELED : advance(&op->io, status);

	if (!left && op->io.eof)
		note_eof(read, op->io.offset);
	if (left > 0 || (!left && take_segment(read, op))) {
		nfs_op_start(op);
		return;
	}
	if (!left && op->result && !atomic_exchange(&read->has_attr, true))
		parent->op.result->object = op->result->object;
	nfs_request_put(part);
	part_ended(&parent->op, left);
}

static __attribute__((noinline)) void send_in_parts(struct nfs_request *request)
{
	struct nfs_read *read = &request->read;
	struct nfs_request *parts[NFS_MAX_PARALLEL_RPCS];
	unsigned int count = 0;

	read->next = read->start;
	read->eof_at = UINT64_MAX;
	read->error = 0;
	read->has_attr = false;
	while (count < NFS_MAX_PARALLEL_RPCS && read->next < read->end) {
		struct nfs_request *part = nfs_request_part(request);

		if (!part)
			break;
		part->read.parent = request;
		part->op.done = part_done;
		take_segment(read, &part->op);
		parts[count++] = part;
	}
	read->parts = count;
	if (!count) {
		request->op.done = nfs_request_finish;
		nfs_op_complete_later(&request->op, -ENOMEM);
	}
	for (unsigned int i = 0; i < count; i++)
		nfs_request_start(parts[i]);
}

static inline void start_reads(struct nfs_request *request)
{
	const struct nfs_read *read = &request->read;
	struct nfs_op *op = &request->op;

	if (read->end - read->start > op->fs->limits.rsize) {
		send_in_parts(request);
	} else {
		op->io.buffer = read->buffer;
		op->io.offset = read->start;
		op->io.count = read->end - read->start;
		op->done = first_read_done;
		nfs_op_start(op);
	}
}

static void send_reads(struct nfs_op *op, int status)
{
	if (status)
		nfs_request_finish(op, status);
	else
		start_reads(nfs_request_of(op));
}

/* The server may have lost what is uncommitted, and only a COMMIT tells. */
static void commit_overlap(struct nfs_op *op, int status)
{
	struct nfs_request *request = nfs_request_of(op);
	struct nfs_writeback *wb = op->file->inode->writeback;
	bool overlap;

	pthread_mutex_lock(&wb->lock);
	overlap = range_map_find(&wb->uncommitted, request->read.start,
				 request->read.end);
	pthread_mutex_unlock(&wb->lock);
	if (overlap && !status)
		nfs_writeback_sync(wb, request, send_reads);
	else
		send_reads(op, status);
}

static void flush_overlap(struct nfs_request *request)
{
	struct nfs_writeback *wb = request->file->inode->writeback;
	struct nfs_read *read = &request->read;
	bool overlap;

	pthread_mutex_lock(&wb->lock);
	read->known_size = wb->high;
	overlap = read->start < wb->high && wb->low < read->end;
	pthread_mutex_unlock(&wb->lock);
	if (overlap)
		nfs_writeback_flush(wb, request, commit_overlap);
	else
		commit_overlap(&request->op, 0);
}

static void read_nothing(struct nfs_request *request)
{
	nfs_op_complete_later(&request->op, 0);
}

int rdmanfs_read(struct rdmanfs_file *file, void *buffer, size_t count,
		 uint64_t offset, struct rdmanfs_result *result,
		 const struct rdmanfs_call *call)
{
	struct rdmanfs_call room;
	struct nfs_request *request;
	int rc;

	if (file->access == O_WRONLY)
		return -EBADF;
	call = nfs_call_input(call, &room);
	if (!call || count > INT_MAX || offset > INT64_MAX)
		return -EINVAL;
	rc = nfs_request_for_io(file, NFS_READ, result, call, &request);
	if (rc)
		return rc;
	request->read.buffer = buffer;
	request->read.start = offset;
	request->read.end = MIN(offset + count, (uint64_t)INT64_MAX);
	request->read.known_size = 0;
	if (request->read.start == request->read.end)
		return nfs_request_run(request, read_nothing);
	if (file->inode->writeback->early_writes)
		return nfs_request_run(request, flush_overlap);
	return nfs_request_run(request, start_reads);
}
