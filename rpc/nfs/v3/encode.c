// SPDX-License-Identifier: BSD-3-Clause
#include "rpc/nfs/v3/encode.h"

#include <endian.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>

#include "rpc/nfs/v3/decode.h"

static nfs_fh3 handle(const struct rdmanfs_fh *fh)
{
	return (nfs_fh3){ .data = { fh->len, (char *)fh->data } };
}

static diropargs3 place(const struct rdmanfs_fh *dir, const char *name)
{
	return (diropargs3){ handle(dir), (char *)name };
}

static set_uint32 set_number(bool set, uint32_t value)
{
	return (set_uint32){ set, { value } };
}

/* Times outside the protocol's range become the nearest inside it. */
static set_time3 set_time(bool now, bool given, const struct rdmanfs_time *time)
{
	nfstime3 value = { 0 };

	if (now || !given)
		return (set_time3){ .set_it = now ? SET_TO_SERVER_TIME :
						    DONT_CHANGE };
	if (time->sec > UINT32_MAX)
		value.seconds = UINT32_MAX;
	else if (time->sec >= 0)
		value = (nfstime3){ time->sec, time->nsec };
	return (set_time3){ SET_TO_CLIENT_TIME, { value } };
}

static sattr3 settings(const struct rdmanfs_attr *attr, unsigned int which)
{
	return (sattr3){
		.mode = set_number(which & RDMANFS_SET_MODE,
				   attr->mode & ALLPERMS),
		.uid = set_number(which & RDMANFS_SET_UID, attr->uid),
		.gid = set_number(which & RDMANFS_SET_GID, attr->gid),
		.size = { !!(which & RDMANFS_SET_SIZE), { attr->size } },
		.atime = set_time(which & RDMANFS_SET_ATIME_NOW,
				  which & RDMANFS_SET_ATIME, &attr->atime),
		.mtime = set_time(which & RDMANFS_SET_MTIME_NOW,
				  which & RDMANFS_SET_MTIME, &attr->mtime),
	};
}

static sattr3 first_settings(const struct nfs_op *op)
{
	return (sattr3){ .mode = set_number(true, op->make.mode & ALLPERMS) };
}

static bool put_setattr(XDR *xdrs, const struct nfs_op *op)
{
	const struct nfs3_call *call = op->state;
	SETATTR3args args = { 0 };

	if (op->proc == NFS_SETATTR) {
		args.object = handle(op->fh);
		args.new_attributes = settings(&op->set.attr, op->set.which);
	} else {
		/* An exclusive CREATE's verifier is in the times (3.3.8). */
		args.object = handle(&call->found);
		args.new_attributes = first_settings(op);
		args.new_attributes.atime.set_it = SET_TO_SERVER_TIME;
		args.new_attributes.mtime.set_it = SET_TO_SERVER_TIME;
	}
	return xdr_SETATTR3args(xdrs, &args);
}

/*
 * All that a READ has, or a WRITE before its data. A call's own buffer has room
 * for it.
 */
static inline bool put_io(XDR *xdrs, const struct nfs_op *op, bool write)
{
	size_t last = RNDUP(op->fh->len) / 4; /* the handle's last word */
	uint32_t *words =
		(uint32_t *)XDR_INLINE(xdrs, 4 * (1 + last + (write ? 5 : 3)));
	uint64_t offset = htobe64(op->io.offset);
	uint32_t count = htobe32(op->io.count);

	if (!words || op->fh->len > NFS3_FHSIZE)
		return false;
	words[last] = 0;
	words[0] = htobe32(op->fh->len);
	memcpy(&words[last + 1], &offset, sizeof(offset));
	words[last + 3] = count;
	if (write) {
		words[last + 4] = htobe32(op->io.stable ? FILE_SYNC : UNSTABLE);
		words[last + 5] = count;
	}
	memcpy(&words[1], op->fh->data, op->fh->len);
	return true;
}

bool_t nfs3_encode_read(XDR *xdrs, void *object)
{
	return put_io(xdrs, object, false);
}

bool_t nfs3_encode_write(XDR *xdrs, void *object)
{
	const struct nfs_op *op = object;

	if (!put_io(xdrs, op, true))
		return FALSE;
	if (op->io.count % BYTES_PER_XDR_UNIT)
		return xdr_opaque(xdrs, op->io.buffer, op->io.count);
	return XDR_PUTBYTES(xdrs, op->io.buffer, op->io.count);
}

static bool put_commit(XDR *xdrs, const struct nfs_op *op)
{
	READ3args whole_file = { .file = handle(op->fh) };

	return xdr_READ3args(xdrs, &whole_file);
}

static bool put_create(XDR *xdrs, const struct nfs_op *op)
{
	const struct nfs3_call *call = op->state;
	CREATE3args args = { .where = place(op->fh, op->name) };

	if (op->make.exclusive && !call->guarded) {
		args.how.mode = EXCLUSIVE;
		if (getentropy(args.how.createhow3_u.verf, NFS3_VERFSIZE))
			return false;
	} else {
		args.how.mode = op->make.exclusive ? GUARDED : UNCHECKED;
		args.how.createhow3_u.obj_attributes = first_settings(op);
		args.how.createhow3_u.obj_attributes.size.set_it =
			op->make.truncate;
	}
	return xdr_CREATE3args(xdrs, &args);
}

static bool put_mknod(XDR *xdrs, const struct nfs_op *op)
{
	MKNOD3args args = { .where = place(op->fh, op->name) };
	uint32_t mode = op->make.mode;

	if (S_ISCHR(mode) || S_ISBLK(mode)) {
		args.what.type = S_ISCHR(mode) ? NF3CHR : NF3BLK;
		args.what.mknoddata3_u.device = (devicedata3){
			first_settings(op),
			{ op->make.rdev_major, op->make.rdev_minor },
		};
	} else {
		args.what.type = S_ISSOCK(mode) ? NF3SOCK : NF3FIFO;
		args.what.mknoddata3_u.pipe_attributes = first_settings(op);
	}
	return xdr_MKNOD3args(xdrs, &args);
}

static bool put_readdir(XDR *xdrs, const struct nfs_op *op, bool plus)
{
	READDIRPLUS3args args = {
		.plain = { .dir = handle(op->fh),
			   .cookie = op->readdir.cookie,
			   .count = op->readdir.size },
		.maxcount = op->readdir.size,
	};

	memcpy(args.plain.cookieverf, op->readdir.verifier, NFS3_VERFSIZE);
	return plus ? xdr_READDIRPLUS3args(xdrs, &args) :
		      xdr_READDIR3args(xdrs, &args.plain);
}

static bool put_handle(XDR *xdrs, const struct rdmanfs_fh *fh)
{
	nfs_fh3 args = handle(fh);

	return xdr_nfs_fh3(xdrs, &args);
}

static bool put_place(XDR *xdrs, const struct nfs_op *op)
{
	diropargs3 args = place(op->fh, op->name);

	return xdr_diropargs3(xdrs, &args);
}

static bool put_access(XDR *xdrs, const struct nfs_op *op)
{
	ACCESS3args args = { handle(op->fh), op->access };

	return xdr_ACCESS3args(xdrs, &args);
}

static bool put_mkdir(XDR *xdrs, const struct nfs_op *op)
{
	MKDIR3args args = { place(op->fh, op->name), first_settings(op) };

	return xdr_MKDIR3args(xdrs, &args);
}

static bool put_symlink(XDR *xdrs, const struct nfs_op *op)
{
	SYMLINK3args args = { place(op->fh, op->name), first_settings(op),
			      (char *)op->make.text };

	return xdr_SYMLINK3args(xdrs, &args);
}

static bool put_rename(XDR *xdrs, const struct nfs_op *op)
{
	RENAME3args args = { place(op->fh, op->name),
			     place(op->to_dir, op->to_name) };

	return xdr_RENAME3args(xdrs, &args);
}

static bool put_link(XDR *xdrs, const struct nfs_op *op)
{
	LINK3args args = { handle(op->fh), place(op->to_dir, op->to_name) };

	return xdr_LINK3args(xdrs, &args);
}

bool_t nfs3_encode(XDR *xdrs, void *object)
{
	const struct nfs_op *op = object;
	const struct nfs3_call *call = op->state;

	switch (call->procedure) {
	case NFSPROC3_COMMIT:
		return put_commit(xdrs, op);
	case NFSPROC3_GETATTR:
		return put_handle(xdrs,
				  call->found.len ? &call->found : op->fh);
	case NFSPROC3_SETATTR:
		return put_setattr(xdrs, op);
	case NFSPROC3_LOOKUP:
	case NFSPROC3_REMOVE:
	case NFSPROC3_RMDIR:
		return put_place(xdrs, op);
	case NFSPROC3_ACCESS:
		return put_access(xdrs, op);
	case NFSPROC3_CREATE:
		return put_create(xdrs, op);
	case NFSPROC3_MKDIR:
		return put_mkdir(xdrs, op);
	case NFSPROC3_SYMLINK:
		return put_symlink(xdrs, op);
	case NFSPROC3_MKNOD:
		return put_mknod(xdrs, op);
	case NFSPROC3_RENAME:
		return put_rename(xdrs, op);
	case NFSPROC3_LINK:
		return put_link(xdrs, op);
	case NFSPROC3_READDIR:
		return put_readdir(xdrs, op, false);
	case NFSPROC3_READDIRPLUS:
		return put_readdir(xdrs, op, true);
	default:
		return put_handle(xdrs, op->fh);
	}
}
