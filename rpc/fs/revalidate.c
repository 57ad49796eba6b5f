// SPDX-License-Identifier: BSD-3-Clause
#include "rpc/fs/revalidate.h"

#include <errno.h>
#include <unistd.h>

#include "rpc/fs/access-cache.h"
#include "rpc/fs/attr-cache.h"
#include "rpc/fs/names.h"

static int take_attr(struct fs_op *op)
{
	if (fs_inode_is_replaced(op->subject, &op->result.object.attr))
		return -ESTALE;
	fs_inode_update(op->subject, &op->result.object, op->sent, FS_SEEN);
	if (op->result.object.attr.mode)
		op->attr_fetched = op->subject;
	return 0;
}

static void got_attr(struct fs_op *op, int status)
{
	fs_op_resume(op, status ?: take_attr(op));
}

static void fetch_attr(struct fs_op *op, struct fs_inode *inode, bool cached,
		       fs_step_fn fetched)
{
	op->subject = inode;
	fs_inode_renew_if_delegated(inode);
	if (cached || op->attr_fetched == inode)
		fs_op_resume(op, 0);
	else
		fs_op_sent(op, rdmanfs_getattr(op->cache->fs, fs_handle(inode),
					       &op->result,
					       fs_op_call(op, fetched)));
}

void fs_need_attr(struct fs_op *op, struct fs_inode *inode, fs_step_fn next)
{
	fs_op_push(op, next);
	fetch_attr(op, inode, fs_inode_is_fresh(inode), got_attr);
}

void fs_need_new_attr(struct fs_op *op, struct fs_inode *inode, fs_step_fn next)
{
	fs_op_push(op, next);
	op->attr_fetched = NULL;
	fetch_attr(op, inode, false, got_attr);
}

static uint32_t rights_for(uint32_t type, int mode)
{
	bool dir = S_ISDIR(type);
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

static void judge(struct fs_op *op, uint32_t granted)
{
	fs_op_resume(op, (op->rights & ~granted) ? -EACCES : 0);
}

uint32_t fs_all_rights(uint32_t type)
{
	return rights_for(type, R_OK | W_OK | X_OK);
}

static void got_access(struct fs_op *op, int status)
{
	struct fs_inode *inode = op->subject;
	bool overtaken = op->sent <= inode->updated_at &&
			 op->result.object.attr.change != inode->attr.change;

	status = status ?: take_attr(op);
	if (status) {
		fs_op_resume(op, status);
		return;
	}
	if (!overtaken && op->sent > inode->expired_at)
		fs_access_add(inode, &op->cred, op->result.access);
	judge(op, op->result.access);
}

/* Fetching the caller's groups costs more than all the rest of a look-up. */
static bool granted_whatever_groups(const struct fs_op *op,
				    const struct fs_inode *inode)
{
	return op->fetch_groups && op->rights == RDMANFS_ACCESS_LOOKUP &&
	       fs_inode_is_public(inode) &&
	       fs_access_seen(inode, op->cred.uid, op->cred.gid, op->rights);
}

static int cached_rights(struct fs_op *op, struct fs_inode *inode)
{
	if (!fs_inode_is_fresh(inode))
		return -ENOENT;
	if (granted_whatever_groups(op, inode))
		return (int)op->rights;
	return fs_access_find(inode, fs_op_cred(op));
}

static void ask_for_rights(struct fs_op *op)
{
	const struct fs_inode *inode = op->subject;

	fs_op_sent(op, rdmanfs_access(op->cache->fs, fs_handle(inode),
				      fs_all_rights(inode->attr.mode),
				      &op->result, fs_op_call(op, got_access)));
}

static void check_rights(struct fs_op *op, struct fs_inode *inode, int mode,
			 bool trust_denial, fs_step_fn next)
{
	int granted;

	fs_op_push(op, next);
	op->subject = inode;
	op->rights = rights_for(inode->attr.mode, mode);
	granted = op->rights ? cached_rights(op, inode) : 0;
	if (granted >= 0 &&
	    (trust_denial || !(op->rights & ~(uint32_t)granted)))
		judge(op, (uint32_t)granted);
	else
		ask_for_rights(op);
}

void fs_need_access(struct fs_op *op, struct fs_inode *inode, int mode,
		    fs_step_fn next)
{
	check_rights(op, inode, mode, false, next);
}

void fs_test_access(struct fs_op *op, struct fs_inode *inode, int mode,
		    fs_step_fn next)
{
	check_rights(op, inode, mode, true, next);
}

void fs_keep_access(const struct fs_op *op, struct fs_inode *inode)
{
	if (op->sent > inode->expired_at &&
	    op->result.object.attr.change == inode->attr.change)
		fs_access_add(inode, &op->cred, op->result.access);
}

void fs_take_access(struct fs_op *op, struct fs_inode *inode, int mode,
		    bool keep, fs_step_fn next)
{
	fs_op_push(op, next);
	if (keep)
		fs_keep_access(op, inode);
	op->rights = 0;
	fs_op_resume(op,
		     (rights_for(inode->attr.mode, mode) & ~op->result.access) ?
			     -EACCES :
			     0);
}

/* A change empties the cache, which other callers may have begun to refill. */
static bool still_granted(struct fs_op *op)
{
	int granted = fs_access_find(op->subject, fs_op_cred(op));

	return granted >= 0 && !(op->rights & ~(uint32_t)granted);
}

static void got_attr_for_open(struct fs_op *op, int status)
{
	status = status ?: take_attr(op);
	if (!status && op->rights && !still_granted(op))
		ask_for_rights(op);
	else
		fs_op_resume(op, status);
}

void fs_need_attr_for_open(struct fs_op *op, struct fs_inode *inode,
			   fs_step_fn next)
{
	fs_op_push(op, next);
	fetch_attr(op, inode,
		   !op->cache->settings.close_to_open &&
			   fs_inode_is_fresh(inode),
		   got_attr_for_open);
}

static void suspect(struct fs_inode *inode)
{
	if (!inode)
		return;
	inode->stub->stale = true;
	fs_inode_expire(inode);
	fs_names_distrust_path(inode);
}

void fs_op_note_stale(struct fs_op *op)
{
	suspect(op->inode);
	suspect(op->other);
}
