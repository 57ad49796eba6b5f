// SPDX-License-Identifier: BSD-3-Clause
#include "tools/mount/retries.h"

#include <stdlib.h>

#include "tools/common/clock.h"

/* The kernel can end the walk by itself, and then nothing more comes. */
#define RETRY_PATIENCE_NS (5 * NS_PER_SEC)

struct retry {
	struct cds_list_head link;
	pid_t thread;
	const struct fs_stub *stub; /* only compared; its node id may change */
	uint64_t until;
};

static void retry_destroy(struct retry *retry)
{
	cds_list_del(&retry->link);
	free(retry);
}

void retry_expect(const struct request *rq, const struct fs_inode *inode)
{
	struct retry *retry = rq->req ? malloc(sizeof(*retry)) : NULL;
	struct mount *mount = mount_of(inode);

	if (!retry)
		return;
	retry->thread = rq->pid;
	retry->stub = inode->stub;
	retry->until = now_ns() + RETRY_PATIENCE_NS;
	pthread_mutex_lock(&mount->lock);
	cds_list_add_tail(&retry->link, &mount->retries);
	pthread_mutex_unlock(&mount->lock);
}

bool retry_take(const struct request *rq, const struct fs_inode *inode)
{
	struct mount *mount = mount_of(&rq->op);
	struct retry *retry, *next;
	bool here = false;

	pthread_mutex_lock(&mount->lock);
	cds_list_for_each_entry_safe(retry, next, &mount->retries, link) {
		if (retry->until < rq->started) {
			retry_destroy(retry);
		} else if (retry->thread == rq->pid) {
			here = !inode || retry->stub == inode->stub;
			retry_destroy(retry);
			break;
		}
	}
	pthread_mutex_unlock(&mount->lock);
	return here;
}

bool retry_by_another_is_due(const struct request *rq,
			     const struct fs_inode *inode)
{
	struct mount *mount = mount_of(inode);
	const struct retry *retry;
	bool due = false;

	pthread_mutex_lock(&mount->lock);
	cds_list_for_each_entry(retry, &mount->retries, link)
		due |= retry->stub == inode->stub && retry->thread != rq->pid &&
		       retry->until >= rq->started;
	pthread_mutex_unlock(&mount->lock);
	return due;
}

void retries_destroy(struct mount *mount)
{
	struct retry *retry, *next;

	cds_list_for_each_entry_safe(retry, next, &mount->retries, link)
		retry_destroy(retry);
}
