// SPDX-License-Identifier: BSD-3-Clause
/* The model's make-believe name space. */
#include "tests/sim/nfs4/message.h"

#define NAME_NO 0x6e6f0000 /* "no" */
#define NAME_SHUT 0x73687574 /* "shut" */
#define OWNER 0x31323300 /* "123" */
#define ALL UINT32_MAX
#define NFS4ERR_NOENT 2
#define NFS4ERR_ACCESS 13
#define NFS4ERR_NOTDIR 20

static void put_value(struct message *message, int number)
{
	switch (number) {
	case FATTR4_SUPPORTED_ATTRS:
		PUT(message, 3, ALL, ALL, ALL);
		break;
	case FATTR4_TYPE:
		if (message->name == NAME_LINK)
			PUT(message, NF4LNK);
		else
			PUT(message, message->in_directory ? NF4DIR : NF4REG);
		break;
	case FATTR4_SIZE:
		PUT(message, 0, model.size ?: 1U << 30);
		break;
	case FATTR4_CHANGE:
		PUT(message, 0, model.change);
		break;
	case FATTR4_LEASE_TIME:
		PUT(message, model.lease);
		break;
	case FATTR4_RDATTR_ERROR:
		PUT(message, 0);
		break;
	case FATTR4_MAXLINK:
	case FATTR4_MAXNAME:
	case FATTR4_MODE:
	case FATTR4_NUMLINKS:
		PUT(message, 255);
		break;
	case FATTR4_FILEHANDLE:
		PUT(message, 4,
		    message->file >> 24 == '#' ? message->file :
						 message->in_directory);
		break;
	case FATTR4_OWNER:
		PUT(message, 3, OWNER);
		break;
	case FATTR4_OWNER_GROUP:
		PUT(message, 3, model.group ? model.group : NAME_DIR);
		break;
	case FATTR4_FSID:
		PUT(message, 0, 1, 0, 0);
		break;
	case FATTR4_TIME_ACCESS:
	case FATTR4_TIME_METADATA:
	case FATTR4_TIME_MODIFY:
		PUT(message, 0, 1, 2);
		break;
	default:
		PUT(message, 0, 1U << 30);
	}
}

static uint64_t get_bitmap(struct message *message)
{
	uint64_t low;

	if (get(message) != 2)
		sim_violation("a bitmap that is not of two words");
	low = get(message);
	return (uint64_t)get(message) << 32 | low;
}

static void put_fattr(struct message *message, uint64_t wanted)
{
	const uint32_t *acl = model.acl_fattr;
	uint32_t start;

	if (wanted >> FATTR4_ACL & 1) {
		put(message, acl, 4 + acl[3] / 4);
		return;
	}
	PUT(message, 2, (uint32_t)wanted, (uint32_t)(wanted >> 32), 0);
	start = message->reply.count;
	for (int number = 0; number < 64; number++)
		if (wanted >> number & 1)
			put_value(message, number);
	message->reply.words[start - 1] = 4 * (message->reply.count - start);
}

static void read_directory(struct message *message)
{
	skip_words(message, 6);
	PUT(message, 0, 0, TRUE, 0, 3, 3, NAME_DIR);
	put_fattr(message, get_bitmap(message));
	PUT(message, TRUE, 0, 4, 3, OWNER, 0, 0); /* one without attributes */
	PUT(message, FALSE, TRUE);
}

static void put_change(struct message *message)
{
	PUT(message, TRUE, 0, 1, 0, 1U << 30);
}

static void create(struct message *message)
{
	uint32_t type = get(message);

	if (type == NF4LNK)
		get_opaque(message);
	get_opaque(message);
	skip_fattr(message);
	message->in_directory = type == NF4DIR;
	put_change(message);
	PUT(message, 0);
}

/* Whether a name may be looked for where the last LOOKUP led. */
uint32_t model_search(const struct message *message)
{
	if (message->name == NAME_LINK)
		return NFS4ERR_SYMLINK;
	if (message->name == NAME_SHUT)
		return NFS4ERR_ACCESS;
	return !message->name || message->in_directory ? NFS4_OK :
							 NFS4ERR_NOTDIR;
}

static uint32_t look_up(struct message *message)
{
	uint32_t status = model_search(message);

	message->name = get_opaque(message);
	enter(message, message->name);
	message->in_directory = message->name == NAME_DIR;
	return status ?: message->name == NAME_NO ? NFS4ERR_NOENT : NFS4_OK;
}

static void commit(struct message *message)
{
	skip_words(message, 3);
	if (model.loses_writes)
		model.restarts++;
	else
		make_stable(message->file);
	PUT(message, 1, model.restarts);
}

uint32_t model_name_op(struct message *message, uint32_t op)
{
	switch (op) {
	case OP_PUTROOTFH:
	case OP_LOOKUPP:
		message->in_directory = true;
		break;
	case OP_PUTFH:
		message->file = get_opaque(message);
		message->in_directory = message->file & 1;
		message->name = 0;
		break;
	case OP_LOOKUP:
		return look_up(message);
	case OP_GETFH:
		put_value(message, FATTR4_FILEHANDLE);
		break;
	case OP_GETATTR:
		put_fattr(message, get_bitmap(message));
		break;
	case OP_SETATTR:
		skip_words(message, 4);
		skip_fattr(message);
		model_note_change();
		model.change++;
		PUT(message, 0);
		break;
	case OP_ACCESS:
		get(message);
		PUT(message, ALL, ~model.denied);
		break;
	case OP_COMMIT:
		commit(message);
		break;
	case OP_READLINK:
		message->placed = 4;
		break;
	case OP_READDIR:
		read_directory(message);
		break;
	case OP_CREATE:
		create(message);
		break;
	case OP_RENAME:
		get_opaque(message);
		put_change(message);
		/* fall through */
	case OP_LINK:
	case OP_REMOVE:
		model_note_change();
		get_opaque(message);
		put_change(message);
		break;
	case OP_VERIFY:
	case OP_NVERIFY:
		skip_fattr(message);
		break;
	case OP_SAVEFH:
		message->saved_directory = message->in_directory;
		message->saved_file = message->file;
		break;
	case OP_RESTOREFH:
		message->in_directory = message->saved_directory;
		break;
	default:
		return NFS4ERR_OP_ILLEGAL;
	}
	return NFS4_OK;
}
