// SPDX-License-Identifier: BSD-3-Clause
#include "rpc/nfs/lock/nlm/wire.h"

#include <inttypes.h>
#include <stdio.h>

#include "rpc/nfs/lock/range.h"

static bool put_word(XDR *xdrs, uint32_t value)
{
	return xdr_uint32_t(xdrs, &value);
}

static bool put_hyper(XDR *xdrs, uint64_t value)
{
	return xdr_uint64_t(xdrs, &value);
}

static bool put_bytes(XDR *xdrs, const void *bytes, size_t length)
{
	return put_word(xdrs, length) &&
	       xdr_opaque(xdrs, (char *)bytes, length);
}

static bool put_text(XDR *xdrs, const char *text)
{
	return put_bytes(xdrs, text, strlen(text));
}

/*
 * nlm4_lock. We go by our address, since the host's name is the kernel's: some
 * servers drop all of a name's locks when it comes with another state number.
 */
static bool put_lock(XDR *xdrs, const struct nlm_message *message)
{
	const struct nlm_identity *identity = message->identity;
	char owner[40];

	(void)snprintf(owner, sizeof(owner), "%" PRIu32 "@rdmanfs-%016" PRIx64,
		       message->svid, identity->token);
	return put_text(xdrs, identity->source) &&
	       put_bytes(xdrs, message->fh.data, message->fh.len) &&
	       put_text(xdrs, owner) && put_word(xdrs, message->svid) &&
	       put_hyper(xdrs, message->first) &&
	       put_hyper(xdrs, message->last == UINT64_MAX ?
				       0 :
				       message->last - message->first + 1);
}

/* The XID pairs a reply with its call, so any cookie will do. */
bool_t nlm_encode(XDR *xdrs, void *object)
{
	const struct nlm_message *message = object;
	const uint32_t blocks = false, our_state = 0;

	if (!put_bytes(xdrs, &message->svid, sizeof(message->svid)))
		return FALSE;
	if (message->procedure == NLM_UNLOCK)
		return put_lock(xdrs, message);
	if (message->procedure == NLM_TEST)
		return put_word(xdrs, message->exclusive) &&
		       put_lock(xdrs, message);
	return put_word(xdrs, blocks) && put_word(xdrs, message->exclusive) &&
	       put_lock(xdrs, message) && put_word(xdrs, message->reclaim) &&
	       put_word(xdrs, our_state);
}

static bool skip_netobj(XDR *xdrs)
{
	char bytes[MAX_NETOBJ_SZ];
	uint32_t length;

	return xdr_uint32_t(xdrs, &length) && length <= sizeof(bytes) &&
	       xdr_opaque(xdrs, bytes, length);
}

/* nlm4_holder */
static bool get_holder(XDR *xdrs, struct rdmanfs_lock *holder)
{
	uint32_t exclusive, svid;
	uint64_t offset, length;

	if (!xdr_uint32_t(xdrs, &exclusive) || !xdr_uint32_t(xdrs, &svid) ||
	    !skip_netobj(xdrs) || !xdr_uint64_t(xdrs, &offset) ||
	    !xdr_uint64_t(xdrs, &length))
		return false;
	*holder = lock_described(offset, length, exclusive);
	return true;
}

bool_t nlm_decode(XDR *xdrs, void *object)
{
	struct nlm_message *message = object;

	if (!skip_netobj(xdrs) || !xdr_uint32_t(xdrs, &message->status))
		return FALSE;
	return message->procedure != NLM_TEST ||
	       message->status != NLM_DENIED ||
	       get_holder(xdrs, &message->holder);
}

/* Any host will do that the server can look up at once. */
bool_t nsm_encode_stat(XDR *xdrs, void *unused)
{
	(void)unused;
	return put_text(xdrs, "localhost");
}

bool_t nsm_decode_stat(XDR *xdrs, void *state)
{
	uint32_t failed, number;

	if (!xdr_uint32_t(xdrs, &failed) || !xdr_uint32_t(xdrs, &number))
		return FALSE;
	*(uint32_t *)state = failed ? 0 : number;
	return TRUE;
}
