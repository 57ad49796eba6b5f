// SPDX-License-Identifier: BSD-3-Clause
/*
 * Servers derive different lists from one mode. So the list is evaluated, for
 * each kind of user that a mode can tell apart, and the rights are compared.
 */
#include "rpc/nfs/v4/acl.h"

#define WANTED                                                                 \
	(NFS4_ATTR(SUPPORTED_ATTRS) | NFS4_ATTR(FSID) | NFS4_ATTR(ACL) |       \
	 NFS4_ATTR(MODE))

/* RFC 8881 section 6.2.1 */
enum {
	ACE_ALLOW,
	ACE_DENY,
	ACE_AUDIT,
	ACE_ALARM,
};

#define ACE_INHERIT_ONLY 0x8

#define READ_DATA 0x1U
#define WRITE_DATA 0x2U
#define APPEND_DATA 0x4U
#define EXECUTE 0x20U
#define DELETE_CHILD 0x40U
#define READ_ATTRIBUTES 0x80U
#define DELETE 0x10000U
#define WRITE_ACL 0x40000U
#define WRITE_OWNER 0x80000U

/* A kind of user is a set of these. */
#define IS_OWNER 1U
#define IS_MEMBER 2U
#define USER_KINDS 4

struct rights {
	uint32_t allowed;
	uint32_t denied;
};

struct summary {
	bool beyond; /* an entry that no mode has */
	struct rights of[USER_KINDS];
};

static bool is_who(const bytes4 *who, const char *name)
{
	return who->len == strlen(name) && !memcmp(who->data, name, who->len);
}

/* The first entry to speak of a right decides it. */
static void apply(struct rights *rights, uint32_t type, uint32_t mask)
{
	mask &= ~(rights->allowed | rights->denied);
	if (type == ACE_ALLOW)
		rights->allowed |= mask;
	else
		rights->denied |= mask;
}

static bool get_entry(XDR *xdrs, struct summary *acl)
{
	uint32_t type, flags, mask, needs = 0;
	bytes4 who;

	if (!xdr_uint32_t(xdrs, &type) || !xdr_uint32_t(xdrs, &flags) ||
	    !xdr_uint32_t(xdrs, &mask) || !xdr_bytes4(xdrs, &who))
		return false;
	if (flags & ACE_INHERIT_ONLY || type == ACE_AUDIT || type == ACE_ALARM)
		return true;
	if (is_who(&who, "OWNER@"))
		needs = IS_OWNER;
	else if (is_who(&who, "GROUP@"))
		needs = IS_MEMBER;
	else if (!is_who(&who, "EVERYONE@"))
		acl->beyond = true;
	if (type > ACE_DENY)
		acl->beyond = true;
	for (uint32_t kind = 0; kind < USER_KINDS; kind++)
		if ((kind & needs) == needs)
			apply(&acl->of[kind], type, mask);
	return true;
}

static bool get_entries(XDR *xdrs, struct summary *acl)
{
	uint32_t count;

	if (!xdr_uint32_t(xdrs, &count))
		return false;
	for (uint32_t i = 0; i < count; i++)
		if (!get_entry(xdrs, acl))
			return false;
	return true;
}

/* Section 6.3.2, and the rights that it leaves to the server's custom. */
static bool mode_explains(const struct rights *rights, uint32_t kind,
			  uint32_t mode)
{
	uint32_t bits = mode >> (kind & IS_OWNER ? 6 : kind ? 3 : 0);
	uint32_t due = (bits & S_IROTH ? READ_DATA : 0) |
		       (bits & S_IWOTH ? WRITE_DATA | APPEND_DATA : 0) |
		       (bits & S_IXOTH ? EXECUTE : 0);
	uint32_t never_allowed =
		(READ_DATA | WRITE_DATA | APPEND_DATA | EXECUTE) & ~due;
	uint32_t never_denied = READ_ATTRIBUTES;

	if (bits & S_IWOTH)
		never_denied |= DELETE_CHILD;
	else
		never_allowed |= DELETE_CHILD;
	if (!(kind & IS_OWNER))
		never_allowed |= DELETE | WRITE_ACL | WRITE_OWNER;
	return (rights->allowed & due) == due &&
	       !(rights->allowed & never_allowed) &&
	       !(rights->denied & never_denied);
}

static bool exceeds_mode(const struct summary *acl, uint32_t mode)
{
	for (uint32_t kind = 0; kind < USER_KINDS; kind++)
		if (!mode_explains(&acl->of[kind], kind, mode))
			return true;
	return acl->beyond;
}

bool_t nfs4_encode_acl_request(XDR *xdrs, void *unused)
{
	bitmap4 wanted = WANTED;

	(void)unused;
	return xdr_bitmap4(xdrs, &wanted);
}

bool_t nfs4_decode_acl(XDR *xdrs, void *object)
{
	struct nfs4_acl *verdict = object;
	struct summary acl = { 0 };
	uint32_t len, start, mode = 0;
	struct nfs4_supported supported = { 0 };
	bitmap4 present;

	*verdict = (struct nfs4_acl){ 0 };
	if (!xdr_bitmap4(xdrs, &present) || present & ~WANTED ||
	    !xdr_uint32_t(xdrs, &len))
		return FALSE;
	start = xdr_getpos(xdrs);
	if ((present & NFS4_ATTR(SUPPORTED_ATTRS) &&
	     !nfs4_decode_supported(xdrs, &supported)) ||
	    (present & NFS4_ATTR(FSID) &&
	     !nfs4_decode_fsid(xdrs, &verdict->fsid)) ||
	    (present & NFS4_ATTR(ACL) && !get_entries(xdrs, &acl)) ||
	    (present & NFS4_ATTR(MODE) && !xdr_uint32_t(xdrs, &mode)))
		return FALSE;
	verdict->unsupported =
		supported.told && !supported.acl && present & NFS4_ATTR(FSID);
	verdict->told = present & NFS4_ATTR(ACL);
	verdict->exceeds_mode = exceeds_mode(&acl, mode);
	return xdr_getpos(xdrs) - start == len;
}
