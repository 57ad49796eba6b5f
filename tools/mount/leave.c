// SPDX-License-Identifier: BSD-3-Clause
#include "tools/mount/leave.h"

#include <errno.h>

#include "rpc/fs/setup.h"
#include "tools/common/clock.h"
#include "tools/mount/kernel-pages.h"
#include "tools/mount/log.h"
#include "tools/mount/notifier.h"
#include "tools/mount/session.h"
#include "tools/mount/waiters.h"

/* How long the server may be silent before we give up. */
#define GRACE_NS (1 * NS_PER_SEC)
#define GRACE_WITH_DATA_NS (5 * NS_PER_SEC)
#define DRAIN_STEP_MS 20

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

	rdmanfs_info(mount->cache->fs, &info);
	if (info.uncommitted_bytes || mount->cache->nr_writes ||
	    mount->cache->nr_silly_names)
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

static void mapping_written(struct fs_op *op, int status)
{
	if (status)
		log_lost_writes(op->inode, status);
	mount_of(op)->nr_write_backs--;
	fs_op_put(op);
}

static void write_mapping(struct fs_op *op, int status)
{
	(void)status;
	need_mappings_written(op, mapping_written);
}

static bool start_write_back(struct fs_file *file)
{
	struct mount *mount = mount_of(file->inode);
	struct request *job;

	if (!fs_file_allows(file, FS_READS | FS_WRITES))
		return true;
	job = request_create_internal(mount, file->inode, NULL);
	if (job) {
		mount->nr_write_backs++;
		fs_op_schedule(&job->op, write_mapping, 0);
	} else {
		log_lost_writes(file->inode, -ENOMEM);
	}
	return true;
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

	fs_files_for_each(mount->cache, start_write_back);
	while (mount->nr_write_backs && !mount_workers_session_ended(workers)) {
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
	/* It may be waiting for a lock of a caller who waits for us. */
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

	while (mount->cache->nr_ops) {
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
	session_close(mount);
	fs_cache_close_all(mount->cache);
	drain(mount);
}
