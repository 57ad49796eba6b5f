// SPDX-License-Identifier: BSD-3-Clause
/*
 * Extended attributes and ACLs. The kernel caches neither, and leaves the
 * rights that an ACL gives to the server.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "rpc/fs/xattr.h"
#include "tools/mount/ops.h"
#include "tools/mount/request.h"

/* As request_create(), with room for a value. */
static struct request *create_for_xattr(fuse_req_t req, fuse_ino_t id,
					const char *name, size_t size)
{
	const struct mount *mount = fuse_req_userdata(req);
	int error = fs_check_xattr_name(mount->cache, name);
	struct request *rq;
	void *value;

	/* Such as "security.capability", for which a write is waiting. */
	if (error) {
		fuse_reply_err(req, -error);
		return NULL;
	}
	value = malloc(size + 1);
	if (!value) {
		fuse_reply_err(req, ENOMEM);
		return NULL;
	}
	rq = request_create(req, id, name, NULL);
	if (!rq) {
		free(value);
		return NULL;
	}
	rq->xattr_value = value;
	rq->op.xattr_name = rq->op.name;
	rq->op.xattr.value = value;
	rq->op.xattr.size = size;
	return rq;
}

static void reply_value(struct fs_op *op, int length)
{
	fuse_req_t req = length >= 0 ? request_claim(request_of(op)) : NULL;

	if (req && op->xattr.size)
		fuse_reply_buf(req, op->xattr.value, (size_t)length);
	else if (req)
		fuse_reply_xattr(req, (size_t)length);
	reply_status(op, length);
}

static void get_xattr(struct fs_op *op)
{
	fs_getxattr(op, reply_value);
}

static void op_getxattr(fuse_req_t req, fuse_ino_t id, const char *name,
			size_t size)
{
	request_start(create_for_xattr(req, id, name, size), get_xattr);
}

static void op_listxattr(fuse_req_t req, fuse_ino_t id, size_t size)
{
	op_getxattr(req, id, NULL, size);
}

/* An earlier daemon may have made it, or another client; as in intents.h. */
static void reply_set(struct fs_op *op, int status)
{
	reply_status(op, status == -EEXIST && request_of(op)->resent ? -EIO :
								       status);
}

static void set_xattr(struct fs_op *op)
{
	fs_setxattr(op, reply_set);
}

static void op_setxattr(fuse_req_t req, fuse_ino_t id, const char *name,
			const char *value, size_t size, int flags)
{
	struct request *rq = create_for_xattr(req, id, name, size);

	if (!rq)
		return;
	memcpy(rq->xattr_value, value, size);
	rq->op.xattr.flags = flags;
	request_start(rq, set_xattr);
}

static void reply_removed(struct fs_op *op, int status)
{
	reply_status(op,
		     status == -ENODATA && request_of(op)->resent ? 0 : status);
}

static void remove_xattr(struct fs_op *op)
{
	fs_removexattr(op, reply_removed);
}

static void op_removexattr(fuse_req_t req, fuse_ino_t id, const char *name)
{
	request_start(create_for_xattr(req, id, name, 0), remove_xattr);
}

void add_xattr_ops(struct fuse_lowlevel_ops *ops)
{
	ops->getxattr = op_getxattr;
	ops->listxattr = op_listxattr;
	ops->setxattr = op_setxattr;
	ops->removexattr = op_removexattr;
}
