/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * What a server has been found to lack, so that it is not asked again. One file
 * system's lack says nothing of another's (RFC 8881 section 5.4), and a handle
 * does not tell which it is in; so that counts only while we have met just one.
 */
#ifndef RPC_NFS_SUPPORT_H
#define RPC_NFS_SUPPORT_H

#include <rdmanfs.h>
#include <stdatomic.h>
#include <stdbool.h>

enum nfs_feature {
	NFS_FEATURE_ACLS = 1 << 0, /* of the version's own kind */
	NFS_FEATURE_XATTRS = 1 << 1,
	NFS_FEATURE_UMASK = 1 << 2,
	NFS_FEATURE_ALLOCATE = 1 << 3,
	NFS_FEATURE_DEALLOCATE = 1 << 4,
	NFS_FEATURE_SEEK = 1 << 5,
	NFS_FEATURE_COPY = 1 << 6,
	NFS_FEATURE_CLONE = 1 << 7,
};

/* Zeroed knows nothing. For any thread. */
struct nfs_support {
	atomic_uint_least64_t server_lacks; /* these three: enum nfs_feature */
	atomic_uint_least64_t file_system_lacks;
	atomic_uint_least64_t confirmed;
	/* Bits seen set, and seen clear: two fsids put one in both. */
	atomic_uint_least64_t fsid_ones;
	atomic_uint_least64_t fsid_zeros;
};

/* A caller may come to ask about this object, and so about its file system. */
void nfs_support_note_object(struct rdmanfs *fs,
			     const struct rdmanfs_attr *attr);
void nfs_support_note_fsid(struct rdmanfs *fs, uint64_t fsid);
/* What was met on the way to the root will not be asked about. */
void nfs_support_forget_objects(struct rdmanfs *fs);

void nfs_server_lacks(struct rdmanfs *fs, enum nfs_feature feature);
void nfs_file_system_lacks(struct rdmanfs *fs, enum nfs_feature feature);
void nfs_support_confirm(struct rdmanfs *fs, enum nfs_feature feature);

/* Whether the version has it, which nothing changes. */
bool nfs_version_has(const struct rdmanfs *fs, enum nfs_feature feature);
/* That, and it is not known to be lacking. */
bool nfs_worth_asking(const struct rdmanfs *fs, enum nfs_feature feature);
/* Whether a file system has had it, and none has lacked it. */
bool nfs_support_is_confirmed(const struct rdmanfs *fs,
			      enum nfs_feature feature);

#endif
