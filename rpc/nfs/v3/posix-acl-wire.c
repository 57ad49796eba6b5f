// SPDX-License-Identifier: BSD-3-Clause
/*
 * POSIX ACLs on the wire, where they are Solaris's: in any order, with the
 * owner's and the group's ids, and always with a mask.
 */
#include <endian.h>
#include <stdlib.h>

#include "rpc/nfs/v3/acl.h"

#define BOTH_ACLS (NFSACL_ACCESS_ACL | NFSACL_DEFAULT_ACL)
/* In SETACL's mask, which has no bits for counts */
#define SETS_ACCESS_ACL 0x1
#define SETS_DEFAULT_ACL 0x4

static bool put_word(XDR *xdrs, uint32_t word)
{
	return xdr_uint32_t(xdrs, &word);
}

static bool put_head(XDR *xdrs, const struct nfs_op *op, uint32_t mask)
{
	nfs_fh3 handle = { .data = { op->fh->len, (char *)op->fh->data } };

	return xdr_nfs_fh3(xdrs, &handle) && put_word(xdrs, mask);
}

bool_t nfs3_encode_get_acls(XDR *xdrs, void *object)
{
	const struct nfs_op *op = object;

	return put_head(xdrs, op,
			op->proc == NFS_HAS_ACL ? NFSACL_ACCESS_ACL :
						  BOTH_ACLS);
}

static bool names_somebody(uint32_t tag)
{
	return tag == ACL_USER || tag == ACL_GROUP;
}

static bool put_entry(XDR *xdrs, const struct nfs_op *op, uint32_t tag,
		      uint32_t flag, const struct posix_acl_xattr_entry *entry)
{
	uint32_t id = names_somebody(tag) ? le32toh(entry->e_id) : 0;

	if (tag == ACL_USER_OBJ)
		id = op->xattr.object.uid;
	else if (tag == ACL_GROUP_OBJ)
		id = op->xattr.object.gid;
	return put_word(xdrs, tag | flag) && put_word(xdrs, id) &&
	       put_word(xdrs, le16toh(entry->e_perm));
}

static bool put_acl(XDR *xdrs, const struct nfs_op *op,
		    const struct posix_acl_xattr_entry *entries, uint32_t count,
		    uint32_t flag)
{
	bool lacks_mask = count == NFS_MODE_ENTRIES;
	const uint32_t length = count + lacks_mask;
	const uint32_t counts[] = { htobe32(length), htobe32(length) };

	if (!xdr_opaque(xdrs, (char *)counts, sizeof(counts)))
		return false;
	for (uint32_t i = 0; i < count; i++)
		if (!put_entry(xdrs, op, le16toh(entries[i].e_tag), flag,
			       &entries[i]) ||
		    (lacks_mask && i == 1 &&
		     !put_entry(xdrs, op, ACL_MASK, flag, &entries[i])))
			return false;
	return true;
}

bool_t nfs3_encode_set_acls(XDR *xdrs, void *object)
{
	const struct nfs_op *op = object;
	const struct nfs_posix_acls *acls = op->xattr.buffer;

	return put_head(xdrs, op,
			SETS_ACCESS_ACL | (S_ISDIR(op->xattr.object.mode) ?
						   SETS_DEFAULT_ACL :
						   0)) &&
	       put_acl(xdrs, op, acls->entries, acls->access_count, 0) &&
	       put_acl(xdrs, op, acls->entries + acls->access_count,
		       acls->default_count, NFSACL_DEFAULT_TAG);
}

static bool get_entry(XDR *xdrs, struct posix_acl_xattr_entry *entry)
{
	uint32_t tag, id, rights;

	if (!xdr_uint32_t(xdrs, &tag) || !xdr_uint32_t(xdrs, &id) ||
	    !xdr_uint32_t(xdrs, &rights))
		return false;
	tag &= ~NFSACL_DEFAULT_TAG;
	*entry = (struct posix_acl_xattr_entry){
		.e_tag = htole16(tag),
		.e_perm = htole16(rights & S_IRWXO),
		.e_id = htole32(
			names_somebody(tag) ? id : (uint32_t)ACL_UNDEFINED_ID),
	};
	/* Each tag is one bit. */
	return tag <= ACL_OTHER && __builtin_popcount(tag) == 1;
}

static uint64_t rank(const struct posix_acl_xattr_entry *entry)
{
	return (uint64_t)le16toh(entry->e_tag) << 32 | le32toh(entry->e_id);
}

static int by_rank(const void *a, const void *b)
{
	return (rank(a) > rank(b)) - (rank(a) < rank(b));
}

/* As acl(5) has it, of entries that are sorted. */
static bool is_valid(const struct posix_acl_xattr_entry *entries,
		     uint32_t count)
{
	uint32_t tags = 0, needed = ACL_USER_OBJ | ACL_GROUP_OBJ | ACL_OTHER;

	for (uint32_t i = 0; i < count; i++) {
		uint32_t tag = le16toh(entries[i].e_tag);

		if (names_somebody(tag))
			needed |= ACL_MASK;
		else if (tags & tag)
			return false;
		tags |= tag;
	}
	return !count || !(needed & ~tags);
}

static bool get_acl(XDR *xdrs, struct posix_acl_xattr_entry *entries,
		    uint32_t *count)
{
	uint32_t length;

	if (!xdr_uint32_t(xdrs, count) || !xdr_uint32_t(xdrs, &length) ||
	    length != *count || length > NFSACL_MAX_ENTRIES)
		return false;
	for (uint32_t i = 0; i < length; i++)
		if (!get_entry(xdrs, &entries[i]))
			return false;
	qsort(entries, length, sizeof(*entries), by_rank);
	if (!is_valid(entries, length))
		return false;
	/* Owner, group, mask and other: the mask may be there only for form. */
	if (length == NFS_MODE_ENTRIES + 1 &&
	    entries[1].e_perm == entries[2].e_perm) {
		entries[2] = entries[3];
		*count = NFS_MODE_ENTRIES;
	}
	return true;
}

bool_t nfs3_decode_set_acls(XDR *xdrs, void *object)
{
	const struct nfs_op *op = object;
	struct nfs3_call *call = op->state;

	call->count = 0;
	return xdr_uint32_t(xdrs, &call->status) &&
	       (call->status != NFS3_OK ||
		nfs3_decode_post_op(xdrs, &op->result->object));
}

bool_t nfs3_decode_get_acls(XDR *xdrs, void *object)
{
	const struct nfs_op *op = object;
	struct nfs_posix_acls *acls = op->xattr.buffer;
	struct nfs3_call *call = op->state;
	uint32_t mask;

	/* Its reply begins as SETACL's does. */
	if (!nfs3_decode_set_acls(xdrs, object))
		return FALSE;
	if (call->status != NFS3_OK)
		return TRUE;
	if (!xdr_uint32_t(xdrs, &mask) ||
	    !get_acl(xdrs, acls->entries, &acls->access_count) ||
	    !get_acl(xdrs, acls->entries + acls->access_count,
		     &acls->default_count))
		return FALSE;
	call->count = (uint32_t)nfs_posix_acls_size(acls);
	return TRUE;
}
