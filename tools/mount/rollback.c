// SPDX-License-Identifier: BSD-3-Clause
#include "tools/mount/rollback.h"

#include <fcntl.h>
#include <sys/param.h>

#include "tools/mount/caller.h"
#include "tools/mount/file.h"
#include "tools/mount/notifier.h"

/* A write(2) comes in pieces, which overlap in time or follow on in place. */
void rollback_note_write(const struct request *rq)
{
	struct node *node = rq->node;
	struct direct_write *call = &node->kernel.direct_write;
	uint64_t end = rq->io.offset + rq->io.size;

	if (rq->mapped)
		return;
	/* fcntl(2) can change this, and does not tell us. */
	rq->file->flags &= ~O_DIRECT;
	rq->file->flags |= rq->io.flags & O_DIRECT;
	if (!rq->io.direct || call->thread != rq->pid ||
	    (cds_list_empty(&node->writes) &&
	     !(call->failed && call->end == rq->io.offset)))
		*call = (struct direct_write){ .thread = rq->pid };
	call->end = MAX(call->end, end);
	call->extends |= end > node->attr.size || node->kernel.may_be_short;
}

void rollback_note_failure(const struct request *rq)
{
	struct direct_write *call = &rq->node->kernel.direct_write;

	call->failed |= call->thread == rq->pid;
}

bool is_rollback(const struct request *rq, uint64_t size)
{
	struct direct_write *call = &rq->node->kernel.direct_write;
	bool expected = call->failed && call->extends &&
			call->thread == rq->pid && size < call->end;

	call->failed = false;
	return expected;
}

bool may_be_rollback(const struct request *rq, uint64_t size)
{
	const struct node *node = rq->node;

	return size == node->attr.size ||
	       (node->kernel.may_be_short && size == node->kernel.safe_size);
}

static void look_at_descriptors(struct request *rq)
{
	request_done(rq, caller_may_write_direct(rq->pid, rq->mount->device,
						 rq->inode));
}

void need_direct_mode(struct request *rq, step_fn next)
{
	if (rq->file->flags & O_DIRECT) {
		next(rq, true);
		return;
	}
	rq->inode = inode_number(rq->mount, &rq->node->attr);
	notifier_run(rq, NOTIFY_AT_ONCE, look_at_descriptors, next);
}
