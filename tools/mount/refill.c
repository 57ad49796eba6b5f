// SPDX-License-Identifier: BSD-3-Clause
#include "tools/mount/refill.h"

#include <stdatomic.h>
#include <sys/param.h>
#include <unistd.h>

#include "tools/common/clock.h"
#include "tools/mount/caller.h"
#include "tools/mount/notifier.h"

#define LOOK_AGAIN_NS (50 * NS_PER_US)

struct last_page {
	struct mount *mount;
	struct node *node;
	off_t offset;
	_Atomic pid_t thread;
	atomic_bool dropped;
};

void refill_note(const struct request *rq)
{
	struct kernel_inode *kernel = &rq->node->kernel;
	uint64_t end = rq->io.offset + rq->io.size;

	if (!kernel->filled_end) {
		kernel->filled_by = rq->pid;
		kernel->filled_start = rq->io.offset;
	} else if (kernel->filled_by != rq->pid) {
		kernel->filled_by = 0;
	}
	kernel->filled_start = MIN(kernel->filled_start, rq->io.offset);
	kernel->filled_end = MAX(kernel->filled_end, end);
}

/* The kernel drops pages by itself for a direct write, and with "noac". */
static bool may_have_been_refilled(const struct request *rq)
{
	const struct kernel_inode *kernel = &rq->node->kernel;

	return (kernel->dropped || rq->io.direct ||
		rq->mount->settings->reads_check) &&
	       (!rq->pid || kernel->filled_by != rq->pid) &&
	       kernel->filled_start < rq->io.offset + rq->io.size &&
	       rq->io.offset < kernel->filled_end;
}

static void *drop_last_page(void *context)
{
	struct last_page *page = context;
	struct mount *mount = page->mount;

	page->thread = gettid();
	fuse_lowlevel_notify_inval_inode(
		mount->session, node_id(mount, page->node), page->offset, 1);
	mount_lock(mount);
	page->node->kernel.drops--;
	node_put(mount, page->node);
	mount_unlock(mount);
	page->dropped = true;
	return NULL;
}

/*
 * A writer keeps its last page locked until we answer if that page had no
 * contents, and then nobody can have read into it. Only trying tells, so
 * another thread tries, and we answer once it is done or stuck.
 */
static void drop_again(struct request *rq)
{
	struct mount *mount = rq->mount;
	uint64_t end = rq->io.kernel_offset + rq->io.size;
	off_t start = rq->io.moved ? 0 : (off_t)rq->io.offset;
	struct last_page last = {
		.mount = mount,
		.node = rq->node,
		.offset = (off_t)((end - 1) & -(uint64_t)getpagesize()),
	};
	pthread_t thread;
	int rc;

	if (start < last.offset)
		fuse_lowlevel_notify_inval_inode(mount->session,
						 node_id(mount, rq->node),
						 start, last.offset - start);
	mount_lock(mount);
	rc = -pthread_create(&thread, NULL, drop_last_page, &last);
	if (!rc)
		node_get(rq->node)->kernel.drops++;
	mount_unlock(mount);
	while (!rc && !last.dropped &&
	       !(last.thread && own_thread_is_stuck(last.thread)))
		sleep_until(now_ns() + LOOK_AGAIN_NS);
	request_done(rq, rc);
	if (!rc)
		pthread_join(thread, NULL);
}

static void next_write_may_begin(struct request *rq, int status)
{
	struct kernel_inode *kernel = &rq->node->kernel;

	/* The data is written, so the best that is left is a later drop. */
	if (status)
		node_outdate(rq->node);
	kernel->dropped = kernel->drops;
	kernel->filled_end = 0;
	request_resume(rq, 0);
}

void need_no_refill(struct request *rq, step_fn next)
{
	rq->resume = next;
	if (rq->io.moved || may_have_been_refilled(rq))
		notifier_run(rq, NOTIFY_AT_ONCE, drop_again,
			     next_write_may_begin);
	else
		next_write_may_begin(rq, 0);
}
