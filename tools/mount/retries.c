// SPDX-License-Identifier: BSD-3-Clause
#include "tools/mount/retries.h"

#include <stdlib.h>

#include "tools/common/clock.h"
#include "tools/mount/board.h"

/* The kernel can end the walk by itself, and then nothing more comes. */
#define RETRY_PATIENCE_NS (5 * NS_PER_SEC)

struct retry {
	struct cds_list_head link;
	pid_t thread;
	const struct fs_stub *stub; /* only compared; its node id may change */
	uint64_t until;
	struct retry_record *record; /* or NULL */
};

static void retry_destroy(const struct mount *mount, struct retry *retry)
{
	ledger_remove(mount->ledger, retry->record);
	cds_list_del(&retry->link);
	free(retry);
}

static void add(struct mount *mount, const struct retry *wanted)
{
	struct retry *retry = malloc(sizeof(*retry));

	if (!retry) {
		ledger_remove(mount->ledger, wanted->record);
		return;
	}
	*retry = *wanted;
	pthread_mutex_lock(&mount->lock);
	cds_list_add_tail(&retry->link, &mount->retries);
	pthread_mutex_unlock(&mount->lock);
}

void retry_expect(const struct request *rq, struct fs_inode *inode)
{
	struct retry retry = { .thread = rq->pid,
			       .stub = inode->stub,
			       .until = now_ns() + RETRY_PATIENCE_NS };
	struct mount *mount = mount_of(inode);

	if (!rq->req)
		return;
	if (!node_obtain(inode))
		retry.record = ledger_add(mount->ledger, sizeof(*retry.record));
	if (retry.record) {
		retry.record->thread = retry.thread;
		retry.record->until = retry.until;
		retry.record->node = node_ref(inode);
		retry.record->opened =
			rq->retry ? rq->retry->opened : retry.record->node;
		retry.record->made_by = rq->unique;
		ledger_publish(retry.record, RECORD_RETRY);
	}
	add(mount, &retry);
}

/* Whether the answer that led to it was given, and the next one was not. */
static bool is_due(const struct retry_record *record,
		   const struct backlog *backlog)
{
	return !backlog_has(backlog, record->made_by) &&
	       (!record->taken_by || backlog_has(backlog, record->taken_by));
}

/* The kernel has none, and a notice now would make it ignore the retry's. */
static void note_attr_recalled(const struct mount *mount, ledger_ref ref)
{
	struct node_record *node = node_at(mount, ref);
	struct fs_inode *inode =
		node && node->lookups ? node_inode(mount, node) : NULL;

	if (!inode)
		return;
	fs_hold(inode);
	if (S_ISREG(inode->attr.mode))
		kernel_of(inode)->attr_until = 0;
	fs_unhold(inode);
	fs_inode_put(inode);
}

void retries_inherit(struct mount *mount, const struct backlog *backlog)
{
	uint64_t until = now_ns() + RETRY_PATIENCE_NS;
	struct retry_record *record;

	ledger_for_each(record, mount->ledger, RECORD_RETRY) {
		if (record->until < mount->board->pause_began ||
		    !is_due(record, backlog)) {
			ledger_remove(mount->ledger, record);
			continue;
		}
		record->until = until;
		note_attr_recalled(mount, record->opened);
		add(mount, &(struct retry){
				   .thread = record->thread,
				   .stub = node_stub(
					   mount, node_at(mount, record->node)),
				   .until = until,
				   .record = record,
			   });
	}
}

/* The request keeps the record, in case it is sent again. */
bool retry_take(struct request *rq, const struct fs_inode *inode)
{
	struct mount *mount = mount_of(&rq->op);
	struct retry *retry, *next;
	bool here = false;

	pthread_mutex_lock(&mount->lock);
	cds_list_for_each_entry_safe(retry, next, &mount->retries, link) {
		if (retry->until < rq->started) {
			retry_destroy(mount, retry);
		} else if (retry->thread == rq->pid) {
			here = !inode || retry->stub == inode->stub;
			rq->retry = retry->record;
			if (rq->retry)
				rq->retry->taken_by = rq->unique;
			retry->record = NULL;
			retry_destroy(mount, retry);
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
		retry_destroy(mount, retry);
}
