// SPDX-License-Identifier: BSD-3-Clause
#include "rpc/nfs/write/replay.h"

#include <stdlib.h>
#include <sys/param.h>

#include "rpc/nfs/core/inode.h"
#include "rpc/nfs/write/journal.h"
#include "rpc/nfs/write/queue.h"
#include "rpc/nfs/write/sweep.h"
#include "rpc/nfs/write/writeback.h"

static int by_order(const void *a, const void *b)
{
	uint64_t first = (*(struct ledger_extent *const *)a)->order;
	uint64_t second = (*(struct ledger_extent *const *)b)->order;

	return (first > second) - (first < second);
}

/* It keeps its order, in case we are killed before the others are copied. */
static struct nfs_write *copy_again(struct rdmanfs_file *file,
				    const struct ledger_extent *old)
{
	struct rdmanfs *fs = file->fs;
	uint64_t size = old->end - old->start;
	const void *data = ledger_inherited_data(
		fs->ledger, old->data, old->start - old->origin, size);
	struct ledger_extent moved = *old;
	struct nfs_write *write = NULL;
	struct nfs_copy copy;

	if (!data || !size || !nfs_copy_alloc_beyond_limit(fs, size, &copy))
		return NULL;
	moved.data = ledger_ref_of(fs->ledger, memcpy(copy.data, data, size));
	moved.origin = old->start;
	copy.extent =
		nfs_journal_add_part(fs->ledger, &moved, old->start, old->end);
	if (copy.extent)
		write = nfs_write_create(file, copy.data, old->start, old->end);
	if (!write) {
		nfs_copy_free(fs, &copy);
		return NULL;
	}
	write->copy = copy;
	write->buffered = true;
	write->early = true;
	return write;
}

static void replay(struct rdmanfs_file *file, const struct ledger_extent *old)
{
	struct nfs_writeback *wb = file->inode->writeback;
	struct nfs_write *write = copy_again(file, old);

	if (!write) {
		nfs_inode_count_error(file->inode, -EIO);
		return;
	}
	pthread_mutex_lock(&wb->lock);
	nfs_write_enqueue_locked(write);
	wb->low = MIN(wb->low, write->bytes.start);
	wb->high = MAX(wb->high, write->bytes.end);
	pthread_mutex_unlock(&wb->lock);
}

/*
 * Nothing is sent until the old extents have gone: one could otherwise outlast
 * a later write of its bytes.
 */
int nfs_writes_replay(struct rdmanfs *fs, const struct nfs_heirs *files)
{
	struct ledger_extent **extents, *extent;
	size_t count = 0, most;

	ledger_inherited(fs->ledger, LEDGER_EXTENT, &most);
	if (!most)
		return 0;
	extents = calloc(most, sizeof(struct ledger_extent *));
	if (!extents)
		return -ENOMEM;
	ledger_for_each(extent, fs->ledger, LEDGER_EXTENT)
		extents[count++] = extent;
	qsort(extents, count, sizeof(struct ledger_extent *), by_order);
	for (size_t i = 0; i < count; i++) {
		struct rdmanfs_file *file =
			nfs_heir_of(files, extents[i]->file);

		if (file)
			replay(file, extents[i]);
		ledger_remove(fs->ledger, extents[i]);
	}
	free(extents);
	nfs_sweep_urgently(fs);
	nfs_sweep_soon(fs);
	return 0;
}
