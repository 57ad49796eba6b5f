// SPDX-License-Identifier: BSD-3-Clause
/* Looking up, making and removing names, and reading links. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "rpc/nfs/calls/cached.h"
#include "rpc/nfs/core/request.h"

#define LINK_BYTES (RDMANFS_MAX_PATH + 1)

/* "." and ".." fail as the system call would; servers differ. */
static int check_name(const char *name, enum nfs_proc proc)
{
	size_t length = name ? strnlen(name, RDMANFS_MAX_NAME + 1) : 0;

	if (length > RDMANFS_MAX_NAME)
		return -ENAMETOOLONG;
	if (!length || memchr(name, '/', length))
		return -EINVAL;
	if (length > 2 || memcmp(name, "..", length) != 0)
		return 0;
	switch (proc) {
	case NFS_LOOKUP:
		return 0;
	case NFS_CREATE:
	case NFS_REMOVE:
		return -EISDIR;
	case NFS_RMDIR:
		return length == 1 ? -EINVAL : -ENOTEMPTY;
	case NFS_RENAME:
		return -EBUSY;
	default:
		return -EEXIST;
	}
}

int nfs_request_on_name(struct rdmanfs *fs, enum nfs_proc proc,
			const struct rdmanfs_fh *dir, const char *name,
			struct rdmanfs_result *result,
			const struct rdmanfs_call *call,
			struct nfs_request **request)
{
	int rc = check_name(name, proc) ?:
			 nfs_request_on_handle(fs, proc, dir, result, call,
					       request);

	if (!rc)
		(*request)->op.name =
			memcpy((*request)->name, name, strlen(name) + 1);
	return rc;
}

static void found_self(struct nfs_op *op, int status)
{
	op->result->fh = *op->fh;
	if (!status && !S_ISDIR(op->result->object.attr.mode))
		status = -ENOTDIR;
	nfs_request_finish(op, status);
}

int rdmanfs_lookup(struct rdmanfs *fs, const struct rdmanfs_fh *dir,
		   const char *name, struct rdmanfs_result *result,
		   const struct rdmanfs_call *call)
{
	bool self = name && !strcmp(name, ".");
	struct nfs_request *request;
	int rc;

	rc = nfs_request_on_name(fs, NFS_LOOKUP, dir, name, result, call,
				 &request);
	if (rc)
		return rc;
	if (self)
		request->op.proc = NFS_GETATTR;
	request->op.done = self ? found_self : nfs_request_finish_with_attr;
	return nfs_request_run(request, nfs_request_start);
}

static void link_read(struct nfs_op *op, int length)
{
	struct nfs_request *request = nfs_request_of(op);

	if (length > RDMANFS_MAX_PATH)
		length = -ENAMETOOLONG;
	else if (length > 0 && memchr(op->io.buffer, '\0', length))
		length = -EBADMSG;
	else if (length >= 0 && (size_t)length >= request->readlink.size)
		length = -ERANGE;
	else if (length >= 0)
		*(char *)mempcpy(request->readlink.text, op->io.buffer,
				 length) = '\0';
	free(op->io.buffer);
	nfs_request_finish(op, length);
}

int rdmanfs_readlink(struct rdmanfs *fs, const struct rdmanfs_fh *fh,
		     char *text, size_t size, const struct rdmanfs_call *call)
{
	struct nfs_request *request;
	int rc;

	rc = nfs_request_on_handle(fs, NFS_READLINK, fh, NULL, call, &request);
	if (rc)
		return rc;
	/* A server cannot report a chunk that is too small as such. */
	request->op.io.buffer = calloc(1, LINK_BYTES);
	if (!request->op.io.buffer) {
		nfs_request_put(request);
		return -ENOMEM;
	}
	request->op.io.count = LINK_BYTES;
	request->readlink.text = text;
	request->readlink.size = size;
	request->op.done = link_read;
	return nfs_request_run(request, nfs_request_start);
}

int nfs_make_cached(struct rdmanfs *fs, const struct rdmanfs_fh *dir,
		    const char *name, uint32_t mode, uint32_t umask,
		    uint32_t rdev_major, uint32_t rdev_minor,
		    struct rdmanfs_result *result,
		    const struct rdmanfs_call *call)
{
	bool is_dir = S_ISDIR(mode);
	struct nfs_request *request;
	int rc;

	if (!is_dir && !S_ISCHR(mode) && !S_ISBLK(mode) && !S_ISFIFO(mode) &&
	    !S_ISSOCK(mode))
		return -EINVAL;
	rc = nfs_request_on_name(fs, is_dir ? NFS_MKDIR : NFS_MKNOD, dir, name,
				 result, call, &request);
	if (rc)
		return rc;
	nfs_op_set_mode(&request->op, mode & (ALLPERMS | (is_dir ? 0 : S_IFMT)),
			umask);
	request->op.make.rdev_major = rdev_major;
	request->op.make.rdev_minor = rdev_minor;
	return nfs_request_run(request, nfs_request_start);
}

int rdmanfs_mkdir(struct rdmanfs *fs, const struct rdmanfs_fh *dir,
		  const char *name, uint32_t mode,
		  struct rdmanfs_result *result,
		  const struct rdmanfs_call *call)
{
	return nfs_make_cached(fs, dir, name, S_IFDIR | (mode & ALLPERMS), 0, 0,
			       0, result, call);
}

static void symlink_made(struct nfs_op *op, int status)
{
	free((void *)op->make.text);
	nfs_request_finish(op, status);
}

int rdmanfs_symlink(struct rdmanfs *fs, const struct rdmanfs_fh *dir,
		    const char *name, const char *text,
		    struct rdmanfs_result *result,
		    const struct rdmanfs_call *call)
{
	struct nfs_request *request;
	int rc;

	if (!*text)
		return -ENOENT;
	if (strnlen(text, LINK_BYTES) == LINK_BYTES)
		return -ENAMETOOLONG;
	rc = nfs_request_on_name(fs, NFS_SYMLINK, dir, name, result, call,
				 &request);
	if (rc)
		return rc;
	nfs_op_set_mode(&request->op, ACCESSPERMS, 0);
	request->op.make.text = strdup(text);
	if (!request->op.make.text) {
		nfs_request_put(request);
		return -ENOMEM;
	}
	request->op.done = symlink_made;
	return nfs_request_run(request, nfs_request_start);
}

int rdmanfs_mknod(struct rdmanfs *fs, const struct rdmanfs_fh *dir,
		  const char *name, uint32_t mode, uint32_t rdev_major,
		  uint32_t rdev_minor, struct rdmanfs_result *result,
		  const struct rdmanfs_call *call)
{
	return S_ISDIR(mode) ?
		       -EINVAL :
		       nfs_make_cached(fs, dir, name, mode, 0, rdev_major,
				       rdev_minor, result, call);
}

static int run_to_name(struct nfs_request *request,
		       const struct rdmanfs_fh *dir, const char *name)
{
	int rc = nfs_handle_valid(dir) ? check_name(name, request->op.proc) :
					 -EINVAL;

	if (rc) {
		nfs_request_put(request);
		return rc;
	}
	request->to_dir = *dir;
	request->op.to_dir = &request->to_dir;
	request->op.to_name = memcpy(request->to_name, name, strlen(name) + 1);
	request->op.done = nfs_request_finish_with_attr;
	return nfs_request_run(request, nfs_request_start);
}

int rdmanfs_link(struct rdmanfs *fs, const struct rdmanfs_fh *fh,
		 const struct rdmanfs_fh *dir, const char *name,
		 struct rdmanfs_result *result, const struct rdmanfs_call *call)
{
	struct nfs_request *request;

	return nfs_request_on_handle(fs, NFS_LINK, fh, result, call, &request) ?:
		       run_to_name(request, dir, name);
}

static int rename_name(struct rdmanfs *fs, const struct rdmanfs_fh *dir,
		       const char *name, const struct rdmanfs_fh *to_dir,
		       const char *to_name, struct nfs_named named,
		       struct rdmanfs_result *result,
		       const struct rdmanfs_call *call)
{
	struct nfs_request *request;
	int rc = nfs_request_on_name(fs, NFS_RENAME, dir, name, result, call,
				     &request);

	if (rc)
		return rc;
	request->op.named = named;
	return run_to_name(request, to_dir, to_name);
}

int rdmanfs_rename(struct rdmanfs *fs, const struct rdmanfs_fh *dir,
		   const char *name, const struct rdmanfs_fh *to_dir,
		   const char *to_name, struct rdmanfs_result *result,
		   const struct rdmanfs_call *call)
{
	return rename_name(fs, dir, name, to_dir, to_name,
			   (struct nfs_named){ 0 }, result, call);
}

int nfs_rename_cached(struct rdmanfs *fs, const struct rdmanfs_fh *dir,
		      const char *name, const struct nfs_inode *source,
		      const struct rdmanfs_fh *to_dir, const char *to_name,
		      const struct nfs_inode *victim,
		      struct rdmanfs_result *result,
		      const struct rdmanfs_call *call)
{
	return rename_name(fs, dir, name, to_dir, to_name,
			   (struct nfs_named){ true, source, victim }, result,
			   call);
}

static int remove_name(struct rdmanfs *fs, const struct rdmanfs_fh *dir,
		       const char *name, struct nfs_named named,
		       struct rdmanfs_result *result,
		       const struct rdmanfs_call *call)
{
	struct nfs_request *request;
	int rc = nfs_request_on_name(fs, NFS_REMOVE, dir, name, result, call,
				     &request);

	if (rc)
		return rc;
	request->op.named = named;
	return nfs_request_run(request, nfs_request_start);
}

int rdmanfs_remove(struct rdmanfs *fs, const struct rdmanfs_fh *dir,
		   const char *name, struct rdmanfs_result *result,
		   const struct rdmanfs_call *call)
{
	return remove_name(fs, dir, name, (struct nfs_named){ 0 }, result,
			   call);
}

int nfs_remove_cached(struct rdmanfs *fs, const struct rdmanfs_fh *dir,
		      const char *name, const struct nfs_inode *victim,
		      struct rdmanfs_result *result,
		      const struct rdmanfs_call *call)
{
	return remove_name(fs, dir, name,
			   (struct nfs_named){ true, NULL, victim }, result,
			   call);
}

int rdmanfs_rmdir(struct rdmanfs *fs, const struct rdmanfs_fh *dir,
		  const char *name, struct rdmanfs_result *result,
		  const struct rdmanfs_call *call)
{
	struct nfs_request *request;

	return nfs_request_on_name(fs, NFS_RMDIR, dir, name, result, call, &request) ?:
		       nfs_request_run(request, nfs_request_start);
}
