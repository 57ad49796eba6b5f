// SPDX-License-Identifier: BSD-3-Clause
/* Compares a POSIX ACL, as GETACL brings it, with the mode. */
#include "rpc/nfs/v3/acl.h"

#define RWX 07U
#define NO_MODE UINT32_MAX

struct summary {
	uint32_t tags; /* those seen */
	uint32_t owner, group, mask, other;
	bool beyond; /* an entry that no mode has */
};

/* A post_op_attr, of which the second word is the mode. */
static bool get_mode(XDR *xdrs, uint32_t *mode)
{
	uint32_t words[NFS3_FATTR_BYTES / 4];
	bool_t follows;

	*mode = NO_MODE;
	if (!xdr_bool(xdrs, &follows))
		return false;
	if (!follows)
		return true;
	if (!xdr_opaque(xdrs, (char *)words, sizeof(words)))
		return false;
	*mode = ntohl(words[1]) & ACCESSPERMS;
	return true;
}

static bool get_entry(XDR *xdrs, struct summary *acl)
{
	uint32_t tag, id, rights;

	if (!xdr_uint32_t(xdrs, &tag) || !xdr_uint32_t(xdrs, &id) ||
	    !xdr_uint32_t(xdrs, &rights))
		return false;
	if (tag & NFSACL_DEFAULT_TAG)
		return true;
	if (tag == ACL_USER_OBJ)
		acl->owner = rights & RWX;
	else if (tag == ACL_GROUP_OBJ)
		acl->group = rights & RWX;
	else if (tag == ACL_MASK)
		acl->mask = rights & RWX;
	else if (tag == ACL_OTHER)
		acl->other = rights & RWX;
	else
		acl->beyond = true;
	if (acl->tags & tag)
		acl->beyond = true;
	acl->tags |= tag;
	return true;
}

static bool exceeds_mode(const struct summary *acl, uint32_t mode)
{
	uint32_t mask = acl->tags & ACL_MASK ? acl->mask : acl->group;
	uint32_t group = acl->group & mask;

	if (acl->beyond)
		return true;
	/* A mode's group bits are the mask. */
	if (mode == NO_MODE)
		return group != mask;
	return mode != (acl->owner << 6 | group << 3 | acl->other);
}

bool_t nfs3_decode_acl(XDR *xdrs, void *object)
{
	struct nfs3_call *call = object;
	uint32_t mode, asked, count, length;
	struct summary acl = { 0 };

	if (!xdr_uint32_t(xdrs, &call->status))
		return FALSE;
	if (call->status != NFS3_OK)
		return TRUE;
	if (!get_mode(xdrs, &mode) || !xdr_uint32_t(xdrs, &asked) ||
	    !xdr_uint32_t(xdrs, &count) || !xdr_uint32_t(xdrs, &length))
		return FALSE;
	/* What is left out, or too long, may hold anything. */
	acl.beyond = count > length || length > NFSACL_MAX_ENTRIES;
	for (uint32_t i = 0; i < length && !acl.beyond; i++)
		if (!get_entry(xdrs, &acl))
			return FALSE;
	/* Not even the mode's entries: Ganesha, for ACLs that it cannot read */
	if (!acl.tags && !acl.beyond)
		call->status = NFS3ERR_NOTSUPP;
	call->count = exceeds_mode(&acl, mode);
	return TRUE;
}
