// SPDX-License-Identifier: BSD-3-Clause
#include "rpc/nfs/core/posix-acl.h"

#include <endian.h>
#include <linux/xattr.h>

#define HEADER_SIZE sizeof(struct posix_acl_xattr_header)
#define ENTRY_SIZE sizeof(struct posix_acl_xattr_entry)

int nfs_xattr_copy_out(const void *from, size_t length, void *value,
		       size_t size)
{
	if (size && size < length)
		return -ERANGE;
	if (size)
		memcpy(value, from, length);
	return (int)length;
}

static bool exceeds_mode(const struct nfs_posix_acls *acls)
{
	return acls->access_count > NFS_MODE_ENTRIES;
}

static int list_names(const struct nfs_posix_acls *acls, void *list,
		      size_t size)
{
	char names[sizeof(XATTR_NAME_POSIX_ACL_ACCESS) +
		   sizeof(XATTR_NAME_POSIX_ACL_DEFAULT)];
	char *end = names;

	if (exceeds_mode(acls))
		end = stpcpy(end, XATTR_NAME_POSIX_ACL_ACCESS) + 1;
	if (acls->default_count)
		end = stpcpy(end, XATTR_NAME_POSIX_ACL_DEFAULT) + 1;
	return nfs_xattr_copy_out(names, (size_t)(end - names), list, size);
}

static int make_value(const struct posix_acl_xattr_entry *entries,
		      uint32_t count, void *value, size_t size)
{
	const struct posix_acl_xattr_header header = { htole32(
		POSIX_ACL_XATTR_VERSION) };
	size_t length = HEADER_SIZE + count * ENTRY_SIZE;

	if (!count)
		return -ENODATA;
	if (size && size < length)
		return -ERANGE;
	if (size)
		memcpy(mempcpy(value, &header, HEADER_SIZE), entries,
		       count * ENTRY_SIZE);
	return (int)length;
}

int nfs_posix_acls_extract(const struct nfs_posix_acls *acls,
			   enum nfs_xattr_kind kind, void *value, size_t size)
{
	if (kind == NFS_XATTR_NAMES)
		return list_names(acls, value, size);
	if (kind == NFS_XATTR_DEFAULT_ACL)
		return make_value(acls->entries + acls->access_count,
				  acls->default_count, value, size);
	return make_value(acls->entries,
			  exceeds_mode(acls) ? acls->access_count : 0, value,
			  size);
}

int nfs_posix_acl_check(const void *value, size_t size)
{
	struct posix_acl_xattr_header header;
	size_t count = size / ENTRY_SIZE;

	if (!size)
		return 0;
	if (size % ENTRY_SIZE != HEADER_SIZE ||
	    (count && count < NFS_MODE_ENTRIES))
		return -EINVAL;
	memcpy(&header, value, HEADER_SIZE);
	if (le32toh(header.a_version) != POSIX_ACL_XATTR_VERSION)
		return -EOPNOTSUPP;
	return count > NFS_MAX_ACL_ENTRIES ? -ENOSPC : (int)count;
}

static void set_access(struct nfs_posix_acls *acls, const void *entries,
		       uint32_t count)
{
	memmove(acls->entries + count, acls->entries + acls->access_count,
		acls->default_count * ENTRY_SIZE);
	memcpy(acls->entries, entries, count * ENTRY_SIZE);
	acls->access_count = count;
}

static struct posix_acl_xattr_entry mode_entry(uint16_t tag, uint32_t bits)
{
	return (struct posix_acl_xattr_entry){ htole16(tag),
					       htole16(bits & S_IRWXO),
					       (uint32_t)ACL_UNDEFINED_ID };
}

void nfs_posix_acls_replace(struct nfs_posix_acls *acls,
			    enum nfs_xattr_kind kind, const void *value,
			    size_t size, uint32_t mode)
{
	const struct posix_acl_xattr_entry of_mode[NFS_MODE_ENTRIES] = {
		mode_entry(ACL_USER_OBJ, mode >> 6),
		mode_entry(ACL_GROUP_OBJ, mode >> 3),
		mode_entry(ACL_OTHER, mode),
	};
	uint32_t count = (uint32_t)(size / ENTRY_SIZE);
	const void *entries = count ? (const char *)value + HEADER_SIZE :
				      (const void *)of_mode;

	if (kind == NFS_XATTR_ACCESS_ACL) {
		set_access(acls, entries, count);
	} else {
		memcpy(acls->entries + acls->access_count, entries,
		       count * ENTRY_SIZE);
		acls->default_count = count;
	}
	if (!acls->access_count)
		set_access(acls, of_mode, NFS_MODE_ENTRIES);
}

uint32_t nfs_posix_acls_new_mode(const struct nfs_posix_acls *acls,
				 uint32_t mode, uint32_t umask)
{
	const struct posix_acl_xattr_entry *entry =
		acls->entries + acls->access_count;
	uint32_t owner = 0, group = 0, other = 0;

	if (!acls->default_count)
		return mode & ~umask;
	for (uint32_t i = 0; i < acls->default_count; i++, entry++) {
		uint16_t tag = le16toh(entry->e_tag);
		uint32_t rights = le16toh(entry->e_perm);

		if (tag == ACL_USER_OBJ)
			owner = rights;
		else if (tag == ACL_GROUP_OBJ || tag == ACL_MASK)
			group = rights; /* a mask comes later */
		else if (tag == ACL_OTHER)
			other = rights;
	}
	return mode & (~ACCESSPERMS | owner << 6 | group << 3 | other);
}
