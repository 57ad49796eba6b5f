// SPDX-License-Identifier: BSD-3-Clause
#include "rpc/nfs/core/support.h"

#include "rpc/nfs/core/ops.h"

/* Threads share these words, so write only what is news. */
static void add_bits(atomic_uint_least64_t *set, uint64_t bits)
{
	if (bits & ~*set)
		*set |= bits;
}

void nfs_support_note_fsid(struct rdmanfs *fs, uint64_t fsid)
{
	add_bits(&fs->support.fsid_ones, fsid);
	add_bits(&fs->support.fsid_zeros, ~fsid);
}

void nfs_support_note_object(struct rdmanfs *fs,
			     const struct rdmanfs_attr *attr)
{
	if (attr->mode)
		nfs_support_note_fsid(fs, attr->fsid);
}

void nfs_support_forget_objects(struct rdmanfs *fs)
{
	fs->support.fsid_ones = 0;
	fs->support.fsid_zeros = 0;
}

void nfs_server_lacks(struct rdmanfs *fs, enum nfs_feature feature)
{
	add_bits(&fs->support.server_lacks, feature);
}

void nfs_file_system_lacks(struct rdmanfs *fs, enum nfs_feature feature)
{
	add_bits(&fs->support.file_system_lacks, feature);
}

void nfs_support_confirm(struct rdmanfs *fs, enum nfs_feature feature)
{
	add_bits(&fs->support.confirmed, feature);
}

bool nfs_version_has(const struct rdmanfs *fs, enum nfs_feature feature)
{
	return feature == NFS_FEATURE_ACLS ||
	       (fs->version->number == 4 && fs->minor_version >= 2);
}

bool nfs_worth_asking(const struct rdmanfs *fs, enum nfs_feature feature)
{
	const struct nfs_support *support = &fs->support;
	bool several = support->fsid_ones & support->fsid_zeros;

	return nfs_version_has(fs, feature) &&
	       !(support->server_lacks & feature) &&
	       (!(support->file_system_lacks & feature) || several);
}

bool nfs_support_is_confirmed(const struct rdmanfs *fs,
			      enum nfs_feature feature)
{
	const struct nfs_support *support = &fs->support;

	return support->confirmed & ~support->server_lacks &
	       ~support->file_system_lacks & feature;
}
