// SPDX-License-Identifier: BSD-3-Clause
#include "tests/sim/fs/user.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "rpc/fs/attr.h"
#include "rpc/fs/io.h"
#include "rpc/fs/lookup.h"
#include "rpc/fs/namespace.h"
#include "rpc/fs/open.h"
#include "rpc/fs/revalidate.h"
#include "tests/sim/fs/tree.h"

/* A path's directory and, if it is there, what its last name leads to. */
struct walk {
	struct fs_inode *dir;
	struct fs_inode *inode;
	const char *name;
};

static int run(struct request *request, request_fn start)
{
	return request_end(request_start(request, start));
}

static int step(const struct user *user, struct fs_inode *dir, const char *name,
		struct fs_inode **inode)
{
	struct request *request =
		request_start(request_on(user, dir, name), fs_lookup);

	*inode = request_wait(request) ? NULL : fs_inode_get(request->op.child);
	return request_end(request);
}

static int walk_to_dir(const struct user *user, const char *path,
		       struct walk *walk)
{
	const char *slash = strchr(path, '/');
	char name[RDMANFS_MAX_NAME + 1];

	*walk = (struct walk){ .name = slash ? slash + 1 : path };
	if (!slash) {
		walk->dir = fs_inode_get(user->cache->root);
		return 0;
	}
	snprintf(name, sizeof(name), "%.*s", (int)(slash - path), path);
	return step(user, user->cache->root, name, &walk->dir);
}

static int walk_to(const struct user *user, const char *path, struct walk *walk)
{
	int rc = walk_to_dir(user, path, walk);

	if (!rc && *path)
		return step(user, walk->dir, walk->name, &walk->inode);
	walk->inode = fs_inode_get(walk->dir);
	return rc;
}

static int walk_end(struct walk *walk, int status)
{
	fs_inode_put(walk->inode);
	fs_inode_put(walk->dir);
	return status;
}

int user_find(const struct user *user, const char *path,
	      struct fs_inode **inode)
{
	struct walk walk;
	int rc = walk_to(user, path, &walk);

	*inode = fs_inode_get(walk.inode);
	return walk_end(&walk, rc);
}

int user_lookup(const struct user *user, const char *path)
{
	struct walk walk;

	return walk_end(&walk, walk_to(user, path, &walk));
}

/* Attributes */

struct request *start_getattr(const struct user *user, struct fs_inode *inode)
{
	return request_start(request_on(user, inode, NULL), fs_getattr);
}

struct request *start_setattr(const struct user *user, struct fs_inode *inode,
			      unsigned int which, uint32_t value)
{
	struct request *request = request_on(user, inode, NULL);

	request->op.set.which = which;
	request->op.set.attr.mode = value;
	request->op.set.attr.size = value;
	return request_start(request, fs_setattr);
}

int end_stat(struct request *request, struct stat *st)
{
	request_wait(request);
	*st = request->st;
	return request_end(request);
}

int user_stat(const struct user *user, const char *path, struct stat *st)
{
	struct walk walk;
	int rc = walk_to(user, path, &walk) ?:
			 end_stat(start_getattr(user, walk.inode), st);

	return walk_end(&walk, rc);
}

static void test_access(struct fs_op *op, fs_step_fn next)
{
	fs_test_access(op, op->inode, op->make.rights, next);
}

int user_access(const struct user *user, const char *path, int mode)
{
	struct walk walk;
	int rc = walk_to(user, path, &walk);

	if (!rc) {
		struct request *request = request_on(user, walk.inode, NULL);

		request->op.make.rights = mode;
		rc = run(request, test_access);
	}
	return walk_end(&walk, rc);
}

/* Names */

struct request *start_on_name(const struct user *user, const char *name,
			      request_fn start)
{
	return request_start(request_on(user, user->cache->root, name), start);
}

struct request *start_make(const struct user *user, struct fs_inode *dir,
			   const char *name, uint32_t mode)
{
	struct request *request = request_on(user, dir, name);

	request->op.make.mode = mode;
	request->op.to_name = "target";
	return request_start(request, fs_make);
}

int user_make(const struct user *user, const char *path, uint32_t mode)
{
	struct walk walk;
	int rc = walk_to_dir(user, path, &walk) ?:
						  request_end(
							  start_make(user, walk.dir, walk.name, mode));

	return walk_end(&walk, rc);
}

int user_link(const struct user *user, const char *path, const char *new_path)
{
	struct walk from, to = { 0 };
	int rc = walk_to(user, path, &from) ?: walk_to_dir(user, new_path, &to);

	if (!rc) {
		struct request *request = request_on(user, to.dir, to.name);

		request->op.other = fs_inode_get(from.inode);
		rc = run(request, fs_link);
	}
	return walk_end(&from, walk_end(&to, rc));
}

static int remove_with(const struct user *user, const char *path,
		       request_fn start)
{
	struct walk walk;
	int rc = walk_to(user, path, &walk) ?:
			 run(request_on(user, walk.dir, walk.name), start);

	return walk_end(&walk, rc);
}

int user_unlink(const struct user *user, const char *path)
{
	return remove_with(user, path, fs_unlink);
}

int user_rmdir(const struct user *user, const char *path)
{
	return remove_with(user, path, fs_rmdir);
}

static struct request *start_move(const struct user *user,
				  const struct walk *from,
				  const struct walk *to)
{
	struct request *request = request_on(user, from->dir, from->name);

	request->op.other = fs_inode_get(to->dir);
	request->op.to_name = to->name;
	return request_start(request, fs_rename);
}

struct request *start_rename(const struct user *user, const char *name,
			     const char *to_name)
{
	struct fs_inode *root = user->cache->root;

	return start_move(user, &(struct walk){ .dir = root, .name = name },
			  &(struct walk){ .dir = root, .name = to_name });
}

int user_rename(const struct user *user, const char *path, const char *to_path)
{
	struct walk from, to = { 0 };
	int rc = walk_to(user, path, &from) ?: walk_to(user, to_path, &to);

	if (to.dir && (!rc || rc == -ENOENT))
		rc = request_end(start_move(user, &from, &to));
	return walk_end(&from, walk_end(&to, rc));
}

/* Open files */

struct request *start_open(const struct user *user, struct fs_inode *inode,
			   const char *name, int flags)
{
	struct request *request = request_on(user, inode, name);

	request->op.make.mode = 0666;
	request->op.make.flags = flags;
	request->op.make.wants_data = true;
	request->op.make.rights = fs_open_rights(flags);
	return request_start(request, name ? fs_create : fs_open);
}

int end_open(struct request *request, struct fs_file **file)
{
	request_wait(request);
	*file = request->file;
	return request_end(request);
}

int user_open(const struct user *user, const char *path, int flags,
	      struct fs_file **file)
{
	struct walk walk;
	int rc = walk_to(user, path, &walk);

	*file = NULL;
	if (!rc)
		rc = end_open(start_open(user, walk.inode, NULL, flags), file);
	else if (rc == -ENOENT && walk.dir && (flags & O_CREAT))
		rc = end_open(start_open(user, walk.dir, walk.name, flags),
			      file);
	return walk_end(&walk, rc);
}

static void read_ended(struct fs_op *op, int status)
{
	if (status >= 0)
		fs_read_end(op);
	fs_op_return(op, status);
}

static void send_read(struct fs_op *op)
{
	fs_read_send(op, request_of(op)->data, read_ended);
}

static void begin_read(struct fs_op *op, fs_step_fn next)
{
	int count = fs_read_at_once(op, request_of(op)->data);

	fs_op_push(op, next);
	if (count >= 0)
		read_ended(op, count);
	else
		fs_op_after_unlock(op, send_read);
}

int file_read(struct fs_file *file, char *text)
{
	struct request *request = request_on_file(file);
	int count;

	request->data = text;
	request->op.io.size = TREE_FILE_BYTES;
	count = run(request, begin_read);
	text[count > 0 ? count : 0] = '\0';
	return count < 0 ? count : 0;
}

static void write_ended(struct fs_op *op, int status)
{
	fs_write_end(op, status);
	fs_op_return(op, status < 0 ? status : 0);
}

static void send_write(struct fs_op *op)
{
	fs_write_send(op, request_of(op)->data, write_ended);
}

static void begin_write(struct fs_op *op, fs_step_fn next)
{
	int error = fs_error_for_write(op->inode, &op->file->errors) ?:
			    fs_write_fit(op);

	if (error) {
		next(op, error);
		return;
	}
	fs_op_push(op, next);
	fs_write_begin(op);
	fs_op_after_unlock(op, send_write);
}

struct request *start_write(struct fs_file *file, uint64_t offset,
			    const char *text, enum rdmanfs_write_kind kind)
{
	struct request *request = request_on_file(file);

	request->data = (void *)text;
	request->op.io.offset = offset;
	request->op.io.size = strlen(text);
	request->op.io.kind = kind;
	return request_start(request, begin_write);
}

int file_write(struct fs_file *file, uint64_t offset, const char *text)
{
	return request_end(
		start_write(file, offset, text, RDMANFS_WRITE_BUFFERED));
}

int file_stat(struct fs_file *file, struct stat *st)
{
	return end_stat(request_start(request_on_file(file), fs_getattr), st);
}

int file_fsync(struct fs_file *file)
{
	return run(request_on_file(file), fs_fsync);
}

int file_flush(struct fs_file *file)
{
	return run(request_on_file(file), fs_flush);
}

int file_close(struct fs_file *file)
{
	int rc = file_flush(file);

	fs_file_release(file);
	return rc;
}

/* Open directories */

static void open_listable(struct fs_op *op, int status)
{
	struct reader *reader = request_of(op)->data;

	if (!status)
		reader->dir = fs_dir_open(op);
	fs_op_return(op, status);
}

static void open_dir(struct fs_op *op, fs_step_fn next)
{
	fs_op_push(op, next);
	fs_need_listable(op, open_listable);
}

int reader_open(const struct user *user, const char *path,
		struct reader *reader)
{
	struct walk walk;
	int rc = walk_to(user, path, &walk);

	*reader = (struct reader){ 0 };
	if (!rc) {
		struct request *request = request_on(user, walk.inode, NULL);

		request->data = reader;
		rc = run(request, open_dir);
	}
	return walk_end(&walk, rc);
}

static void take_entry(struct fs_op *op, int status)
{
	struct reader *reader = request_of(op)->data;

	if (!status && op->list.index < reader->dir->batch->count) {
		const struct fs_dirent *entry =
			&reader->dir->batch->entries[op->list.index];

		snprintf(reader->name, sizeof(reader->name), "%s", entry->name);
		reader->cookie = entry->cookie;
		status = 1;
	}
	fs_op_return(op, status);
}

static void read_dir(struct fs_op *op, fs_step_fn next)
{
	fs_op_push(op, next);
	fs_dir_read(op, take_entry);
}

struct request *start_next(struct reader *reader)
{
	struct fs_dir *dir = reader->dir;
	const struct user user = { dir->inode->cache, dir->cred };
	struct request *request = request_on(&user, dir->inode, NULL);

	request->data = reader;
	request->op.list.dir = dir;
	request->op.list.cookie = reader->cookie;
	request->op.list.rewind = !reader->cookie;
	return request_start(request, read_dir);
}

int reader_next(struct reader *reader)
{
	return request_end(start_next(reader));
}

int user_list(const struct user *user, const char *path)
{
	struct reader reader;
	int count = 0, rc = reader_open(user, path, &reader);

	if (rc)
		return rc;
	while ((rc = reader_next(&reader)) > 0)
		count++;
	fs_dir_close(reader.dir);
	return rc ?: count;
}
