// SPDX-License-Identifier: BSD-3-Clause
#include "tools/mount/workers.h"

#include <errno.h>
#include <linux/fuse.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/param.h>
#include <unistd.h>

#include "tools/common/clock.h"
#include "tools/mount/buffers.h"
#include "tools/mount/guard.h"
#include "tools/mount/notifier.h"

/* Requests to one doorbell. A large one has kept the others long enough. */
#define BATCH_REQUESTS 16
#define BATCH_BYTES (128U << 10)
/* With wait=spin: how long after the last work. */
#define SPIN_NS (100 * NS_PER_MS)
/* While it reads no requests: how often a worker sees whether it may again. */
#define PAUSE_MS 10

enum source {
	SOURCE_FUSE,
	SOURCE_CONNECTION,
	SOURCE_STOP,
	NR_SOURCES
};

struct worker {
	struct workers *all;
	pthread_t thread;
	unsigned int connection;
	int epoll_fd;
	bool paused;
};

struct workers {
	struct mount *mount;
	int stop_fd;
	atomic_bool session_ended;
	unsigned int count;
	struct worker each[];
};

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

/* Handles one request and returns its size, or -errno. */
static ssize_t serve_request(struct workers *workers)
{
	struct mount *mount = workers->mount;
	const struct fuse_in_header *header;
	struct fuse_buf buf = { 0 };
	uint32_t opcode = 0;
	ssize_t size;

	header = buf.mem = receive_area(mount, &buf.size);
	if (!buf.mem)
		return -ENOMEM;
	pthread_rwlock_rdlock(&mount->intake);
	size = read(fuse_session_fd(mount->session), buf.mem, buf.size);
	if (size < (ssize_t)sizeof(*header)) {
		size = size < 0 ? -errno : -EIO;
	} else {
		opcode = header->opcode;
		if (opcode != FUSE_NOTIFY_REPLY && opcode != FUSE_INTERRUPT)
			guard_note(mount->guard, header->unique);
	}
	buf.size = (size_t)size;
	if (may_be_background(opcode))
		fuse_session_process_buf(mount->session, &buf);
	pthread_rwlock_unlock(&mount->intake);
	if (size < 0 || may_be_background(opcode))
		return size;

	if (follows_background(opcode))
		mount_await_intake(mount);
	if (opcode == FUSE_NOTIFY_REPLY)
		notifier_mark_seen(mount->notifier);
	else
		fuse_session_process_buf(mount->session, &buf);
	if (opcode == FUSE_INTERRUPT)
		eventfd_write(mount->event_fd, 1);
	return size;
}

static int watch(const struct worker *worker, int fd, enum source source)
{
	struct epoll_event event = {
		.events =
			EPOLLIN | (source == SOURCE_FUSE ? EPOLLEXCLUSIVE : 0),
		.data.u32 = source,
	};

	return epoll_ctl(worker->epoll_fd, EPOLL_CTL_ADD, fd, &event);
}

static void ignore_requests(const struct worker *worker)
{
	epoll_ctl(worker->epoll_fd, EPOLL_CTL_DEL,
		  fuse_session_fd(worker->all->mount->session), NULL);
}

static void serve_requests(struct worker *worker)
{
	struct workers *workers = worker->all;
	struct mount *mount = workers->mount;
	size_t bytes = 0;
	ssize_t size = 0;

	rpcrdma_batch_begin(mount->client);
	for (int i = 0; i < BATCH_REQUESTS && bytes < BATCH_BYTES; i++) {
		size = serve_request(workers);
		if (size < 0)
			break;
		bytes += (size_t)size;
	}
	rpcrdma_batch_end(mount->client);

	if (size == -ENODEV || size == -ECONNABORTED) {
		ignore_requests(worker);
		atomic_store(&workers->session_ended, true);
		eventfd_write(mount->event_fd, 1);
	} else if (buffers_overflow() && !mount->stopping) {
		/* A WRITE cannot be read without its data, nor passed over. */
		ignore_requests(worker);
		worker->paused = true;
	}
}

static void end_pause_if_due(struct worker *worker)
{
	struct mount *mount = worker->all->mount;
	struct pollfd session = { .fd = fuse_session_fd(mount->session) };
	bool ended = poll(&session, 1, 0) > 0;

	if (ended || mount->stopping || !buffers_overflow())
		worker->paused = watch(worker, session.fd, SOURCE_FUSE) != 0;
}

/* Returns how many sources had something, or -1 when it is time to stop. */
static int serve_once(struct worker *worker, int timeout_ms)
{
	struct epoll_event events[NR_SOURCES];
	int count;

	if (worker->paused)
		end_pause_if_due(worker);
	if (worker->paused && timeout_ms < 0)
		timeout_ms = PAUSE_MS;
	count = epoll_wait(worker->epoll_fd, events, NR_SOURCES, timeout_ms);
	for (int i = 0; i < count; i++) {
		if (events[i].data.u32 == SOURCE_STOP)
			return -1;
		if (events[i].data.u32 == SOURCE_FUSE)
			serve_requests(worker);
		else
			rpcrdma_connection_progress(worker->all->mount->client,
						    worker->connection);
	}
	return MAX(count, 0);
}

/* The connection's descriptor stays silent, so even idle we must look. */
static void spin(struct worker *worker)
{
	uint64_t busy_at = 0;
	int count;

	while ((count = serve_once(worker,
				   now_ns() - busy_at < SPIN_NS ? 0 : 1)) >= 0)
		if (rpcrdma_connection_progress(worker->all->mount->client,
						worker->connection) > 0 ||
		    count)
			busy_at = now_ns();
}

static void *work(void *context)
{
	struct worker *worker = context;
	struct mount *mount = worker->all->mount;

	if (mount->settings->spin)
		spin(worker);
	else
		while (serve_once(worker, -1) >= 0)
			;
	receive_area_release(mount);
	return NULL;
}

static int worker_start(struct workers *workers, unsigned int connection)
{
	const struct mount *mount = workers->mount;
	struct worker *worker = &workers->each[connection];
	int rc;

	worker->all = workers;
	worker->connection = connection;
	worker->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	if (worker->epoll_fd < 0)
		return -errno;
	if (watch(worker, fuse_session_fd(mount->session), SOURCE_FUSE) ||
	    watch(worker, rpcrdma_connection_fd(mount->client, connection),
		  SOURCE_CONNECTION) ||
	    watch(worker, workers->stop_fd, SOURCE_STOP))
		rc = -errno;
	else
		rc = -pthread_create(&worker->thread, NULL, work, worker);
	if (rc)
		close(worker->epoll_fd);
	else
		workers->count++;
	return rc;
}

int mount_workers_start(struct mount *mount, struct workers **workers)
{
	unsigned int count = rpcrdma_connection_count(mount->client);
	struct workers *new =
		calloc(1, sizeof(*new) + count * sizeof(new->each[0]));
	int rc;

	if (!new)
		return -ENOMEM;
	new->mount = mount;
	new->stop_fd = eventfd(0, EFD_CLOEXEC);
	rc = new->stop_fd < 0 ? -errno : 0;
	for (unsigned int i = 0; !rc && i < count; i++)
		rc = worker_start(new, i);
	if (rc)
		mount_workers_stop(new);
	else
		*workers = new;
	return rc;
}

bool mount_workers_session_ended(const struct workers *workers)
{
	return atomic_load(&workers->session_ended);
}

void mount_workers_stop(struct workers *workers)
{
	if (!workers)
		return;
	eventfd_write(workers->stop_fd, 1);
	for (unsigned int i = 0; i < workers->count; i++) {
		pthread_join(workers->each[i].thread, NULL);
		close(workers->each[i].epoll_fd);
	}
	if (workers->stop_fd >= 0)
		close(workers->stop_fd);
	free(workers);
}
