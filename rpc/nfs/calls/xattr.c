// SPDX-License-Identifier: BSD-3-Clause
#include "rpc/nfs/calls/xattr.h"

#include <linux/limits.h>
#include <linux/xattr.h>
#include <stdlib.h>

#include "rpc/nfs/core/posix-acl.h"
#include "rpc/nfs/write/sync.h"

_Static_assert(XATTR_NAME_MAX <= RDMANFS_MAX_NAME, "a request has the name");

/* Names */

bool nfs_has_posix_acls(const struct rdmanfs *fs)
{
	return fs->version->start[NFS_GET_POSIX_ACLS] &&
	       rdmanfs_options_number(fs->options, "noacl") != 1;
}

bool nfs_has_xattrs(const struct rdmanfs *fs)
{
	return fs->version->start[NFS_GET_XATTR] || nfs_has_posix_acls(fs);
}

static int posix_kind(const struct rdmanfs *fs, enum nfs_xattr_kind kind)
{
	return nfs_has_posix_acls(fs) ? (int)kind : -EOPNOTSUPP;
}

int nfs_xattr_kind(const struct rdmanfs *fs, const char *name)
{
	size_t length = name ? strnlen(name, XATTR_NAME_MAX + 1) : 0;

	if (!name)
		return NFS_XATTR_NAMES;
	if (!length || length > XATTR_NAME_MAX)
		return -ERANGE;
	if (!strcmp(name, XATTR_NAME_POSIX_ACL_ACCESS))
		return posix_kind(fs, NFS_XATTR_ACCESS_ACL);
	if (!strcmp(name, XATTR_NAME_POSIX_ACL_DEFAULT))
		return posix_kind(fs, NFS_XATTR_DEFAULT_ACL);
	if (!strcmp(name, NFS4_ACL_XATTR) && fs->version->start[NFS_GET_XATTR])
		return NFS_XATTR_NFS4_ACL;
	if (strncmp(name, XATTR_USER_PREFIX, XATTR_USER_PREFIX_LEN) != 0 ||
	    !nfs_version_has(fs, NFS_FEATURE_XATTRS))
		return -EOPNOTSUPP;
	return length == XATTR_USER_PREFIX_LEN ? -EINVAL : NFS_XATTR_USER;
}

const char *nfs_xattr_key(const struct rdmanfs *fs, const char *name)
{
	return name && fs->version->start[NFS_GET_XATTR] ? name : "";
}

static bool is_posix(const struct nfs_op *op)
{
	return !op->fs->version->start[NFS_GET_XATTR];
}

static int request_on_xattr(struct rdmanfs *fs, const struct rdmanfs_fh *fh,
			    const char *name, struct rdmanfs_result *result,
			    const struct rdmanfs_call *call,
			    struct nfs_request **request)
{
	int kind = nfs_xattr_kind(fs, name);
	struct nfs_request *new;
	int rc;

	rc = kind < 0 ? kind :
			nfs_request_on_handle(fs, NFS_GET_XATTR, fh, result,
					      call, &new);
	if (rc)
		return rc;
	if (is_posix(&new->op))
		new->op.proc = NFS_GET_POSIX_ACLS;
	new->op.xattr = (struct nfs_xattr){ .kind = kind };
	new->op.name = name ? memcpy(new->name, name, strlen(name) + 1) : NULL;
	new->xattr.value = NULL;
	new->xattr.fetched = NULL;
	*request = new;
	return 0;
}

bool nfs_xattr_worth_asking(const struct rdmanfs *fs, enum nfs_xattr_kind kind)
{
	bool acls =
		nfs_has_xattrs(fs) && nfs_worth_asking(fs, NFS_FEATURE_ACLS);
	bool others = nfs_worth_asking(fs, NFS_FEATURE_XATTRS);

	if (kind == NFS_XATTR_NAMES)
		return acls || others;
	return kind == NFS_XATTR_USER ? others : acls;
}

/* Getting */

/* ERR_CHUNK: it did not fit the Reply chunk (RFC 8166 4.5.3). */
static int fetch_status(int status)
{
	return status == -EPROTO ? -E2BIG : status;
}

static void end_fetch(struct nfs_op *op, int status)
{
	struct nfs_request *request = nfs_request_of(op);

	/* Whatever the status, which may be a length. */
	nfs_support_note_object(op->fs, &op->result->object.attr);
	nfs_writeback_fix_size_of(op->fs, op->fh, &op->result->object.attr);
	free(request->xattr.fetched);
	nfs_request_finish(op, fetch_status(status));
}

static void start_fetch(struct nfs_request *request)
{
	const struct nfs_op *op = &request->op;

	nfs_request_start_if(request,
			     nfs_xattr_worth_asking(op->fs, op->xattr.kind));
}

int nfs_xattr_fetch(struct rdmanfs *fs, const struct rdmanfs_fh *fh,
		    const char *name, void *fetched,
		    struct rdmanfs_result *result,
		    const struct rdmanfs_call *call)
{
	struct nfs_request *request;
	int rc = request_on_xattr(fs, fh, name, result, call, &request);

	if (rc)
		return rc;
	request->op.xattr.buffer = fetched;
	request->op.done = end_fetch;
	return nfs_request_run(request, start_fetch);
}

int nfs_xattr_extract(const struct rdmanfs *fs, const char *name,
		      const void *fetched, int status, void *value, size_t size)
{
	if (status < 0)
		return status == -EOPNOTSUPP && !name ? 0 : status;
	if (nfs_has_posix_acls(fs))
		return nfs_posix_acls_extract(fetched, nfs_xattr_kind(fs, name),
					      value, size);
	return nfs_xattr_copy_out(fetched, (size_t)status, value, size);
}

static void extract(struct nfs_op *op, int status)
{
	const struct nfs_request *request = nfs_request_of(op);

	end_fetch(op,
		  nfs_xattr_extract(op->fs, op->name, op->xattr.buffer, status,
				    request->xattr.value, request->xattr.size));
}

static int get(struct rdmanfs *fs, const struct rdmanfs_fh *fh,
	       const char *name, void *value, size_t size,
	       struct rdmanfs_result *result, const struct rdmanfs_call *call)
{
	struct nfs_request *request;
	int rc = request_on_xattr(fs, fh, name, result, call, &request);

	if (rc)
		return rc;
	request->xattr.fetched = malloc(RDMANFS_MAX_XATTR);
	if (!request->xattr.fetched) {
		nfs_request_put(request);
		return -ENOMEM;
	}
	request->xattr.value = value;
	request->xattr.size = size;
	request->op.xattr.buffer = request->xattr.fetched;
	request->op.done = extract;
	return nfs_request_run(request, start_fetch);
}

int rdmanfs_getxattr(struct rdmanfs *fs, const struct rdmanfs_fh *fh,
		     const char *name, void *value, size_t size,
		     struct rdmanfs_result *result,
		     const struct rdmanfs_call *call)
{
	return name ? get(fs, fh, name, value, size, result, call) : -EINVAL;
}

int rdmanfs_listxattr(struct rdmanfs *fs, const struct rdmanfs_fh *fh,
		      char *list, size_t size, struct rdmanfs_result *result,
		      const struct rdmanfs_call *call)
{
	return get(fs, fh, NULL, list, size, result, call);
}

/* Changing */

static void end_change(struct nfs_op *op, int status)
{
	struct nfs_request *request = nfs_request_of(op);

	free(request->xattr.value);
	free(request->xattr.fetched);
	nfs_request_finish_with_attr(op, status);
}

/* With the present ACLs in the buffer; those that are replaced may be missing.
 */
static void set_posix_acls(struct nfs_request *request,
			   const struct rdmanfs_attr *attr)
{
	struct nfs_op *op = &request->op;

	if (op->xattr.kind == NFS_XATTR_DEFAULT_ACL && !S_ISDIR(attr->mode)) {
		op->done = end_change;
		nfs_op_complete_later(op, op->xattr.removes ? 0 : -EACCES);
		return;
	}
	nfs_posix_acls_replace(op->xattr.buffer, op->xattr.kind,
			       request->xattr.value, request->xattr.size,
			       attr->mode);
	op->xattr.object.mode = attr->mode;
	op->xattr.object.uid = attr->uid;
	op->xattr.object.gid = attr->gid;
	op->proc = NFS_SET_POSIX_ACLS;
	nfs_result_clear(op->result);
	nfs_request_start_after_writes(request, end_change);
}

static void got_posix_acls(struct nfs_op *op, int status)
{
	/* A reply need not have the attributes. */
	if (status >= 0 && !op->result->object.attr.mode &&
	    op->proc != NFS_GETATTR) {
		op->proc = NFS_GETATTR;
		nfs_op_start(op);
	} else if (status >= 0) {
		set_posix_acls(nfs_request_of(op), &op->result->object.attr);
	} else {
		end_change(op, fetch_status(status));
	}
}

/*
 * SETACL replaces both of a directory's ACLs, so it needs the other as it is
 * now. So does a removal need the mode.
 */
static void start_posix_change(struct nfs_request *request)
{
	struct nfs_op *op = &request->op;
	const struct rdmanfs_attr *known = &op->result->object.attr;

	*(struct nfs_posix_acls *)op->xattr.buffer =
		(struct nfs_posix_acls){ 0 };
	if (known->mode && !S_ISDIR(known->mode) &&
	    (!op->xattr.removes || op->xattr.kind == NFS_XATTR_DEFAULT_ACL)) {
		set_posix_acls(request, known);
		return;
	}
	nfs_result_clear(op->result);
	op->done = got_posix_acls;
	nfs_op_start(op);
}

static void start_change(struct nfs_request *request)
{
	request->op.proc = NFS_SET_XATTR;
	nfs_request_start_after_writes(request, end_change);
}

static int check_change(const struct nfs_op *op,
			const struct nfs_xattr_change *change)
{
	if (change->flags & ~(XATTR_CREATE | XATTR_REPLACE))
		return -EINVAL;
	if (change->size > RDMANFS_MAX_XATTR)
		return -E2BIG;
	if (op->xattr.kind == NFS_XATTR_NFS4_ACL && !change->size)
		return -EINVAL;
	if (!nfs_xattr_worth_asking(op->fs, op->xattr.kind))
		return -EOPNOTSUPP;
	if (is_posix(op))
		return nfs_posix_acl_check(change->value, change->size);
	return op->xattr.kind == NFS_XATTR_USER &&
			       change->flags == (XATTR_CREATE | XATTR_REPLACE) ?
		       -EINVAL :
		       0;
}

static int take_change(struct nfs_request *request,
		       const struct nfs_xattr_change *change)
{
	struct nfs_op *op = &request->op;
	int entries = check_change(op, change);

	if (entries < 0)
		return entries;
	request->xattr.size = change->size;
	request->xattr.value = malloc(change->size + 1);
	if (is_posix(op))
		request->xattr.fetched = malloc(RDMANFS_MAX_XATTR);
	op->xattr.buffer =
		is_posix(op) ? request->xattr.fetched : request->xattr.value;
	if (!request->xattr.value || !op->xattr.buffer)
		return -ENOMEM;
	if (change->size)
		memcpy(request->xattr.value, change->value, change->size);
	op->xattr.size = (uint32_t)change->size;
	op->xattr.flags = change->flags;
	op->xattr.removes = is_posix(op) ? !entries : change->removes;
	return 0;
}

int nfs_xattr_change(struct rdmanfs *fs, const struct rdmanfs_fh *fh,
		     const struct nfs_xattr_change *change,
		     const struct rdmanfs_attr *known,
		     struct rdmanfs_result *result,
		     const struct rdmanfs_call *call)
{
	struct nfs_request *request;
	int rc = change->name ? request_on_xattr(fs, fh, change->name, result,
						 call, &request) :
				-EINVAL;

	if (rc)
		return rc;
	rc = take_change(request, change);
	if (rc) {
		free(request->xattr.value);
		free(request->xattr.fetched);
		nfs_request_put(request);
		return rc;
	}
	if (!is_posix(&request->op))
		return nfs_request_run(request, start_change);
	if (known)
		request->op.result->object.attr = *known;
	return nfs_request_run(request, start_posix_change);
}

int rdmanfs_setxattr(struct rdmanfs *fs, const struct rdmanfs_fh *fh,
		     const char *name, const void *value, size_t size,
		     int flags, struct rdmanfs_result *result,
		     const struct rdmanfs_call *call)
{
	const struct nfs_xattr_change change = {
		.name = name, .value = value, .size = size, .flags = flags
	};

	return nfs_xattr_change(fs, fh, &change, NULL, result, call);
}

int rdmanfs_removexattr(struct rdmanfs *fs, const struct rdmanfs_fh *fh,
			const char *name, struct rdmanfs_result *result,
			const struct rdmanfs_call *call)
{
	const struct nfs_xattr_change change = { .name = name,
						 .removes = true };

	return nfs_xattr_change(fs, fh, &change, NULL, result, call);
}
