// SPDX-License-Identifier: BSD-3-Clause
#include "tools/mount/leave.h"

#include <errno.h>

#include "tools/common/clock.h"
#include "tools/mount/file.h"
#include "tools/mount/guard.h"
#include "tools/mount/kernel-pages.h"
#include "tools/mount/log.h"
#include "tools/mount/notifier.h"
#include "tools/mount/session.h"
#include "tools/mount/waiters.h"

/* How long the server may be silent before we give up. */
#define GRACE_NS (1 * NS_PER_SEC)
#define GRACE_WITH_DATA_NS (5 * NS_PER_SEC)
#define DRAIN_STEP_MS 20

static void release_files(struct mount *mount)
{
	struct open_file *file, *next;

	mount_lock(mount);
	cds_list_for_each_entry_safe(file, next, &mount->files, in_mount)
		file_release(file);
	mount_unlock(mount);
}

static uint64_t bytes_received(const struct mount *mount)
{
	uint64_t count = 0;

	for (unsigned int i = 0; i < RPCRDMA_MAX_STATS; i++) {
		struct rpcrdma_op_stats stats = { .size = sizeof(stats) };

		if (!rpcrdma_op_stats(mount->client, i, &stats))
			count += stats.bytes_received;
	}
	return count;
}

static uint64_t grace_ns(const struct mount *mount)
{
	struct rdmanfs_info info = { .size = sizeof(info) };

	rdmanfs_info(mount->fs, &info);
	if (info.uncommitted_bytes || mount->nr_writes || mount->nr_silly_names)
		return GRACE_WITH_DATA_NS;
	return GRACE_NS;
}

struct silence {
	uint64_t answered;
	uint64_t since;
};

static bool has_lasted(const struct mount *mount, struct silence *silence,
		       uint64_t grace)
{
	uint64_t count = bytes_received(mount);

	if (count != silence->answered)
		*silence = (struct silence){ count, now_ns() };
	return now_ns() - silence->since > grace;
}

static void mapping_written(struct request *rq, int status)
{
	if (status)
		log_lost_writes(rq->mount, rq->node, status);
	rq->mount->nr_write_backs--;
	request_destroy(rq);
}

static void start_write_backs(struct mount *mount)
{
	struct open_file *file;

	mount_lock(mount);
	cds_list_for_each_entry(file, &mount->files, in_mount) {
		struct request *rq;

		if (!file_allows(file, FILE_READS | FILE_WRITES))
			continue;
		rq = request_create_internal(mount);
		if (!rq) {
			log_lost_writes(mount, file->node, -ENOMEM);
			continue;
		}
		rq->node = node_get(file->node);
		mount->nr_write_backs++;
		need_mappings_written(rq, mapping_written);
	}
	mount_unlock(mount);
}

static size_t write_backs_left(struct mount *mount)
{
	size_t count;

	mount_lock(mount);
	count = mount->nr_write_backs;
	mount_unlock(mount);
	return count;
}

/*
 * Takes what has been stored through mappings. Since no READ is served any
 * more, a later store faults. If the server is silent for too long the writes
 * fail, which ends the wait and is logged.
 */
static void write_back_mappings(struct mount *mount,
				const struct workers *workers)
{
	struct silence silence = { .since = now_ns() };

	start_write_backs(mount);
	while (write_backs_left(mount) &&
	       !mount_workers_session_ended(workers)) {
		if (has_lasted(mount, &silence, GRACE_WITH_DATA_NS))
			rpcrdma_shutdown(mount->client);
		waiters_fail_all(mount, false);
		sleep_until(now_ns() + NS_PER_MS);
	}
}

static void stop_threads(struct mount *mount, struct workers *workers)
{
	mount->stopping = true;
	waiters_fail_all(mount, false);
	if (workers && !mount_workers_session_ended(workers))
		write_back_mappings(mount, workers);
	/* It may be waiting for a lock whose holder is waiting for us. */
	while (mount->notifier && !notifier_stop(mount->notifier)) {
		waiters_fail_all(mount, true);
		sleep_until(now_ns() + NS_PER_MS);
	}
	mount_workers_stop(workers);
	waiters_fail_all(mount, true);
}

/* Finishes writes, closes and removals, for as long as the server answers. */
static void drain(struct mount *mount)
{
	struct silence silence = { .since = now_ns() };

	while (mount->nr_requests) {
		if (has_lasted(mount, &silence, grace_ns(mount)))
			rpcrdma_shutdown(mount->client);
		rpcrdma_progress(mount->client, DRAIN_STEP_MS);
	}
	if (mount->lost_at)
		rpcrdma_shutdown(mount->client);
}

void leave(struct mount *mount, struct workers *workers)
{
	stop_threads(mount, workers);
	guard_stop(mount->guard);
	session_close(mount);
	release_files(mount);
	drain(mount);
}
