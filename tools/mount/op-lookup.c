// SPDX-License-Identifier: BSD-3-Clause
/* Walking paths: LOOKUP, FORGET and READLINK. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/mount/caller.h"
#include "tools/mount/grants.h"
#include "tools/mount/kernel-names.h"
#include "tools/mount/need.h"
#include "tools/mount/ops.h"
#include "tools/mount/reply.h"
#include "tools/mount/retries.h"
#include "tools/mount/walks.h"

static void lookup_failed(struct request *rq, int status)
{
	struct node *dir = rq->node;

	if (status == -EACCES && !dir->refuses) {
		dir->refuses = true;
		kernel_names_recall(dir);
	}
	if (status == -ENOENT || status == -ESTALE || status == -ELOOP)
		reply_status(rq, status);
	else
		reply_refusal(rq, status);
}

static void peek_at_caller(struct request *rq);

static void check_special_open(struct request *rq, int flags)
{
	if (flags == -EAGAIN && !rq->abandoned)
		request_postpone(rq, peek_at_caller);
	else if (flags < 0 || (flags & (O_PATH | O_EXCL | O_DIRECTORY)))
		reply_entry(rq, 0);
	else
		need_access(rq, rq->child, open_access_mode(flags & O_ACCMODE),
			    reply_entry);
}

static void peek_at_caller(struct request *rq)
{
	rq->step = check_special_open;
	request_done(rq, caller_open_flags(rq->pid));
}

static void found(struct request *rq)
{
	if (rq->retried)
		retry_expect(rq, rq->child);
	if (node_opens_unasked(rq->child))
		request_after_unlock(rq, peek_at_caller);
	else /* After a chmod(2) the kernel asks; the new mode must then hold.
	      */
		need_names_recalled(rq, rq->child, reply_entry);
}

static void looked_up(struct request *rq, int status)
{
	struct mount *mount = rq->mount;
	struct node *dir = rq->node;
	bool current = rq->sent > dir->entries_changed_at;

	if (!status) {
		rq->child = node_obtain(mount, &rq->result.fh,
					&rq->result.object.attr, rq->sent);
		if (!rq->child)
			status = -ENOMEM;
		else if (rq->child == mount->root || rq->child == dir)
			status = -ELOOP;
	}
	if (!status || status == -ENOENT) {
		const struct name *name = name_find(mount, dir, rq->name);

		node_update(mount, dir, &rq->result.dir, rq->sent, NODE_SEEN);
		/* A change of ours that overtook the call knows better. */
		if (current || !name || name->generation != dir->generation)
			name_set(mount, dir, rq->name, rq->child, current);
	}
	if (status)
		lookup_failed(rq, status);
	else
		found(rq);
}

static void send_lookup(struct request *rq, int status)
{
	if (status)
		lookup_failed(rq, status);
	else
		request_sent(rq, rdmanfs_lookup(rq->mount->fs, &rq->node->fh,
						rq->name, &rq->result,
						request_call(rq, looked_up)));
}

static bool may_make_names(struct request *rq)
{
	int rights = grants_find(rq->node, request_cred(rq));

	return rights < 0 ||
	       (rights & (RDMANFS_ACCESS_MODIFY | RDMANFS_ACCESS_EXTEND));
}

/* See kernel-names.h. Where names can be lent, the kernel is their cache. */
static struct name *usable_name(struct request *rq)
{
	struct name *name = name_find(rq->mount, rq->node, rq->name);

	if (!name || !name_is_trusted(rq->mount, name) ||
	    (name->node && kernel_names_can_be_lent(rq->node)))
		return NULL;
	return name;
}

static void use_cache(struct request *rq, int status);

static void use_cache_if_walking(struct request *rq, int status)
{
	if (status || rq->only_walks)
		use_cache(rq, status);
	else
		need_searchers(rq, rq->node, send_lookup);
}

/* A file may be opened with O_CREAT, for which the kernel takes no lock. */
static void find_purpose(struct request *rq, const struct node *child)
{
	if (S_ISDIR(child->attr.mode) && child->lookups && !rq->retried)
		need_purpose(rq, use_cache_if_walking);
	else
		use_cache_if_walking(rq, 0);
}

static void use_cache(struct request *rq, int status)
{
	struct name *name = status ? NULL : usable_name(rq);

	if (status) {
		lookup_failed(rq, status);
	} else if (!name) {
		need_searchers(rq, rq->node, send_lookup);
	} else if (!name->node) {
		reply_status(rq, -ENOENT);
	} else if (!rq->only_walks && may_make_names(rq)) {
		find_purpose(rq, name->node);
	} else {
		rq->child = node_get(name->node);
		rq->child->name = name;
		found(rq);
	}
}

static void may_search(struct request *rq, int status)
{
	if (status)
		lookup_failed(rq, status);
	else
		need_attr(rq, rq->node, use_cache);
}

static void lookup(struct request *rq)
{
	rq->node->entries_wanted = true;
	rq->retried = retry_take(rq, NULL);
	if (strlen(rq->name) > rq->mount->info.name_max)
		reply_status(rq, -ENAMETOOLONG);
	else if (usable_name(rq))
		need_access(rq, rq->node, X_OK, may_search);
	else
		need_searchers(rq, rq->node, send_lookup);
}

static void op_lookup(fuse_req_t req, fuse_ino_t dir, const char *name)
{
	struct request *rq = request_create(req, dir, name, NULL);

	if (rq)
		request_start(rq, lookup);
}

static void op_forget_multi(fuse_req_t req, size_t count,
			    struct fuse_forget_data *forgets)
{
	struct mount *mount = fuse_req_userdata(req);

	mount_lock(mount);
	for (size_t i = 0; i < count; i++)
		node_forget(mount, node_of(mount, forgets[i].ino),
			    forgets[i].nlookup);
	mount_unlock(mount);
	fuse_reply_none(req);
}

static void op_forget(fuse_req_t req, fuse_ino_t id, uint64_t lookups)
{
	op_forget_multi(req, 1, &(struct fuse_forget_data){ id, lookups });
}

static void reply_link(struct request *rq, int status)
{
	if (status >= 0 && rq->req)
		fuse_reply_readlink(request_claim(rq), rq->node->link_text);
	reply_status(rq, status);
}

static void link_read(struct request *rq, int status)
{
	struct node *node = rq->node;

	if (status >= 0 && !node->link_text)
		node->link_text = strdup(rq->link_text);
	if (status >= 0 && !node->link_text)
		status = -ENOMEM;
	free(rq->link_text);
	reply_link(rq, status);
}

/* The text never changes, but the link may have been replaced. */
static void read_link(struct request *rq)
{
	if (rq->node->link_text) {
		need_attr(rq, rq->node, reply_link);
		return;
	}
	rq->link_text = malloc(RDMANFS_MAX_PATH + 1);
	if (!rq->link_text) {
		reply_status(rq, -ENOMEM);
		return;
	}
	request_sent(rq, rdmanfs_readlink(rq->mount->fs, &rq->node->fh,
					  rq->link_text, RDMANFS_MAX_PATH + 1,
					  request_call(rq, link_read)));
}

static void op_readlink(fuse_req_t req, fuse_ino_t id)
{
	struct request *rq = request_create(req, id, NULL, NULL);

	if (rq)
		request_start(rq, read_link);
}

void add_lookup_ops(struct fuse_lowlevel_ops *ops)
{
	ops->lookup = op_lookup;
	ops->forget = op_forget;
	ops->forget_multi = op_forget_multi;
	ops->readlink = op_readlink;
}
