// SPDX-License-Identifier: BSD-3-Clause
/* Extended attributes and ACLs. The name is kept as the request's second path.
 */
#include "rpc/fs/xattr.h"

#include <errno.h>

#include "rpc/fs/path/walk.h"

static void found(struct fs_op *op, int status)
{
	const struct path_request *request = path_request_of(op);

	if (status) {
		path_finish(op, status);
		return;
	}
	op->xattr_name = request->paths[1].path;
	op->xattr = (__typeof__(op->xattr)){ .value = request->xattr.value,
					     .size = request->xattr.size,
					     .flags = request->flags };
	request->xattr.act(op, path_finish);
}

static void start(struct fs_op *op, int status)
{
	(void)status;
	path_walk(op, true, found);
}

static int run(struct rdmanfs_fs *fs, const char *path, const char *name,
	       void *value, size_t size, int flags,
	       void (*act)(struct fs_op *op, fs_step_fn next),
	       const struct rdmanfs_fs_call *call)
{
	struct path_request *request;
	int rc = path_request_create(fs, path, name, call, &request);

	if (rc)
		return rc;
	if (size && !value)
		return path_discard(request, -EFAULT);
	request->xattr.value = value;
	request->xattr.size = size;
	request->xattr.act = act;
	request->flags = flags;
	return path_run(request, start);
}

int rdmanfs_fs_getxattr(struct rdmanfs_fs *fs, const char *path,
			const char *name, void *value, size_t size,
			const struct rdmanfs_fs_call *call)
{
	return name ? run(fs, path, name, value, size, 0, fs_getxattr, call) :
		      path_fail(-EFAULT);
}

int rdmanfs_fs_listxattr(struct rdmanfs_fs *fs, const char *path, char *list,
			 size_t size, const struct rdmanfs_fs_call *call)
{
	return run(fs, path, NULL, list, size, 0, fs_getxattr, call);
}

int rdmanfs_fs_setxattr(struct rdmanfs_fs *fs, const char *path,
			const char *name, const void *value, size_t size,
			int flags, const struct rdmanfs_fs_call *call)
{
	return name ? run(fs, path, name, (void *)value, size, flags,
			  fs_setxattr, call) :
		      path_fail(-EFAULT);
}

int rdmanfs_fs_removexattr(struct rdmanfs_fs *fs, const char *path,
			   const char *name, const struct rdmanfs_fs_call *call)
{
	return name ? run(fs, path, name, NULL, 0, 0, fs_removexattr, call) :
		      path_fail(-EFAULT);
}
