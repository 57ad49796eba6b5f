// SPDX-License-Identifier: BSD-3-Clause
/*
 * The kernel does not wait for RELEASE, read-ahead or mapped writes, so another
 * worker could take up the caller's next request first. mount->intake stops
 * that.
 */
#include "tools/mount/intake.h"

#include <errno.h>
#include <linux/fuse.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "tools/mount/board.h"
#include "tools/mount/buffers.h"
#include "tools/mount/notifier.h"

/* Requests to one doorbell. A large one has kept the others long enough. */
#define BATCH_REQUESTS 16
#define BATCH_BYTES (128U << 10)

/* Nobody need be waiting for these, so a caller's next request can pass them.
 */
static bool may_be_background(uint32_t opcode)
{
	return opcode == FUSE_RELEASE || opcode == FUSE_READ ||
	       opcode == FUSE_WRITE;
}

static bool follows_background(uint32_t opcode)
{
	switch (opcode) {
	case FUSE_FLUSH:
	case FUSE_NOTIFY_REPLY:
	case FUSE_SETATTR:
	case FUSE_SETXATTR:
	case FUSE_REMOVEXATTR:
	case FUSE_UNLINK:
	case FUSE_RMDIR:
	case FUSE_RENAME:
	case FUSE_OPENDIR:
	case FUSE_GETLK:
	case FUSE_SETLK:
	case FUSE_SETLKW:
		return true;
	default:
		return false;
	}
}

bool intake_is_shut(const struct mount *mount)
{
	enum gate gate = mount->gate;

	return gate == GATE_SHUT ||
	       (gate == GATE_AJAR && !notifier_is_busy(mount->notifier));
}

/* Returns its size, with the intake held; or -errno. */
static ssize_t read_request(struct mount *mount, struct fuse_buf *buf)
{
	ssize_t size;

	if (intake_is_shut(mount))
		return -EAGAIN;
	buf->mem = receive_area(mount, &buf->size);
	if (!buf->mem)
		return -ENOMEM;
	pthread_rwlock_rdlock(&mount->intake);
	size = read(fuse_session_fd(mount->session), buf->mem, buf->size);
	if (size < (ssize_t)sizeof(struct fuse_in_header)) {
		size = size < 0 ? -errno : -EIO;
		pthread_rwlock_unlock(&mount->intake);
		return size;
	}
	buf->size = (size_t)size;
	return size;
}

/* It lets go of the intake. */
static void take_up(struct mount *mount, const struct fuse_buf *buf)
{
	const struct fuse_in_header *header = buf->mem;
	uint32_t opcode = header->opcode;

	if (opcode != FUSE_NOTIFY_REPLY && opcode != FUSE_INTERRUPT)
		atomic_store_explicit(&mount->board->latest_unique,
				      header->unique & ~UNIQUE_RESENT,
				      memory_order_relaxed);
	arrival.header = header;
	if (may_be_background(opcode))
		fuse_session_process_buf(mount->session, buf);
	pthread_rwlock_unlock(&mount->intake);
	if (may_be_background(opcode))
		return;

	if (follows_background(opcode))
		mount_await_intake(mount);
	if (opcode == FUSE_NOTIFY_REPLY)
		notifier_mark_seen(mount->notifier, header->unique);
	else
		fuse_session_process_buf(mount->session, buf);
	if (opcode == FUSE_INTERRUPT)
		eventfd_write(mount->event_fd, 1);
}

void intake_one(struct mount *mount, struct fuse_in_header *request,
		struct intent_record *intent)
{
	const struct fuse_buf buf = { .size = request->len, .mem = request };

	arrival.intent = intent;
	pthread_rwlock_rdlock(&mount->intake);
	take_up(mount, &buf);
	ledger_remove(mount->ledger, arrival.intent);
	arrival.intent = NULL;
}

static bool more_are_waiting(const struct mount *mount)
{
	struct pollfd device = { .fd = fuse_session_fd(mount->session),
				 .events = POLLIN };

	return poll(&device, 1, 0) > 0;
}

void intake_batch(struct mount *mount, void (*on_backlog)(struct mount *mount),
		  struct batch *batch)
{
	struct fuse_buf buf = { 0 };
	ssize_t size = 0;
	size_t bytes = 0;

	*batch = (struct batch){ 0 };
	mount->nr_readers++;
	rpcrdma_batch_begin(mount->client);
	while (!batch->full && (size = read_request(mount, &buf)) > 0) {
		bytes += (size_t)size;
		batch->full = ++batch->count == BATCH_REQUESTS ||
			      bytes >= BATCH_BYTES;
		/* Before it is answered, or one quick caller would seem a
		 * crowd. */
		if (batch->full && on_backlog && more_are_waiting(mount))
			on_backlog(mount);
		take_up(mount, &buf);
	}
	rpcrdma_batch_end(mount->client);
	mount->nr_readers--;
	batch->mount_gone = size == -ENODEV || size == -ECONNABORTED;
}
