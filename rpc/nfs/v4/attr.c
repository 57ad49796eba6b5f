// SPDX-License-Identifier: BSD-3-Clause
#include "rpc/nfs/v4/attr.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static const uint32_t formats[] = {
	[NF4REG] = S_IFREG,  [NF4DIR] = S_IFDIR, [NF4BLK] = S_IFBLK,
	[NF4CHR] = S_IFCHR,  [NF4LNK] = S_IFLNK, [NF4SOCK] = S_IFSOCK,
	[NF4FIFO] = S_IFIFO,
};

uint32_t nfs4_type_of(uint32_t mode)
{
	for (uint32_t type = NF4REG; type <= NF4FIFO; type++)
		if (formats[type] == (mode & S_IFMT))
			return type;
	return 0;
}

static bool decode_type(XDR *xdrs, uint32_t *mode)
{
	uint32_t type;

	if (!xdr_uint32_t(xdrs, &type) || type < NF4REG || type > NF4FIFO)
		return false;
	*mode |= formats[type];
	return true;
}

static bool decode_mode(XDR *xdrs, uint32_t *mode)
{
	uint32_t bits;

	if (!xdr_uint32_t(xdrs, &bits))
		return false;
	*mode |= bits & ALLPERMS;
	return true;
}

bool nfs4_decode_fsid(XDR *xdrs, uint64_t *fsid)
{
	uint64_t major, minor;

	if (!xdr_uint64_t(xdrs, &major) || !xdr_uint64_t(xdrs, &minor))
		return false;
	*fsid = major ^ (minor << 32 | minor >> 32);
	return true;
}

/* A bitmap4 that may name attributes of any number. */
bool nfs4_decode_supported(XDR *xdrs, struct nfs4_supported *supported)
{
	uint32_t words[NFS4_BITMAP_WORDS] = { 0 };
	char *place = (char *)words;
	unsigned int count;

	if (!xdr_array(xdrs, &place, &count, NFS4_BITMAP_WORDS, sizeof(*words),
		       (xdrproc_t)xdr_uint32_t))
		return false;
	*supported = (struct nfs4_supported){
		.told = true,
		.acl = words[0] & NFS4_ATTR(ACL),
		.mode_umask = words[2] & 1U << (FATTR4_MODE_UMASK - 64),
	};
	return true;
}

static uint32_t *id_of(struct rdmanfs_attr *attr, enum nfs4_owner_kind kind)
{
	return kind == NFS4_USER ? &attr->uid : &attr->gid;
}

/* A name service may put the name in a log, or in a path. */
static bool is_sound_name(const char *name, unsigned int len)
{
	for (unsigned int i = 0; i < len; i++)
		if ((unsigned char)name[i] < ' ' || name[i] == 0x7f ||
		    name[i] == '/')
			return false;
	return true;
}

/* A number or a name (section 5.9). */
static bool decode_owner(XDR *xdrs, enum nfs4_owner_kind kind,
			 struct nfs4_fattr *fattr)
{
	char *name = fattr->names[kind];
	unsigned long long number;
	unsigned int len;

	if (!nfs4_xdr_bounded(xdrs, name, &len, NFS4_OWNER_MAX))
		return false;
	if (!is_sound_name(name, len))
		len = 0;
	name[len] = '\0';
	number = strtoull(name, NULL, 10);
	if (len && strspn(name, "0123456789") == len && number < UINT32_MAX) {
		fattr->is_number[kind] = true;
		*id_of(&fattr->attr, kind) = (uint32_t)number;
	}
	return true;
}

bool nfs4_list_named_owners(struct nfs4_named_owners *list, const void *result,
			    struct rdmanfs_attr *attr,
			    const struct nfs4_fattr *fattr)
{
	for (int kind = 0; kind < NFS4_OWNER_KINDS; kind++) {
		struct nfs4_named_owner *named;

		if (fattr->is_number[kind])
			continue;
		named = freelist_alloc(list->spares);
		if (!named)
			return false;
		*named = (struct nfs4_named_owner){ .next = list->first,
						    .result = result,
						    .id = id_of(attr, kind),
						    .owner.kind = kind };
		memcpy(named->owner.name, fattr->names[kind],
		       sizeof(named->owner.name));
		list->first = named;
	}
	return true;
}

void nfs4_forget_named_owners(struct nfs4_named_owners *list,
			      const void *result)
{
	struct nfs4_named_owner **link = &list->first;

	while (*link) {
		struct nfs4_named_owner *named = *link;

		if (named->result == result) {
			*link = named->next;
			freelist_free(list->spares, named);
		} else {
			link = &named->next;
		}
	}
}

static bool decode_io_size(XDR *xdrs, uint32_t *size)
{
	uint64_t value;

	if (!xdr_uint64_t(xdrs, &value))
		return false;
	*size = value < NFS_MAX_IO ? (uint32_t)value : NFS_MAX_IO;
	return true;
}

static bool decode_value(XDR *xdrs, int number, struct nfs4_fattr *fattr)
{
	struct rdmanfs_attr *attr = &fattr->attr;

	switch (number) {
	case FATTR4_SUPPORTED_ATTRS:
		return nfs4_decode_supported(xdrs, &fattr->supported);
	case FATTR4_TYPE:
		return decode_type(xdrs, &attr->mode);
	case FATTR4_CHANGE:
		return xdr_uint64_t(xdrs, &attr->change);
	case FATTR4_SIZE:
		return xdr_uint64_t(xdrs, &attr->size) &&
		       attr->size <= INT64_MAX;
	case FATTR4_FSID:
		return nfs4_decode_fsid(xdrs, &attr->fsid);
	case FATTR4_LEASE_TIME:
		return xdr_uint32_t(xdrs, &fattr->lease_time);
	case FATTR4_RDATTR_ERROR:
		return xdr_uint32_t(xdrs, &fattr->rdattr_error);
	case FATTR4_FILEHANDLE:
		return xdr_nfs_fh4(xdrs, &fattr->fh);
	case FATTR4_FILEID:
		return xdr_uint64_t(xdrs, &attr->fileid);
	case FATTR4_FILES_AVAIL:
		return xdr_uint64_t(xdrs, &fattr->statfs.available_files);
	case FATTR4_FILES_FREE:
		return xdr_uint64_t(xdrs, &fattr->statfs.free_files);
	case FATTR4_FILES_TOTAL:
		return xdr_uint64_t(xdrs, &fattr->statfs.total_files);
	case FATTR4_MAXFILESIZE:
		return xdr_uint64_t(xdrs, &fattr->limits.max_file_size);
	case FATTR4_MAXLINK:
		return xdr_uint32_t(xdrs, &fattr->limits.link_max);
	case FATTR4_MAXNAME:
		return xdr_uint32_t(xdrs, &fattr->limits.name_max);
	case FATTR4_MAXREAD:
		return decode_io_size(xdrs, &fattr->limits.rsize);
	case FATTR4_MAXWRITE:
		return decode_io_size(xdrs, &fattr->limits.wsize);
	case FATTR4_MODE:
		return decode_mode(xdrs, &attr->mode);
	case FATTR4_NUMLINKS:
		return xdr_uint32_t(xdrs, &attr->nlink);
	case FATTR4_OWNER:
		return decode_owner(xdrs, NFS4_USER, fattr);
	case FATTR4_OWNER_GROUP:
		return decode_owner(xdrs, NFS4_GROUP, fattr);
	case FATTR4_RAWDEV:
		return xdr_uint32_t(xdrs, &attr->rdev_major) &&
		       xdr_uint32_t(xdrs, &attr->rdev_minor);
	case FATTR4_SPACE_AVAIL:
		return xdr_uint64_t(xdrs, &fattr->statfs.available_bytes);
	case FATTR4_SPACE_FREE:
		return xdr_uint64_t(xdrs, &fattr->statfs.free_bytes);
	case FATTR4_SPACE_TOTAL:
		return xdr_uint64_t(xdrs, &fattr->statfs.total_bytes);
	case FATTR4_SPACE_USED:
		return xdr_uint64_t(xdrs, &attr->used);
	case FATTR4_TIME_ACCESS:
		return nfs4_xdr_time(xdrs, &attr->atime);
	case FATTR4_TIME_METADATA:
		return nfs4_xdr_time(xdrs, &attr->ctime);
	case FATTR4_TIME_MODIFY:
		return nfs4_xdr_time(xdrs, &attr->mtime);
	default:
		return false;
	}
}

bool nfs4_decode_fattr(XDR *xdrs, bitmap4 wanted, struct nfs4_fattr *fattr)
{
	_Alignas(uint32_t) char bytes[NFS4_FATTR_MAX + 8 + RDMANFS_MAX_HANDLE];
	unsigned int len;
	XDR values;

	memset(fattr, 0, sizeof(*fattr));
	fattr->attr.uid = fattr->attr.gid = NFS4_UNKNOWN_ID;
	if (!xdr_bitmap4(xdrs, &fattr->present) || fattr->present & ~wanted ||
	    !nfs4_xdr_bounded(xdrs, bytes, &len, sizeof(bytes)))
		return false;

	xdrmem_create(&values, bytes, len, XDR_DECODE);
	for (bitmap4 left = fattr->present; left; left &= left - 1)
		if (!decode_value(&values, __builtin_ctzll(left), fattr))
			return false;
	if (!(fattr->present & NFS4_ATTR(TYPE)))
		fattr->attr.mode = 0;
	return xdr_getpos(&values) == len;
}
