// SPDX-License-Identifier: BSD-3-Clause
/* The model's extended attributes (RFC 8276): every key is the one, "value". */
#include "tests/sim/nfs4/message.h"

#define NFS4ERR_EXIST 17

static uint32_t change(struct message *message, bool exists)
{
	model.has_xattr = exists;
	model_note_change();
	PUT(message, TRUE, 0, model.change, 0, model.change + 1);
	model.change++;
	return NFS4_OK;
}

static uint32_t set(struct message *message)
{
	uint32_t option = get(message);

	get_opaque(message);
	get_opaque(message);
	if (option == SETXATTR4_CREATE && model.has_xattr)
		return NFS4ERR_EXIST;
	if (option == SETXATTR4_REPLACE && !model.has_xattr)
		return NFS4ERR_NOXATTR;
	return change(message, true);
}

/* The names are "a" to "z", and then those again. */
static void list(struct message *message)
{
	uint32_t next = (uint32_t)get64(message);

	get(message);
	if (next >= model.xattr_names)
		PUT(message, 0, next, 0, TRUE);
	else
		PUT(message, 0, next + 1, 1, 1, ('a' + next % 26) << 24,
		    next + 1 == model.xattr_names);
}

uint32_t model_xattr_op(struct message *message, uint32_t op)
{
	switch (op) {
	case OP_GETXATTR:
		get_opaque(message);
		if (!model.has_xattr)
			return NFS4ERR_NOXATTR;
		PUT(message, 5, 0x76616c75, 0x65000000);
		return NFS4_OK;
	case OP_SETXATTR:
		return set(message);
	case OP_LISTXATTRS:
		list(message);
		return NFS4_OK;
	case OP_REMOVEXATTR:
		get_opaque(message);
		return model.has_xattr ? change(message, false) :
					 NFS4ERR_NOXATTR;
	default:
		return NFS4ERR_OP_ILLEGAL;
	}
}
