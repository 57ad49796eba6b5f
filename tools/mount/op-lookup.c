// SPDX-License-Identifier: BSD-3-Clause
/* Walking paths: LOOKUP, FORGET and READLINK. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "rpc/fs/access-cache.h"
#include "rpc/fs/lookup.h"
#include "rpc/fs/names.h"
#include "rpc/fs/open-ahead.h"
#include "rpc/fs/open.h"
#include "rpc/fs/revalidate.h"
#include "tools/mount/caller.h"
#include "tools/mount/kernel-names.h"
#include "tools/mount/kernel-refs.h"
#include "tools/mount/ops.h"
#include "tools/mount/readers.h"
#include "tools/mount/reply.h"
#include "tools/mount/retries.h"
#include "tools/mount/walks.h"

static void lookup_failed(struct fs_op *op, int status)
{
	struct kernel_inode *kernel = kernel_of(op->inode);

	if (status == -EACCES && !kernel->refuses) {
		kernel->refuses = true;
		kernel_names_recall(op->inode);
	}
	if (status == -ENOENT)
		reply_absent(op);
	else if (status == -ESTALE || status == -ELOOP)
		reply_status(op, status);
	else
		reply_refusal(op, status);
}

static void peek_at_caller(struct fs_op *op);

static void check_special_open(struct fs_op *op, int flags)
{
	if (flags == -EAGAIN && !op->abandoned)
		request_postpone(request_of(op), peek_at_caller);
	else if (flags < 0 || (flags & (O_PATH | O_EXCL | O_DIRECTORY)))
		reply_entry(op, 0);
	else
		fs_need_access(op, op->child, fs_open_rights(flags & O_ACCMODE),
			       reply_entry);
}

static void peek_at_caller(struct fs_op *op)
{
	fs_op_run(op, check_special_open,
		  caller_open_flags(request_of(op)->pid));
}

/*
 * Only the caller's system call tells an open from a stat(2), and that matters
 * only if some open would be refused.
 */
static void special_rights_known(struct fs_op *op, int status)
{
	if (status == -EACCES)
		fs_op_after_unlock(op, peek_at_caller);
	else
		reply_entry(op, status);
}

static void link_checked(struct fs_op *op, int status)
{
	if (status == -ESTALE)
		fs_name_distrust(op->inode, op->name);
	reply_entry(op, status);
}

static void looked_up(struct fs_op *op, int status)
{
	if (status) {
		lookup_failed(op, status);
		return;
	}
	if (request_of(op)->retried)
		retry_expect(request_of(op), op->child);
	if (kernel_opens_unasked(op->child))
		fs_test_access(op, op->child, R_OK | W_OK,
			       special_rights_known);
	else if (S_ISLNK(op->child->attr.mode)) /* it may have been replaced */
		fs_need_attr(op, op->child, link_checked);
	else /* After a chmod(2) the kernel asks, and the new mode must hold. */
		need_names_recalled(op, op->child, reply_entry);
}

static void found_new_name(struct fs_op *op, int status)
{
	if (!status)
		reader_found_name(request_of(op));
	looked_up(op, status);
}

/* A file that we know may be delegated, or in the kernel's pages, already. */
static void ask_server(struct fs_op *op, int status)
{
	uint64_t size;

	if (status)
		lookup_failed(op, status);
	else if (fs_name_peek(op->inode, op->name).exists)
		fs_lookup_on_server(op, looked_up);
	else if (reader_will_open(request_of(op), &size))
		fs_lookup_and_open_ahead(op, size, found_new_name);
	else
		fs_lookup_on_server(op, found_new_name);
}

static bool may_make_names(struct fs_op *op)
{
	int rights = fs_access_find(op->inode, fs_op_cred(op));

	return rights < 0 ||
	       (rights & (RDMANFS_ACCESS_MODIFY | RDMANFS_ACCESS_EXTEND));
}

/* See kernel-names.h. Where names can be lent, the kernel is their cache. */
static bool is_usable(const struct fs_inode *dir, struct fs_name_state name)
{
	return name.trusted && !(name.exists && kernel_names_can_be_lent(dir));
}

static void use_cache(struct fs_op *op, int status);

static void use_cache_if_walking(struct fs_op *op, int status)
{
	if (status || request_of(op)->only_walks)
		use_cache(op, status);
	else
		need_searchers(op, ask_server);
}

static void use_cache(struct fs_op *op, int status)
{
	const struct request *rq = request_of(op);
	struct fs_name_state name;
	struct fs_inode *child;
	bool usable, may_be_walk;

	if (status) {
		lookup_failed(op, status);
		return;
	}
	child = fs_name_hold(op->inode, op->name, &name);
	usable = is_usable(op->inode, name);
	if (usable && (!child || rq->only_walks || !may_make_names(op))) {
		op->child = child;
		looked_up(op, child ? 0 : -ENOENT);
		return;
	}
	/* A file may be opened with O_CREAT, for which the kernel takes no
	 * lock. */
	may_be_walk = usable && S_ISDIR(child->attr.mode) &&
		      kernel_knows(child) && !rq->retried;
	fs_unhold(child);
	fs_inode_put(child);
	if (may_be_walk)
		need_purpose(op, use_cache_if_walking);
	else
		need_searchers(op, ask_server);
}

/* Or a name that we have would never come to be lent. */
static void find_searchers(struct fs_op *op, int status)
{
	if (status)
		lookup_failed(op, status);
	else
		need_searchers(op, use_cache);
}

static void may_search(struct fs_op *op, int status)
{
	if (status)
		lookup_failed(op, status);
	else
		fs_need_attr(op, op->inode, find_searchers);
}

static void lookup(struct fs_op *op)
{
	struct fs_inode *dir = op->inode;

	mount_of(op)->nr_lookups++;
	dir->entries_wanted = true;
	request_of(op)->retried = retry_take(request_of(op), NULL);
	if (strlen(op->name) > op->cache->info.name_max)
		reply_status(op, -ENAMETOOLONG);
	else if (is_usable(dir, fs_name_peek(dir, op->name)))
		fs_need_access(op, dir, X_OK, may_search);
	else
		need_searchers(op, ask_server);
}

static void op_lookup(fuse_req_t req, fuse_ino_t dir, const char *name)
{
	request_start(request_create(req, dir, name, NULL), lookup);
}

static void op_forget_multi(fuse_req_t req, size_t count,
			    struct fuse_forget_data *forgets)
{
	const struct mount *mount = fuse_req_userdata(req);

	for (size_t i = 0; i < count; i++)
		kernel_refs_forget(stub_of(mount, forgets[i].ino),
				   forgets[i].nlookup);
	fuse_reply_none(req);
}

static void op_forget(fuse_req_t req, fuse_ino_t id, uint64_t lookups)
{
	op_forget_multi(req, 1, &(struct fuse_forget_data){ id, lookups });
}

static void reply_link(struct fs_op *op, int status)
{
	struct request *rq = request_of(op);

	if (!status && rq->req)
		fuse_reply_readlink(request_claim(rq), op->inode->link_text);
	reply_status(op, status);
}

/* Before 6.14 the kernel cuts the text to the size that it has been told. */
static void check_size(struct fs_op *op, int status)
{
	if (!status && strlen(op->inode->link_text) > op->inode->attr.size)
		status = -ESTALE;
	reply_link(op, status);
}

static void read_link(struct fs_op *op)
{
	fs_readlink(op, op->inode->link_text ? reply_link : check_size);
}

static void op_readlink(fuse_req_t req, fuse_ino_t id)
{
	request_start(request_create(req, id, NULL, NULL), read_link);
}

void add_lookup_ops(struct fuse_lowlevel_ops *ops)
{
	ops->lookup = op_lookup;
	ops->forget = op_forget;
	ops->forget_multi = op_forget_multi;
	ops->readlink = op_readlink;
}
