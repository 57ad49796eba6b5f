// SPDX-License-Identifier: BSD-3-Clause
/*
 * One timer visits every open inode. A write that is being gathered is sent by
 * the second sweep that sees it, and an inode is committed by the fifteenth.
 */
#include "rpc/nfs/write/sweep.h"

#include "rpc/nfs/core/inode.h"
#include "rpc/nfs/write/writeback.h"

#define SWEEP_MS 2000
#define SWEEPS_TO_COMMIT 15

static void sweep_inode(struct nfs_writeback *wb, bool urgent)
{
	if (!wb->early_writes)
		return;
	pthread_mutex_lock(&wb->lock);
	urgent = urgent || ++wb->age >= SWEEPS_TO_COMMIT;
	if (urgent || !wb->gather_is_new)
		wb->gather = NULL;
	if (urgent)
		wb->commit_after = wb->last_number;
	wb->gather_is_new = false;
	nfs_writeback_run_and_unlock(wb);
}

static int age_inode(struct nfs_inode *inode)
{
	sweep_inode(inode->writeback, false);
	return 0;
}

static int commit_inode(struct nfs_inode *inode)
{
	sweep_inode(inode->writeback, true);
	return 0;
}

void nfs_sweep(struct rdmanfs *fs)
{
	nfs_inode_for_each_open(fs, age_inode);
}

static void run_sweep(struct rpcrdma_task *task)
{
	struct rdmanfs *fs = caa_container_of(task, struct rdmanfs, sweep.task);

	nfs_sweep(fs);
	fs->sweep.scheduled = false;
	if (fs->early_writes)
		nfs_sweep_soon(fs);
}

static void run_urgent_sweep(struct rpcrdma_task *task)
{
	struct rdmanfs *fs =
		caa_container_of(task, struct rdmanfs, urgent_sweep.task);

	fs->urgent_sweep.scheduled = false;
	nfs_inode_for_each_open(fs, commit_inode);
}

static void schedule(struct rdmanfs *fs, struct nfs_single_task *single,
		     void (*run)(struct rpcrdma_task *), unsigned int delay_ms)
{
	if (single->scheduled || atomic_exchange(&single->scheduled, true))
		return;
	single->task.run = run;
	rpcrdma_defer_internal(fs->client, &single->task, delay_ms);
}

void nfs_sweep_soon(struct rdmanfs *fs)
{
	schedule(fs, &fs->sweep, run_sweep, SWEEP_MS);
}

void nfs_sweep_urgently(struct rdmanfs *fs)
{
	schedule(fs, &fs->urgent_sweep, run_urgent_sweep, 0);
}
