// SPDX-License-Identifier: BSD-3-Clause
#include "tools/mount/kernel-attr.h"

#include <sys/param.h>
#include <sys/stat.h>

#include "tools/common/clock.h"
#include "tools/mount/caller.h"
#include "tools/mount/file.h"
#include "tools/mount/kernel-pages.h"
#include "tools/mount/notifier.h"

/* Each answer can be spoilt by another caller's write or lock. */
#define MAX_SIZE_TRIES 4

static bool will_be_heeded(const struct request *rq, struct node *node)
{
	return rq->started > node->kernel.disturbed_at && !node->kernel.drops &&
	       cds_list_empty(&node->writes);
}

static void note_size(const struct request *rq, struct node *node)
{
	struct kernel_inode *kernel = &node->kernel;

	kernel->safe_size = node->attr.size;
	if (!kernel_size_in_doubt(node) || !will_be_heeded(rq, node))
		return;
	kernel->may_be_long = false;
	/* Without a writer there is a surer way, which the next open takes. */
	if (node_file_for(node, FILE_WRITES))
		kernel->may_be_short = false;
}

double kernel_attr_tell(const struct request *rq, struct node *node,
			struct stat *st)
{
	uint64_t now = now_ns();

	node_stat(rq->mount, node, st);
	if (kernel_pages_lag(node)) {
		st->st_size = (off_t)MIN((uint64_t)st->st_size,
					 node->kernel.safe_size);
		return 0;
	}
	note_size(rq, node);
	/* The times will change when our writes arrive. */
	if (node->writers || now >= node->valid_until)
		return 0;
	node->kernel.attr_until = node->valid_until;
	return (double)(node->valid_until - now) / NS_PER_SEC;
}

void kernel_attr_disturbed(struct node *node)
{
	node->kernel.attr_until = 0;
	node->kernel.disturbed_at = now_ns();
}

void kernel_attr_recall(struct node *node)
{
	const struct mount *mount = node->mount;

	if (!mount->session || node->kernel.attr_until <= now_ns())
		return;
	fuse_lowlevel_notify_inval_inode(mount->session, node_id(mount, node),
					 -1, 0);
	kernel_attr_disturbed(node);
}

static void doubt_appends(struct node *node, uint64_t size)
{
	struct open_file *file;

	cds_list_for_each_entry(file, &node->files, in_node)
		file->least_size = MIN(file->least_size, size);
}

/* The kernel has yet to count the writes that we have not answered. */
static uint64_t size_told(struct node *node)
{
	uint64_t size = MIN(node->attr.size, node->kernel.safe_size);
	struct request *write;

	cds_list_for_each_entry(write, &node->writes, io.link)
		if (!write->mapped)
			size = write->io.direct ?
				       0 :
				       MIN(size, write->io.kernel_offset);
	return size;
}

void kernel_size_overtaken(struct node *node, uint64_t size)
{
	struct kernel_inode *kernel = &node->kernel;

	if (!node->lookups || !S_ISREG(node->attr.mode))
		return;
	kernel->may_be_short |= size > node->attr.size;
	kernel->may_be_long |= size < node->attr.size;
	doubt_appends(node, MIN(size, size_told(node)));
}

void kernel_size_lost(struct node *node)
{
	node->kernel.may_be_short = true;
	node->kernel.may_be_long = true;
	doubt_appends(node, 0);
}

void kernel_size_set(struct node *node, uint64_t size)
{
	struct kernel_inode *kernel = &node->kernel;
	struct open_file *file;

	cds_list_for_each_entry(file, &node->files, in_node)
		if (file->least_size != SIZE_NEVER_IN_DOUBT)
			file->least_size = MIN(file->least_size, size);
	kernel->safe_size = size;
	kernel->may_be_short = size < node->attr.size;
	kernel->may_be_long = size > node->attr.size;
}

void kernel_size_cut(const struct request *rq, uint64_t size)
{
	struct node *node = rq->node;

	if (size < node->attr.size) {
		node->kernel.may_be_short = true;
		doubt_appends(node, MIN(size, size_told(node)));
		/* Unless a write of ours is the cause, the file has shrunk. */
		if (!node->writers && rq->sent > node->updated_at)
			node_expire(node);
	} else if (size == node->attr.size && will_be_heeded(rq, node)) {
		node->kernel.may_be_long = false;
	}
}

bool kernel_size_in_doubt(const struct node *node)
{
	return node->kernel.may_be_short || node->kernel.may_be_long;
}

static void stat_for_caller(struct request *rq)
{
	request_done(
		rq, caller_refresh_file(rq->pid, rq->mount->device, rq->inode));
}

static void tell_size(struct request *rq, int possible)
{
	if (possible <= 0 || rq->abandoned || !kernel_size_in_doubt(rq->node) ||
	    rq->size_tries++ == MAX_SIZE_TRIES) {
		request_resume(rq, 0);
		return;
	}
	rq->inode = inode_number(rq->mount, &rq->node->attr);
	notifier_run(rq, NOTIFY_AT_ONCE, stat_for_caller, tell_size);
}

void need_size_told(struct request *rq, step_fn next)
{
	rq->resume = next;
	tell_size(rq, rq->pid != 0);
}
