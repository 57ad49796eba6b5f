// SPDX-License-Identifier: BSD-3-Clause
/* The attributes that CREATE, OPEN and SETATTR set; rpcgen's code calls it. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "rpc/nfs/v4/attr.h"

static bool encode_owner(XDR *xdrs, uint32_t id, const char *name)
{
	char number[16];
	unsigned int len;

	if (!name) {
		snprintf(number, sizeof(number), "%" PRIu32, id);
		name = number;
	}
	len = strlen(name);
	return nfs4_xdr_bounded(xdrs, (char *)name, &len, NFS4_OWNER_MAX);
}

static bool encode_time(XDR *xdrs, struct rdmanfs_time time, bool now)
{
	uint32_t how = now ? SET_TO_SERVER_TIME4 : SET_TO_CLIENT_TIME4;

	return xdr_uint32_t(xdrs, &how) && (now || nfs4_xdr_time(xdrs, &time));
}

/* Appends each value, in the order of their numbers, and notes it. */
static bool encode_values(XDR *xdrs, const new_fattr4 *fattr, bitmap4 *bitmap)
{
	const struct rdmanfs_attr *attr = fattr->attr;
	uint32_t mode = fattr->mode & ALLPERMS;
	unsigned int which = fattr->which;
	bool ok = true;

	if (which & RDMANFS_SET_SIZE) {
		uint64_t size = attr->size;

		*bitmap |= NFS4_ATTR(SIZE);
		ok &= xdr_uint64_t(xdrs, &size);
	}
	if (which & RDMANFS_SET_MODE && !fattr->umask) {
		*bitmap |= NFS4_ATTR(MODE);
		ok &= xdr_uint32_t(xdrs, &mode);
	}
	if (which & RDMANFS_SET_UID) {
		*bitmap |= NFS4_ATTR(OWNER);
		ok &= encode_owner(xdrs, attr->uid,
				   fattr->owner_names[NFS4_USER]);
	}
	if (which & RDMANFS_SET_GID) {
		*bitmap |= NFS4_ATTR(OWNER_GROUP);
		ok &= encode_owner(xdrs, attr->gid,
				   fattr->owner_names[NFS4_GROUP]);
	}
	if (which & (RDMANFS_SET_ATIME | RDMANFS_SET_ATIME_NOW)) {
		*bitmap |= NFS4_ATTR(TIME_ACCESS_SET);
		ok &= encode_time(xdrs, attr->atime,
				  which & RDMANFS_SET_ATIME_NOW);
	}
	if (which & (RDMANFS_SET_MTIME | RDMANFS_SET_MTIME_NOW)) {
		*bitmap |= NFS4_ATTR(TIME_MODIFY_SET);
		ok &= encode_time(xdrs, attr->mtime,
				  which & RDMANFS_SET_MTIME_NOW);
	}
	if (fattr->umask) {
		uint32_t umask = fattr->umask;

		ok &= xdr_uint32_t(xdrs, &mode) && xdr_uint32_t(xdrs, &umask);
	}
	return ok;
}

static bool encode_bitmap_with_umask(XDR *xdrs, bitmap4 bitmap)
{
	uint32_t words[] = { (uint32_t)bitmap, (uint32_t)(bitmap >> 32),
			     1U << (FATTR4_MODE_UMASK - 64) };
	unsigned int count = sizeof(words) / sizeof(*words);
	char *place = (char *)words;

	return xdr_array(xdrs, &place, &count, count, sizeof(*words),
			 (xdrproc_t)xdr_uint32_t);
}

bool_t xdr_new_fattr4(XDR *xdrs, new_fattr4 *fattr)
{
	/* A size, a mode and its umask, two owners and two times */
	_Alignas(
		uint32_t) char bytes[8 + 8 + 2 * (4 + NFS4_OWNER_MAX) + 2 * 16];
	bitmap4 bitmap = 0;
	unsigned int len;
	XDR values;

	xdrmem_create(&values, bytes, sizeof(bytes), XDR_ENCODE);
	if (!encode_values(&values, fattr, &bitmap))
		return FALSE;
	len = xdr_getpos(&values);
	return (fattr->umask ? encode_bitmap_with_umask(xdrs, bitmap) :
			       xdr_bitmap4(xdrs, &bitmap)) &&
	       nfs4_xdr_bounded(xdrs, bytes, &len, sizeof(bytes));
}
