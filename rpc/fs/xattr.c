// SPDX-License-Identifier: BSD-3-Clause
#include "rpc/fs/xattr.h"

#include <errno.h>
#include <linux/xattr.h>
#include <stdlib.h>

#include "rpc/fs/attr-cache.h"
#include "rpc/fs/revalidate.h"
#include "rpc/fs/settle.h"
#include "rpc/fs/sync.h"
#include "rpc/fs/xattr-cache.h"
#include "rpc/nfs/calls/xattr.h"
#include "rpc/nfs/core/posix-acl.h"

bool fs_has_xattrs(const struct fs_cache *cache)
{
	return nfs_has_xattrs(cache->fs);
}

int fs_check_xattr_name(const struct fs_cache *cache, const char *name)
{
	int kind = nfs_xattr_kind(cache->fs, name);

	return kind < 0 ? kind : 0;
}

/* Fetching */

static const char *key_of(const struct fs_op *op)
{
	return nfs_xattr_key(op->cache->fs, op->xattr_name);
}

static bool is_lasting(int status)
{
	return status >= 0 || status == -ENODATA || status == -EOPNOTSUPP;
}

static void got_xattr(struct fs_op *op, int status)
{
	const struct rdmanfs_attr *attr = &op->result.object.attr;
	struct fs_inode *inode = op->inode;
	bool overtaken = op->sent <= inode->xattrs_cleared_at;
	void *fetched = op->fetched;

	if (fs_inode_is_replaced(inode, attr))
		status = -ESTALE;
	fs_inode_update(inode, &op->result.object, op->sent, FS_SEEN);
	if (is_lasting(status) && !overtaken &&
	    (!attr->mode || attr->change == inode->attr.change))
		fs_xattrs_add(inode, &op->cred, key_of(op), fetched, status);
	fs_op_resume(op, status);
	free(fetched);
}

static void take_or_fetch(struct fs_op *op, int status)
{
	const struct fs_xattr_entry *entry =
		fs_xattrs_find(op->inode, fs_op_cred(op), key_of(op));

	if (status) {
		fs_op_return(op, status);
		return;
	}
	op->fetched =
		entry ? (void *)entry->fetched : malloc(RDMANFS_MAX_XATTR);
	if (entry || !op->fetched)
		fs_op_resume(op, entry ? entry->status : -ENOMEM);
	else
		fs_op_sent(op, nfs_xattr_fetch(
				       op->cache->fs, fs_handle(op->inode),
				       op->xattr_name, op->fetched, &op->result,
				       fs_op_call(op, got_xattr)));
}

/* The next step gets a length, and must read op->fetched before all else. */
static void need_fetched(struct fs_op *op, fs_step_fn next)
{
	fs_op_push(op, next);
	if (fs_xattrs_find(op->inode, fs_op_cred(op), key_of(op)))
		fs_need_attr(op, op->inode, take_or_fetch);
	else
		take_or_fetch(op, 0);
}

/* Getting */

/* The kind of op->xattr_name, unless such an object cannot have it (xattr(7)).
 */
static int kind_for_inode(const struct fs_op *op, bool changes)
{
	const struct rdmanfs *fs = op->cache->fs;
	int kind = nfs_xattr_kind(fs, op->xattr_name);
	uint32_t mode = op->inode->attr.mode;

	if (kind == NFS_XATTR_USER && !S_ISREG(mode) && !S_ISDIR(mode))
		return changes ? -EPERM : -ENODATA;
	if (kind == NFS_XATTR_DEFAULT_ACL && !S_ISDIR(mode) && !S_ISLNK(mode) &&
	    !changes)
		return -ENODATA;
	if (kind >= 0 && S_ISLNK(mode) &&
	    (kind == NFS_XATTR_NAMES || nfs_has_posix_acls(fs)))
		return -EOPNOTSUPP;
	return kind;
}

static void extract(struct fs_op *op, int status)
{
	const struct rdmanfs *fs = op->cache->fs;

	fs_op_return(op,
		     nfs_xattr_extract(fs, op->xattr_name, op->fetched, status,
				       op->xattr.value, op->xattr.size));
}

void fs_getxattr(struct fs_op *op, fs_step_fn next)
{
	int kind = kind_for_inode(op, false);

	fs_op_push(op, next);
	if (kind < 0)
		extract(op, kind);
	else if (nfs_xattr_worth_asking(op->cache->fs, kind))
		need_fetched(op, extract);
	else
		extract(op, -EOPNOTSUPP);
}

/* Changing */

static void changed(struct fs_op *op, int status)
{
	struct fs_inode *inode = op->inode;

	/* A failure can mean that it ran, or that our picture is wrong. */
	fs_xattrs_outdate(inode);
	if (!status)
		fs_inode_update(inode, &op->result.object, op->sent,
				FS_MODIFIED);
	else if (status != -EOPNOTSUPP && status != -ENODATA)
		fs_inode_expire(inode);
	if (status != -EOPNOTSUPP &&
	    nfs_xattr_kind(op->cache->fs, op->xattr_name) != NFS_XATTR_USER)
		fs_inode_acl_changed(inode);
	fs_op_return(op, status);
}

static void send_change(struct fs_op *op, int status)
{
	const struct nfs_xattr_change change = {
		.name = op->xattr_name,
		.value = op->xattr.value,
		.size = op->xattr.size,
		.flags = op->xattr.flags,
		.removes = op->xattr.removes,
	};

	if (status)
		fs_op_return(op, status);
	else
		fs_op_sent(op, nfs_xattr_change(op->cache->fs,
						fs_handle(op->inode), &change,
						&op->inode->attr, &op->result,
						fs_op_call(op, changed)));
}

/* Writes that are sent again could lack the right, as could a silly removal. */
static void change(struct fs_op *op, fs_step_fn next)
{
	int kind = op->xattr_name ? kind_for_inode(op, true) : -EINVAL;

	fs_op_push(op, next);
	if (kind < 0)
		fs_op_return(op, kind);
	else if (!nfs_xattr_worth_asking(op->cache->fs, kind))
		fs_op_return(op, -EOPNOTSUPP);
	else if (S_ISDIR(op->inode->attr.mode))
		fs_need_settled(op, op->inode, send_change);
	else
		fs_need_synced(op, op->inode, send_change);
}

void fs_setxattr(struct fs_op *op, fs_step_fn next)
{
	op->xattr.removes = false;
	change(op, next);
}

void fs_removexattr(struct fs_op *op, fs_step_fn next)
{
	op->xattr = (__typeof__(op->xattr)){ .removes = true };
	change(op, next);
}

/* Default ACLs */

static void apply_default_acl(struct fs_op *op, int status)
{
	if (status >= 0) {
		op->make.mode = nfs_posix_acls_new_mode(
			op->fetched, op->make.mode, op->make.umask);
		op->make.umask = 0;
	}
	fs_op_return(op, status >= 0 || status == -EOPNOTSUPP ? 0 : status);
}

void fs_need_new_mode(struct fs_op *op, fs_step_fn next)
{
	const struct rdmanfs *fs = op->cache->fs;

	fs_op_push(op, next);
	op->xattr_name = XATTR_NAME_POSIX_ACL_DEFAULT;
	if (nfs_has_posix_acls(fs) && !S_ISLNK(op->make.mode) &&
	    nfs_xattr_worth_asking(fs, NFS_XATTR_DEFAULT_ACL))
		need_fetched(op, apply_default_acl);
	else
		fs_op_resume(op, 0);
}
