/* SPDX-License-Identifier: BSD-3-Clause */
/* An object's two POSIX ACLs, which NFSv3 gets and sets together. */
#ifndef RPC_NFS_POSIX_ACL_H
#define RPC_NFS_POSIX_ACL_H

#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>

#include "rpc/nfs/core/ops.h"

#define NFS_MAX_ACL_ENTRIES 1024
#define NFS_MODE_ENTRIES 3 /* of an ACL that says no more than a mode */

/* Entries are little-endian and sorted, as in Linux's attributes. */
struct nfs_posix_acls {
	uint32_t access_count;
	uint32_t default_count;
	struct posix_acl_xattr_entry entries[]; /* the access ACL's first */
};

static inline size_t nfs_posix_acls_size(const struct nfs_posix_acls *acls)
{
	return sizeof(*acls) + sizeof(acls->entries[0]) * (acls->access_count +
							   acls->default_count);
}

/* As nfs_xattr_extract(). */
int nfs_posix_acls_extract(const struct nfs_posix_acls *acls,
			   enum nfs_xattr_kind kind, void *value, size_t size);

/* Returns how many entries an attribute's value has, or an error. */
int nfs_posix_acl_check(const void *value, size_t size);
/*
 * Replaces one ACL with such a value; there must be room for two of the
 * longest. An access ACL that is left empty is made from the object's mode.
 */
void nfs_posix_acls_replace(struct nfs_posix_acls *acls,
			    enum nfs_xattr_kind kind, const void *value,
			    size_t size, uint32_t mode);

/* The mode of what is made in a directory that has these (acl(5)). */
uint32_t nfs_posix_acls_new_mode(const struct nfs_posix_acls *acls,
				 uint32_t mode, uint32_t umask);

/* Copies a value to a caller, with the outcomes of getxattr(2). */
int nfs_xattr_copy_out(const void *from, size_t length, void *value,
		       size_t size);

#endif
