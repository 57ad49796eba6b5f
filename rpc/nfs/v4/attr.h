/* SPDX-License-Identifier: BSD-3-Clause */
/* Attributes (RFC 8881 section 5): which we ask for, and their values. */
#ifndef RPC_NFS_V4_ATTR_H
#define RPC_NFS_V4_ATTR_H

#include "rpc/nfs/core/freelist.h"
#include "rpc/nfs/core/ops.h"
#include "rpc/nfs/v4/nfs4_prot.h"

#define NFS4_ATTR(name) (UINT64_C(1) << FATTR4_##name)

#define NFS4_OBJECT_ATTRS                                                      \
	(NFS4_ATTR(TYPE) | NFS4_ATTR(CHANGE) | NFS4_ATTR(SIZE) |               \
	 NFS4_ATTR(FSID) | NFS4_ATTR(FILEID) | NFS4_ATTR(MODE) |               \
	 NFS4_ATTR(NUMLINKS) | NFS4_ATTR(OWNER) | NFS4_ATTR(OWNER_GROUP) |     \
	 NFS4_ATTR(RAWDEV) | NFS4_ATTR(SPACE_USED) | NFS4_ATTR(TIME_ACCESS) |  \
	 NFS4_ATTR(TIME_METADATA) | NFS4_ATTR(TIME_MODIFY))
#define NFS4_BRIEF_ATTRS (NFS4_ATTR(TYPE) | NFS4_ATTR(CHANGE) | NFS4_ATTR(SIZE))
#define NFS4_STATFS_ATTRS                                                      \
	(NFS4_ATTR(FILES_AVAIL) | NFS4_ATTR(FILES_FREE) |                      \
	 NFS4_ATTR(FILES_TOTAL) | NFS4_ATTR(SPACE_AVAIL) |                     \
	 NFS4_ATTR(SPACE_FREE) | NFS4_ATTR(SPACE_TOTAL))
#define NFS4_LIMITS_ATTRS                                                      \
	(NFS4_ATTR(MAXFILESIZE) | NFS4_ATTR(MAXLINK) | NFS4_ATTR(MAXNAME) |    \
	 NFS4_ATTR(MAXREAD) | NFS4_ATTR(MAXWRITE))
#define NFS4_ENTRY_ATTRS (NFS4_ATTR(RDATTR_ERROR) | NFS4_ATTR(FILEID))
#define NFS4_ENTRY_PLUS_ATTRS                                                  \
	(NFS4_ENTRY_ATTRS | NFS4_OBJECT_ATTRS | NFS4_ATTR(FILEHANDLE))

#define NFS4_OWNER_MAX 256
/* The bitmap and a length, an object's fixed values, and two owners */
#define NFS4_FATTR_MAX                                                         \
	(4 * (NFS4_BITMAP_WORDS + 2) + 104 + 2 * (4 + NFS4_OWNER_MAX))
/* The same for NFS4_BRIEF_ATTRS */
#define NFS4_BRIEF_FATTR_MAX (4 * (NFS4_BITMAP_WORDS + 2) + 20)

/* Stands for an owner whom this machine does not know, as in Linux. */
#define NFS4_UNKNOWN_ID ((uint32_t)-2)

struct nfs4_owner {
	enum nfs4_owner_kind kind;
	uint32_t id;
	char name[NFS4_OWNER_MAX + 1];
};

/* An id in a result, to be filled in later: no decoder may wait for it. */
struct nfs4_named_owner {
	struct nfs4_named_owner *next;
	const void *result; /* of the step that decoded it */
	uint32_t *id;
	struct nfs4_owner owner; /* its name is empty if none was sound */
};

struct nfs4_named_owners {
	struct nfs4_named_owner *first;
	struct freelist *spares; /* where they come from, and go back to */
};

/* Of the attributes that a file system has, those that we can do without */
struct nfs4_supported {
	bool told;
	bool acl;
	bool mode_umask;
};

/* What the server left out is zero, but for owners. */
struct nfs4_fattr {
	bitmap4 present;
	/* One that is no number has NFS4_UNKNOWN_ID, and perhaps a name. */
	bool is_number[NFS4_OWNER_KINDS];
	char names[NFS4_OWNER_KINDS][NFS4_OWNER_MAX + 1];
	struct rdmanfs_attr attr;
	struct rdmanfs_fh fh;
	struct rdmanfs_statfs statfs;
	struct nfs_limits limits;
	uint32_t lease_time;
	struct nfs4_supported supported;
	uint32_t rdattr_error;
};

bool nfs4_decode_supported(XDR *xdrs, struct nfs4_supported *supported);
bool nfs4_decode_fsid(XDR *xdrs, uint64_t *fsid);
/* Fails if there is an attribute that was not wanted. */
bool nfs4_decode_fattr(XDR *xdrs, bitmap4 wanted, struct nfs4_fattr *fattr);

/* Lists those owners of "attr", a copy of fattr's, that were no numbers. */
bool nfs4_list_named_owners(struct nfs4_named_owners *list, const void *result,
			    struct rdmanfs_attr *attr,
			    const struct nfs4_fattr *fattr);
/* Before a step's result is decoded once more. */
void nfs4_forget_named_owners(struct nfs4_named_owners *list,
			      const void *result);

/* The nfs_ftype4 of a mode's S_IFMT bits, or 0. */
uint32_t nfs4_type_of(uint32_t mode);

#endif
