// SPDX-License-Identifier: BSD-3-Clause
#include "tools/mount/watch.h"

#include "rpc/fs/revalidate.h"
#include "tools/common/clock.h"
#include "tools/mount/kernel-listings.h"
#include "tools/mount/kernel-pages.h"
#include "tools/mount/read-ahead.h"
#include "tools/mount/unopened.h"

#define PERIOD_NS (100 * NS_PER_MS)
#define MAX_WATCHES 256
/* By then the library has made a file's writes stable, and a sync is free. */
#define IDLE_WRITER_NS (35 * NS_PER_SEC)

static void looked(struct fs_op *op, int status)
{
	mount_of(op)->nr_watches--;
	kernel_of(op->inode)->watch_after =
		now_ns() + (status ? op->cache->settings.files.max_ns : 0);
	kernel_pages_catch_up(op->inode);
	fs_op_put(op);
}

static void get_attr(struct fs_op *op, int status)
{
	(void)status;
	fs_need_attr(op, op->inode, looked);
}

static void sync_first(struct fs_op *op, int status)
{
	(void)status;
	fs_need_synced(op, op->inode, get_attr);
}

/* While we have unsynced writes, a change cannot be told from our own. */
static bool is_due(const struct fs_inode *inode)
{
	uint64_t now = now_ns();

	if (now < kernel_of(inode)->watch_after)
		return false;
	if (fs_inode_has_writes(inode))
		return inode->unsynced_since &&
		       inode->written_at + IDLE_WRITER_NS < now;
	return kernel_of(inode)->has_pages && now >= inode->valid_until &&
	       !mount_of(inode)->reads_check;
}

static bool look_at(struct fs_file *file)
{
	struct fs_inode *inode = file->inode;
	struct mount *mount = mount_of(inode);
	struct fs_op *op;

	read_ahead_review(inode);
	if (mount->lost_at || mount->nr_watches >= MAX_WATCHES)
		return false;
	op = is_due(inode) ? fs_op_create(inode->cache) : NULL;
	if (!op) {
		kernel_pages_catch_up(inode);
		return true;
	}
	mount->nr_watches++;
	kernel_of(inode)->watch_after = UINT64_MAX;
	op->inode = fs_inode_get(inode);
	op->cred = file->cred;
	fs_op_schedule(op, sync_first, 0);
	return true;
}

void watch_open_files(struct mount *mount)
{
	uint64_t now = now_ns();

	if (now < mount->watched_at + PERIOD_NS)
		return;
	mount->watched_at = now;
	close_kept_files(mount);
	kernel_listings_watch(mount);
	fs_files_for_each(mount->cache, look_at);
}
