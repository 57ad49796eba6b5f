/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Extended attributes, for a layer with caches. One call may bring several, so
 * it keeps what was *fetched*, and extracts each attribute from that. A name of
 * NULL stands for the list of names.
 */
#ifndef RPC_NFS_CALLS_XATTR_H
#define RPC_NFS_CALLS_XATTR_H

#include "rpc/nfs/core/ops.h"

/* Whether the version and the options allow any, and POSIX ACLs. */
bool nfs_has_xattrs(const struct rdmanfs *fs);
bool nfs_has_posix_acls(const struct rdmanfs *fs);

/* An enum nfs_xattr_kind, or the error that any call about it would give. */
int nfs_xattr_kind(const struct rdmanfs *fs, const char *name);
/* Whether the server may have that kind, as far as we know. */
bool nfs_xattr_worth_asking(const struct rdmanfs *fs, enum nfs_xattr_kind kind);
/* Names that have equal keys come in one fetch. It is the name, or constant. */
const char *nfs_xattr_key(const struct rdmanfs *fs, const char *name);

/* Returns the length; "fetched" has room for RDMANFS_MAX_XATTR. */
int nfs_xattr_fetch(struct rdmanfs *fs, const struct rdmanfs_fh *fh,
		    const char *name, void *fetched,
		    struct rdmanfs_result *result,
		    const struct rdmanfs_call *call);
/* What rdmanfs_getxattr() or rdmanfs_listxattr() gives after such a status. */
int nfs_xattr_extract(const struct rdmanfs *fs, const char *name,
		      const void *fetched, int status, void *value,
		      size_t size);

struct nfs_xattr_change {
	const char *name;
	const void *value;
	size_t size;
	int flags;
	bool removes;
};

/* Sets or removes one. The object's attributes, unless NULL, may spare a call.
 */
int nfs_xattr_change(struct rdmanfs *fs, const struct rdmanfs_fh *fh,
		     const struct nfs_xattr_change *change,
		     const struct rdmanfs_attr *known,
		     struct rdmanfs_result *result,
		     const struct rdmanfs_call *call);

#endif
