// SPDX-License-Identifier: BSD-3-Clause
#include "rpc/nfs/write/state.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>

/* Of each kind: as many as the usual budget can have copies. */
#define KEPT (NFS_BUDGET_BYTES / NFS_COPY_OVERHEAD)

int nfs_write_freelists_create(struct rdmanfs *fs)
{
	struct nfs_write_freelists *lists = malloc(sizeof(*lists));

	if (!lists)
		return -ENOMEM;
	freelist_init(&lists->writes, sizeof(struct nfs_write), KEPT);
	freelist_init(&lists->rpcs,
		      sizeof(struct nfs_write_rpc) + fs->version->op_size,
		      KEPT);
	freelist_init(&lists->ranges, sizeof(struct range), KEPT);
	fs->freelists = lists;
	return 0;
}

void nfs_write_freelists_destroy(struct rdmanfs *fs)
{
	if (!fs->freelists)
		return;
	freelist_destroy(&fs->freelists->writes);
	freelist_destroy(&fs->freelists->rpcs);
	freelist_destroy(&fs->freelists->ranges);
	free(fs->freelists);
}

struct nfs_writeback *nfs_writeback_create(struct nfs_inode *inode,
					   unsigned int errors)
{
	const struct nfs_version *version = inode->fs->version;
	size_t slots = howmany(version->inode_size, sizeof(max_align_t));
	struct nfs_writeback *wb =
		calloc(1, sizeof(*wb) + slots * sizeof(max_align_t) +
				  version->op_size);

	if (!wb)
		return NULL;
	wb->commit.fs = inode->fs;
	wb->commit.proc = NFS_COMMIT;
	wb->commit.internal = true;
	wb->commit.state = wb->version_state + slots;
	wb->inode = inode;
	wb->errors_reported = errors;
	wb->low = UINT64_MAX;
	wb->stream_at = UINT64_MAX;
	pthread_mutex_init(&wb->lock, NULL);
	CDS_INIT_LIST_HEAD(&wb->unsettled);
	CDS_INIT_LIST_HEAD(&wb->queued);
	CDS_INIT_LIST_HEAD(&wb->sent);
	CDS_INIT_LIST_HEAD(&wb->settled);
	CDS_INIT_LIST_HEAD(&wb->lost);
	CDS_INIT_LIST_HEAD(&wb->flushers);
	CDS_INIT_LIST_HEAD(&wb->syncers);
	range_map_init(&wb->uncommitted, &wb->settled,
		       &inode->fs->freelists->ranges);
	wb->uncommitted.ledger = inode->fs->ledger;
	return wb;
}

void nfs_writeback_destroy(struct nfs_writeback *wb)
{
	if (!wb)
		return;
	pthread_mutex_destroy(&wb->lock);
	free(wb);
}

uint64_t nfs_writeback_answered_locked(const struct nfs_writeback *wb)
{
	const struct cds_list_head *list = &wb->sent;

	if (list->next == list)
		list = &wb->queued;
	if (list->next == list)
		return wb->last_number;
	return cds_list_first_entry(list, struct nfs_write, queue_link)
		       ->number -
	       1;
}

bool nfs_writeback_may_be_unstable_locked(const struct nfs_writeback *wb,
					  uint64_t start, uint64_t end)
{
	const struct nfs_write *write;

	cds_list_for_each_entry(write, &wb->unsettled, link)
		if (write->early && start < write->bytes.end &&
		    write->bytes.start < end)
			return true;
	return false;
}
