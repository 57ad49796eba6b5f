// SPDX-License-Identifier: BSD-3-Clause
#include "tools/mount/watch.h"

#include "tools/common/clock.h"
#include "tools/mount/kernel-pages.h"
#include "tools/mount/need.h"
#include "tools/mount/sync.h"

#define PERIOD_NS (100 * NS_PER_MS)
#define MAX_WATCHES 256
/* By then the library has made a file's writes stable, and a sync is free. */
#define IDLE_WRITER_NS (35 * NS_PER_SEC)

static void looked(struct request *rq, int status)
{
	struct mount *mount = rq->mount;

	mount->nr_watches--;
	rq->node->watch_after =
		now_ns() + (status ? mount->settings->file_time.max_ns : 0);
	kernel_pages_catch_up(rq->node);
	request_destroy(rq);
}

static void get_attr(struct request *rq, int status)
{
	(void)status;
	need_attr(rq, rq->node, looked);
}

/* While we have unsynced writes, a change cannot be told from our own. */
static bool is_due(const struct open_file *file, uint64_t now)
{
	const struct node *node = file->node;

	if (now < node->watch_after)
		return false;
	if (node->writers)
		return file->dirty && file->written_at + IDLE_WRITER_NS < now;
	return node->kernel.has_pages && now >= node->valid_until &&
	       !node->mount->settings->reads_check;
}

static void look_at(struct open_file *file)
{
	struct node *node = file->node;
	struct request *rq = request_create_internal(node->mount);

	if (!rq)
		return;
	node->mount->nr_watches++;
	node->watch_after = UINT64_MAX;
	rq->node = node_get(node);
	rq->cred = file->cred;
	need_synced(rq, node, get_attr);
}

void watch_open_files(struct mount *mount)
{
	uint64_t now = now_ns();
	struct open_file *file;

	if (now < mount->watched_at + PERIOD_NS)
		return;
	mount->watched_at = now;
	mount_lock(mount);
	cds_list_for_each_entry(file, &mount->files, in_mount) {
		if (mount->lost_at || mount->nr_watches >= MAX_WATCHES)
			break;
		if (is_due(file, now))
			look_at(file);
		else
			kernel_pages_catch_up(file->node);
	}
	mount_unlock(mount);
}
