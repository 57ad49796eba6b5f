// SPDX-License-Identifier: BSD-3-Clause
/*
 * Making, moving and removing names, and reading links. What the server would
 * not be asked is refused here, with Linux's errors and in its order.
 */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "rpc/fs/lookup.h"
#include "rpc/fs/namespace.h"
#include "rpc/fs/path/walk.h"
#include "rpc/fs/revalidate.h"

static int run(struct rdmanfs_fs *fs, const char *path, const char *second,
	       uint32_t mode, fs_step_fn first,
	       const struct rdmanfs_fs_call *call)
{
	struct path_request *request;
	int rc = path_request_create(fs, path, second, call, &request);

	if (rc)
		return rc;
	request->mode = mode;
	return path_run(request, first);
}

static int run_on_two(struct rdmanfs_fs *fs, const char *path,
		      const char *second, uint32_t mode, fs_step_fn first,
		      const struct rdmanfs_fs_call *call)
{
	return second ? run(fs, path, second, mode, first, call) :
			path_fail(-EFAULT);
}

static bool is_dir(const struct fs_inode *inode)
{
	return S_ISDIR(inode->attr.mode);
}

/* Making. A mode of 0 stands for a link to op->other. */

static void refuse_directory(struct fs_op *op, int status)
{
	path_finish(op, status ?: -EPERM);
}

/* The name cannot be made; it only remains to say why. */
static void refuse(struct fs_op *op, int status)
{
	if (status == -ENOENT && !path_request_of(op)->at->slash)
		fs_need_access(op, op->inode, W_OK, refuse_directory);
	else
		path_finish(op, status ?: -EEXIST);
}

static void make(struct fs_op *op, int status)
{
	const struct path_request *request = path_request_of(op);

	if (status || !path_cursor_at_entry(request->at)) {
		path_finish(op, status ?: -EEXIST);
	} else if ((request->at->slash && !S_ISDIR(request->mode)) ||
		   (!request->mode && is_dir(op->other))) {
		path_lookup(op, refuse);
	} else if (request->mode) {
		op->make.mode = request->mode;
		op->make.device = request->device;
		op->to_name = request->paths[1].path;
		fs_make(op, path_finish);
	} else {
		fs_link(op, path_finish);
	}
}

static void start_make(struct fs_op *op, int status)
{
	const struct path_request *request = path_request_of(op);
	size_t length = request->paths[1].length;

	(void)status;
	if (S_ISLNK(request->mode) && (!length || length > RDMANFS_MAX_PATH))
		path_finish(op, length ? -ENAMETOOLONG : -ENOENT);
	else
		path_walk_to_parent(op, 0, make);
}

int rdmanfs_fs_mkdir(struct rdmanfs_fs *fs, const char *path, mode_t mode,
		     const struct rdmanfs_fs_call *call)
{
	return run(fs, path, NULL, S_IFDIR | (mode & ALLPERMS), start_make,
		   call);
}

int rdmanfs_fs_mknod(struct rdmanfs_fs *fs, const char *path, mode_t mode,
		     dev_t device, const struct rdmanfs_fs_call *call)
{
	mode_t type = mode & S_IFMT ?: S_IFREG;
	struct path_request *request;
	int rc;

	if (!S_ISREG(type) && !S_ISCHR(type) && !S_ISBLK(type) &&
	    !S_ISFIFO(type) && !S_ISSOCK(type))
		return path_fail(S_ISDIR(type) ? -EPERM : -EINVAL);
	rc = path_request_create(fs, path, NULL, call, &request);
	if (rc)
		return rc;
	request->mode = type | (mode & ALLPERMS);
	request->device = device;
	return path_run(request, start_make);
}

int rdmanfs_fs_symlink(struct rdmanfs_fs *fs, const char *text,
		       const char *new_path, const struct rdmanfs_fs_call *call)
{
	return run_on_two(fs, new_path, text, S_IFLNK, start_make, call);
}

static void at_link_source(struct fs_op *op, int status)
{
	if (status) {
		path_finish(op, status);
		return;
	}
	path_set(&op->other, op->inode);
	path_walk_to_parent(op, 1, make);
}

static void start_link(struct fs_op *op, int status)
{
	(void)status;
	path_walk(op, false, at_link_source);
}

int rdmanfs_fs_link(struct rdmanfs_fs *fs, const char *path,
		    const char *new_path, const struct rdmanfs_fs_call *call)
{
	return run_on_two(fs, path, new_path, 0, start_link, call);
}

/* Removing */

/* Some servers say -EEXIST of a directory that is not empty. */
static void replaced(struct fs_op *op, int status)
{
	path_finish(op, status == -EEXIST ? -ENOTEMPTY : status);
}

static void remove_found(struct fs_op *op, int status)
{
	const struct path_request *request = path_request_of(op);

	if (status)
		path_finish(op, status);
	else if (is_dir(op->child) && S_ISDIR(request->mode))
		fs_rmdir(op, replaced);
	else if (is_dir(op->child))
		path_finish(op, -EISDIR);
	else if (S_ISDIR(request->mode) || request->at->slash)
		path_finish(op, -ENOTDIR);
	else
		fs_unlink(op, path_finish);
}

static int rmdir_error(const char *dots)
{
	if (!*dots)
		return -EBUSY;
	return dots[1] ? -ENOTEMPTY : -EINVAL;
}

static void remove_last(struct fs_op *op, int status)
{
	const struct path_request *request = path_request_of(op);

	if (status)
		path_finish(op, status);
	else if (path_cursor_at_entry(request->at))
		path_lookup(op, remove_found);
	else
		path_finish(op, S_ISDIR(request->mode) ? rmdir_error(op->name) :
							 -EISDIR);
}

static void start_remove(struct fs_op *op, int status)
{
	(void)status;
	path_walk_to_parent(op, 0, remove_last);
}

int rdmanfs_fs_rmdir(struct rdmanfs_fs *fs, const char *path,
		     const struct rdmanfs_fs_call *call)
{
	return run(fs, path, NULL, S_IFDIR, start_remove, call);
}

int rdmanfs_fs_unlink(struct rdmanfs_fs *fs, const char *path,
		      const struct rdmanfs_fs_call *call)
{
	return run(fs, path, NULL, S_IFREG, start_remove, call);
}

/* Renaming. While it looks, op->victim keeps the source. */

/* Turns from one path's last name to the other's. */
static void turn_to(struct fs_op *op, unsigned int path)
{
	struct path_request *request = path_request_of(op);
	struct fs_inode *dir = op->other;

	op->other = op->inode;
	op->inode = dir;
	request->at = &request->paths[path];
	op->name = request->at->name;
	op->to_name = request->paths[!path].name;
}

static int check_rename(struct fs_op *op)
{
	struct path_request *request = path_request_of(op);
	const struct path_cursor *from = &request->paths[0], *to = from + 1;
	const struct fs_inode *source = op->victim, *target = op->child;

	if (!is_dir(source) && from->slash)
		request->at = request->paths;
	if (!is_dir(source) && (from->slash || to->slash))
		return -ENOTDIR;
	if (source == op->inode || path_cursor_is_below(to, source))
		return -EINVAL;
	if (!target)
		return 0;
	if (target == op->other || path_cursor_is_below(from, target))
		return -ENOTEMPTY;
	if (is_dir(source) == is_dir(target))
		return 0;
	return is_dir(source) ? -ENOTDIR : -EISDIR;
}

static void renamed(struct fs_op *op, int status)
{
	if (status == -EEXIST || status == -ENOTEMPTY)
		turn_to(op, 1);
	replaced(op, status);
}

static void send_rename(struct fs_op *op, int status)
{
	(void)status;
	fs_rename(op, renamed);
}

static void target_found(struct fs_op *op, int status)
{
	if (!status || status == -ENOENT)
		status = check_rename(op);
	if (status) {
		path_finish(op, status);
		return;
	}
	path_set(&op->child, NULL);
	path_set(&op->victim, NULL);
	turn_to(op, 0);
	fs_op_schedule(op, send_rename, 0);
}

static void source_found(struct fs_op *op, int status)
{
	if (status) {
		path_finish(op, status);
		return;
	}
	path_set(&op->victim, op->child);
	turn_to(op, 1);
	path_lookup(op, target_found);
}

static void at_both_parents(struct fs_op *op, int status)
{
	const struct path_cursor *paths = path_request_of(op)->paths;

	if (status || !path_cursor_at_entry(&paths[1])) {
		path_finish(op, status ?: -EBUSY);
		return;
	}
	turn_to(op, 0);
	if (path_cursor_at_entry(&paths[0]))
		path_lookup(op, source_found);
	else
		path_finish(op, -EBUSY);
}

/* Only a look-up can judge dots and slashes. */
static bool is_plain(const struct path_cursor *cursor)
{
	return path_cursor_at_entry(cursor) && !cursor->slash;
}

static void at_target_parent(struct fs_op *op, int status)
{
	const struct path_request *request = path_request_of(op);

	if (status) {
		path_finish(op, status);
	} else if ((request->flags & RDMANFS_FS_UNCACHED) &&
		   is_plain(&request->paths[0]) &&
		   is_plain(&request->paths[1])) {
		turn_to(op, 0);
		fs_op_schedule(op, send_rename, 0);
	} else {
		path_need_search(op, at_both_parents);
	}
}

static void at_source_parent(struct fs_op *op, int status)
{
	if (status) {
		path_finish(op, status);
		return;
	}
	path_set(&op->other, op->inode);
	path_walk_to_parent(op, 1, at_target_parent);
}

static void start_rename(struct fs_op *op, int status)
{
	(void)status;
	path_walk_to_parent(op, 0, at_source_parent);
}

int rdmanfs_fs_rename(struct rdmanfs_fs *fs, const char *path,
		      const char *new_path, const struct rdmanfs_fs_call *call)
{
	return run_on_two(fs, path, new_path, 0, start_rename, call);
}

static void start_replace(struct fs_op *op, int status)
{
	path_request_of(op)->flags = RDMANFS_FS_UNCACHED;
	start_rename(op, status);
}

int rdmanfs_fs_replace(struct rdmanfs_fs *fs, const char *path,
		       const char *new_path, const struct rdmanfs_fs_call *call)
{
	return run_on_two(fs, path, new_path, 0, start_replace, call);
}

/* Reading links */

static void link_read(struct fs_op *op, int status)
{
	const struct iovec *room = &path_request_of(op)->transfer.one;

	if (!status) {
		size_t length = strlen(op->inode->link_text);

		status = length < room->iov_len ? (int)length : -ERANGE;
		if (status >= 0)
			memcpy(room->iov_base, op->inode->link_text,
			       length + 1);
	}
	path_finish(op, status);
}

static void read_link(struct fs_op *op, int status)
{
	if (status || !S_ISLNK(op->inode->attr.mode))
		path_finish(op, status ?: -EINVAL);
	else
		fs_readlink(op, link_read);
}

static void start_readlink(struct fs_op *op, int status)
{
	(void)status;
	path_walk(op, false, read_link);
}

int rdmanfs_fs_readlink(struct rdmanfs_fs *fs, const char *path, char *text,
			size_t size, const struct rdmanfs_fs_call *call)
{
	struct path_request *request;
	int rc = path_request_create(fs, path, NULL, call, &request);

	if (rc)
		return rc;
	request->transfer.one.iov_base = text;
	request->transfer.one.iov_len = size;
	return path_run(request, start_readlink);
}
