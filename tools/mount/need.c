// SPDX-License-Identifier: BSD-3-Clause
#include "tools/mount/need.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/mount/grants.h"

/* The kernel adds this to the flags when execve(2) opens a program. */
#define O_KERNEL_EXEC 040

static void take_attr(struct request *rq)
{
	node_update(rq->mount, rq->subject, &rq->result.object, rq->sent,
		    NODE_SEEN);
	if (rq->result.object.attr.mode)
		rq->attr_fetched = rq->subject;
}

static void got_attr(struct request *rq, int status)
{
	if (!status)
		take_attr(rq);
	request_resume(rq, status);
}

static void fetch_attr(struct request *rq, struct node *node, bool cached,
		       step_fn fetched)
{
	rq->subject = node;
	if (cached || rq->attr_fetched == node)
		request_resume(rq, 0);
	else
		request_sent(rq, rdmanfs_getattr(rq->mount->fs, &node->fh,
						 &rq->result,
						 request_call(rq, fetched)));
}

void need_attr(struct request *rq, struct node *node, step_fn next)
{
	rq->resume = next;
	fetch_attr(rq, node, node_is_fresh(node), got_attr);
}

void need_new_attr(struct request *rq, struct node *node, step_fn next)
{
	rq->resume = next;
	rq->attr_fetched = NULL;
	fetch_attr(rq, node, false, got_attr);
}

int open_access_mode(int flags)
{
	int mode = (flags & O_TRUNC) ? W_OK : 0;

	if (flags & O_KERNEL_EXEC)
		return X_OK;
	if ((flags & O_ACCMODE) != O_WRONLY)
		mode |= R_OK;
	if ((flags & O_ACCMODE) != O_RDONLY)
		mode |= W_OK;
	return mode;
}

static uint32_t rights_for(const struct node *node, int mode)
{
	bool dir = S_ISDIR(node->attr.mode);
	uint32_t rights = 0;

	if (mode & R_OK)
		rights |= RDMANFS_ACCESS_READ;
	if (mode & W_OK)
		rights |= RDMANFS_ACCESS_MODIFY | RDMANFS_ACCESS_EXTEND |
			  (dir ? RDMANFS_ACCESS_DELETE : 0);
	if (mode & X_OK)
		rights |= dir ? RDMANFS_ACCESS_LOOKUP : RDMANFS_ACCESS_EXECUTE;
	return rights;
}

static void judge(struct request *rq, uint32_t granted)
{
	request_resume(rq, (rq->rights & ~granted) ? -EACCES : 0);
}

static void got_access(struct request *rq, int status)
{
	struct node *node = rq->subject;
	bool overtaken = rq->sent <= node->updated_at &&
			 rq->result.object.attr.change != node->attr.change;

	if (status) {
		request_resume(rq, status);
		return;
	}
	take_attr(rq);
	if (!overtaken && rq->sent > node->expired_at)
		grants_add(rq->mount, node, &rq->cred, rq->result.access);
	judge(rq, rq->result.access);
}

/* Reading the caller's groups costs more than all the rest of a look-up. */
static bool granted_whatever_groups(const struct request *rq,
				    const struct node *node)
{
	return rq->rights == RDMANFS_ACCESS_LOOKUP && node_is_public(node) &&
	       grants_seen(node, rq->cred.uid, rq->cred.gid, rq->rights);
}

static int cached_rights(struct request *rq, struct node *node)
{
	if (!node_is_fresh(node))
		return -ENOENT;
	if (granted_whatever_groups(rq, node))
		return (int)rq->rights;
	return grants_find(node, request_cred(rq));
}

static void ask_for_rights(struct request *rq)
{
	const struct node *node = rq->subject;

	request_sent(rq,
		     rdmanfs_access(rq->mount->fs, &node->fh,
				    rights_for(node, R_OK | W_OK | X_OK),
				    &rq->result, request_call(rq, got_access)));
}

static void check_rights(struct request *rq, struct node *node, int mode,
			 bool trust_denial, step_fn next)
{
	int granted;

	rq->resume = next;
	rq->subject = node;
	rq->rights = rights_for(node, mode);
	granted = rq->rights ? cached_rights(rq, node) : 0;
	if (granted >= 0 &&
	    (trust_denial || !(rq->rights & ~(uint32_t)granted)))
		judge(rq, (uint32_t)granted);
	else
		ask_for_rights(rq);
}

void need_access(struct request *rq, struct node *node, int mode, step_fn next)
{
	check_rights(rq, node, mode, false, next);
}

void test_access(struct request *rq, struct node *node, int mode, step_fn next)
{
	check_rights(rq, node, mode, true, next);
}

static void got_attr_for_open(struct request *rq, int status)
{
	if (!status)
		take_attr(rq);
	if (!status && rq->rights && !rq->subject->grants)
		ask_for_rights(rq);
	else
		request_resume(rq, status);
}

void need_attr_for_open(struct request *rq, struct node *node, step_fn next)
{
	rq->resume = next;
	fetch_attr(rq, node,
		   !rq->mount->settings->close_to_open && node_is_fresh(node),
		   got_attr_for_open);
}

void need_settled(struct request *rq, struct node *node, step_fn next)
{
	rq->resume = next;
	rq->awaited = node ? node->unsettled : 0;
	rq->last_awaited = node ? node->tickets : 0;
	if (rq->awaited)
		request_park(rq, &node->settle_queue);
	else
		request_resume(rq, 0);
}

uint64_t node_unsettle(struct node *node)
{
	node->unsettled++;
	return ++node->tickets;
}

static void go_on(struct request *rq)
{
	request_resume(rq, 0);
}

/* Each waits only for those that it found, so a busy file starves nobody. */
void node_settle(struct node *node, uint64_t ticket)
{
	struct request *rq, *next;
	CDS_LIST_HEAD(due);

	node->unsettled--;
	cds_list_for_each_entry_safe(rq, next, &node->settle_queue, queue)
		if (ticket <= rq->last_awaited && !--rq->awaited)
			cds_list_move(&rq->queue, due.prev);
	requests_release(&due, go_on);
}
