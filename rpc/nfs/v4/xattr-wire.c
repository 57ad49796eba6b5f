// SPDX-License-Identifier: BSD-3-Clause
#include "rpc/nfs/v4/xattr-wire.h"

#include <linux/limits.h>
#include <linux/xattr.h>

bool_t nfs4_decode_xattr(XDR *xdrs, void *object)
{
	struct nfs4_value *value = object;

	value->len = 0;
	if (nfs4_xdr_bounded(xdrs, value->buffer, &value->len, value->room)) {
		value->too_long = false;
		return TRUE;
	}
	value->too_long = value->len > value->room;
	return value->too_long;
}

static void add_name(struct nfs4_value *list, const bytes4 *name)
{
	size_t size = XATTR_USER_PREFIX_LEN + name->len + 1;
	char *end;

	if (!name->len || size > XATTR_NAME_MAX + 1 ||
	    memchr(name->data, '\0', name->len))
		return;
	if (size > list->room - list->len) {
		list->too_long = true;
		return;
	}
	end = stpcpy(list->buffer + list->len, XATTR_USER_PREFIX);
	*(char *)mempcpy(end, name->data, name->len) = '\0';
	list->len += size;
}

bool_t nfs4_decode_xattr_names(XDR *xdrs, void *object)
{
	struct nfs4_value *list = object;
	bytes4 name;

	list->len = 0;
	list->too_long = false;
	if (!xdr_uint64_t(xdrs, &list->cookie) ||
	    !xdr_uint32_t(xdrs, &list->count))
		return FALSE;
	for (uint32_t i = 0; i < list->count; i++) {
		if (!xdr_bytes4(xdrs, &name))
			return FALSE;
		add_name(list, &name);
	}
	return xdr_bool(xdrs, &list->eof);
}

bool_t nfs4_encode_acl_value_request(XDR *xdrs, void *unused)
{
	bitmap4 wanted = NFS4_ATTR(ACL);

	(void)unused;
	return xdr_bitmap4(xdrs, &wanted);
}

bool_t nfs4_decode_acl_value(XDR *xdrs, void *object)
{
	struct nfs4_value *value = object;
	bitmap4 present;

	if (!xdr_bitmap4(xdrs, &present) || present & ~NFS4_ATTR(ACL))
		return FALSE;
	value->missing = !present;
	return nfs4_decode_xattr(xdrs, value);
}

bool_t nfs4_encode_acl_value(XDR *xdrs, void *object)
{
	struct nfs4_value *value = object;
	stateid4 anonymous = { 0 };

	return xdr_stateid4(xdrs, &anonymous) &&
	       nfs4_encode_acl_value_request(xdrs, NULL) &&
	       nfs4_xdr_bounded(xdrs, value->buffer, &value->len, value->len);
}
