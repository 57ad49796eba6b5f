// SPDX-License-Identifier: BSD-3-Clause
#include "rpc/nfs/v4/wire.h"

static bool_t get_bytes(XDR *xdrs, char *bytes, unsigned int len)
{
	return !len || XDR_GETBYTES(xdrs, bytes, len);
}

bool_t nfs4_xdr_bounded(XDR *xdrs, void *data, unsigned int *len,
			unsigned int room)
{
	char padding[BYTES_PER_XDR_UNIT] = { 0 };
	char *place = data;

	if (xdrs->x_op != XDR_DECODE)
		return xdr_bytes(xdrs, &place, len, room);
	/* xdr_bytes() would read padding into a buffer that threads share. */
	return xdr_u_int(xdrs, len) && *len <= room &&
	       get_bytes(xdrs, place, *len) &&
	       get_bytes(xdrs, padding, RNDUP(*len) - *len);
}

bool_t xdr_bytes4(XDR *xdrs, bytes4 *bytes)
{
	return nfs4_xdr_bounded(xdrs, bytes->data, &bytes->len,
				sizeof(bytes->data));
}

bool_t xdr_skipped4(XDR *xdrs, skipped4 *len)
{
	char ignored[NFS4_OPAQUE_LIMIT];

	*len = 0;
	return nfs4_xdr_bounded(xdrs, ignored, len, sizeof(ignored));
}

bool_t xdr_number4(XDR *xdrs, number4 *number)
{
	uint32_t len = sizeof(*number);

	return xdr_uint32_t(xdrs, &len) && xdr_uint64_t(xdrs, number);
}

static bool_t move_bitmap(XDR *xdrs, uint64_t *bitmap, bool allows_higher)
{
	uint32_t words[NFS4_BITMAP_WORDS] = { 0 };
	uint32_t *place = words;
	unsigned int count = 2;

	if (xdrs->x_op == XDR_ENCODE) {
		words[0] = (uint32_t)*bitmap;
		words[1] = (uint32_t)(*bitmap >> 32);
	}
	if (!xdr_array(xdrs, (char **)&place, &count, NFS4_BITMAP_WORDS,
		       sizeof(*words), (xdrproc_t)xdr_uint32_t))
		return FALSE;
	for (unsigned int i = 2; i < count; i++)
		if (words[i] && !allows_higher)
			return FALSE;
	if (xdrs->x_op == XDR_DECODE)
		*bitmap = (uint64_t)words[1] << 32 | words[0];
	return TRUE;
}

bool_t xdr_bitmap4(XDR *xdrs, bitmap4 *bitmap)
{
	return move_bitmap(xdrs, bitmap, false);
}

bool_t xdr_attrset4(XDR *xdrs, attrset4 *bitmap)
{
	return move_bitmap(xdrs, bitmap, true);
}

bool_t xdr_nfs_fh4(XDR *xdrs, struct rdmanfs_fh *fh)
{
	unsigned int len = xdrs->x_op == XDR_ENCODE ? fh->len : 0;

	if (!nfs4_xdr_bounded(xdrs, fh->data, &len, sizeof(fh->data)))
		return FALSE;
	if (xdrs->x_op == XDR_ENCODE)
		return TRUE;
	fh->len = len;
	return len != 0;
}

bool_t nfs4_xdr_time(XDR *xdrs, struct rdmanfs_time *time)
{
	return xdr_int64_t(xdrs, &time->sec) &&
	       xdr_uint32_t(xdrs, &time->nsec) && time->nsec < 1000000000;
}
