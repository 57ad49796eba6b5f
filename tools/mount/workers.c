// SPDX-License-Identifier: BSD-3-Clause
/*
 * Each connection has a worker, which sleeps on it and on the FUSE device, and
 * takes a request from the kernel to the wire and its reply back with no
 * hand-off. The rest of the workers are spares, who take the same turns.
 */
#include "tools/mount/workers.h"

#include <errno.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/param.h>
#include <unistd.h>

#include "tools/common/clock.h"
#include "tools/mount/buffers.h"
#include "tools/mount/intake.h"
#include "tools/mount/placement.h"
#include "tools/mount/spares.h"

/* While requests keep coming: batches between looks at the descriptors. */
#define TURNS_BETWEEN_LOOKS 32
/* With wait=spin: how long after the last work. */
#define SPIN_NS (100 * NS_PER_MS)
/* While it reads no requests: how often a worker sees whether it may again. */
#define PAUSE_MS 10
#define GATE_PAUSE_MS 1
#define PLACEMENT_PERIOD_NS NS_PER_SEC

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
	struct placement placement; /* the main thread's */
};

struct workers {
	struct mount *mount;
	int stop_fd;
	atomic_bool session_ended;
	uint64_t placed_at;
	unsigned int nr_spares;
	unsigned int count;
	struct worker each[];
};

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

/* A WRITE cannot be read without its data, nor passed over. */
static bool must_pause(const struct mount *mount)
{
	return (buffers_overflow() && !mount->stopping) ||
	       intake_is_shut(mount);
}

static int take_replies(struct mount *mount, unsigned int connection,
			bool may_sleep)
{
	int count;

	spares_begin_sharing();
	count = may_sleep ?
			rpcrdma_connection_progress(mount->client, connection) :
			rpcrdma_connection_poll(mount->client, connection);
	spares_end_sharing(mount);
	return count;
}

static bool take_spare_turn(struct mount *mount, unsigned int spare)
{
	unsigned int connections = rpcrdma_connection_count(mount->client);
	struct batch batch = { 0 };

	if (!must_pause(mount))
		intake_batch(mount, NULL, &batch);

	return take_replies(mount, spare % connections, false) > 0 ||
	       batch.count;
}

static void serve_requests(struct worker *worker)
{
	struct workers *workers = worker->all;
	struct mount *mount = workers->mount;
	struct batch batch;

	for (int turn = 1; turn <= TURNS_BETWEEN_LOOKS; turn++) {
		intake_batch(mount,
			     spares_can_help(mount) ? spares_call_one : NULL,
			     &batch);
		if (!batch.full || must_pause(mount))
			break;
		take_replies(mount, worker->connection, false);
	}
	if (batch.mount_gone) {
		ignore_requests(worker);
		atomic_store(&workers->session_ended, true);
		eventfd_write(mount->event_fd, 1);
	} else if (must_pause(mount)) {
		ignore_requests(worker);
		worker->paused = true;
	}
}

static void end_pause_if_due(struct worker *worker)
{
	struct mount *mount = worker->all->mount;
	struct pollfd session = { .fd = fuse_session_fd(mount->session) };
	bool ended = poll(&session, 1, 0) > 0;

	if (ended || !must_pause(mount))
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
		timeout_ms = worker->all->mount->gate == GATE_OPEN ?
				     PAUSE_MS :
				     GATE_PAUSE_MS;
	count = epoll_wait(worker->epoll_fd, events, NR_SOURCES, timeout_ms);
	for (int i = 0; i < count; i++) {
		if (events[i].data.u32 == SOURCE_STOP)
			return -1;
		if (events[i].data.u32 == SOURCE_FUSE)
			serve_requests(worker);
		else
			take_replies(worker->all->mount, worker->connection,
				     true);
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
		if (take_replies(worker->all->mount, worker->connection, true) >
			    0 ||
		    count)
			busy_at = now_ns();
}

static void *work(void *context)
{
	struct worker *worker = context;
	struct mount *mount = worker->all->mount;

	pthread_setname_np(pthread_self(), "rdmanfs-worker");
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
	new->nr_spares = MAX(mount->settings->workers, count) - count;
	new->stop_fd = eventfd(0, EFD_CLOEXEC);
	rc = new->stop_fd < 0 ? -errno : 0;
	if (!rc)
		rc = spares_start(mount, new->nr_spares, take_spare_turn);
	for (unsigned int i = 0; !rc && i < count; i++)
		rc = worker_start(new, i);
	if (rc)
		mount_workers_stop(new);
	else
		*workers = new;
	return rc;
}

/* With it go the spares that take turns on its connection. */
static void place(struct worker *worker)
{
	struct rpcrdma_connection_info info = { .size = sizeof(info) };
	const struct workers *all = worker->all;
	cpu_set_t cpus;

	if (rpcrdma_connection_info(all->mount->client, worker->connection,
				    &info) ||
	    !placement_changes(&worker->placement, &info, PLACEMENT_SYSFS,
			       &cpus))
		return;
	pthread_setaffinity_np(worker->thread, sizeof(cpus), &cpus);
	for (unsigned int spare = worker->connection; spare < all->nr_spares;
	     spare += all->count)
		pthread_setaffinity_np(spares_thread(all->mount, spare),
				       sizeof(cpus), &cpus);
}

void mount_workers_place(struct workers *workers)
{
	uint64_t now = now_ns();

	if (now < workers->placed_at + PLACEMENT_PERIOD_NS)
		return;
	workers->placed_at = now;
	for (unsigned int i = 0; i < workers->count; i++)
		place(&workers->each[i]);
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
	spares_stop(workers->mount);
	if (workers->stop_fd >= 0)
		close(workers->stop_fd);
	free(workers);
}
