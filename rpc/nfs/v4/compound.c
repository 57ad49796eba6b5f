// SPDX-License-Identifier: BSD-3-Clause
/*
 * The table "forms" gives each kind of step its opcode, its XDR routines and
 * the most that its result can take; those add up to the reply's bound. Results
 * are decoded straight into the steps' own places, up to the first that failed.
 */
#include "rpc/nfs/v4/compound.h"

#include <endian.h>
#include <errno.h>
#include <string.h>

#include "rpc/nfs/core/listing.h"
#include "rpc/nfs/v4/acl.h"
#include "rpc/nfs/v4/xattr-wire.h"

#define BITMAP_MAX (4 + 4 * NFS4_BITMAP_WORDS)
#define OPAQUE_MAX (4 + NFS4_OPAQUE_LIMIT)
#define CINFO_SIZE 20
#define STATEID_SIZE 16

/* Words that are moved together cost a fraction of rpcgen's, one by one. */
#define PUT_WHOLE(xdrs, wire) XDR_PUTBYTES(xdrs, (char *)&(wire), sizeof(wire))
#define GET_WHOLE(xdrs, wire) XDR_GETBYTES(xdrs, (char *)&(wire), sizeof(wire))

static bool_t put_word(XDR *xdrs, uint32_t word)
{
	return XDR_PUTLONG(xdrs, &(long){ word });
}

static bool_t put_sequence(XDR *xdrs, void *object)
{
	const SEQUENCE4args *args = object;
	uint32_t wire[8] = { [4] = htobe32(args->sequenceid),
			     htobe32(args->slotid),
			     htobe32(args->highest_slotid),
			     htobe32(!!args->cachethis) };

	memcpy(wire, args->sessionid, sizeof(args->sessionid));
	return PUT_WHOLE(xdrs, wire);
}

static bool_t get_sequence(XDR *xdrs, void *object)
{
	SEQUENCE4resok *result = object;
	uint32_t wire[9];

	if (!GET_WHOLE(xdrs, wire))
		return FALSE;
	memcpy(result->sessionid, wire, sizeof(result->sessionid));
	result->sequenceid = be32toh(wire[4]);
	result->slotid = be32toh(wire[5]);
	result->highest_slotid = be32toh(wire[6]);
	result->target_highest_slotid = be32toh(wire[7]);
	result->status_flags = be32toh(wire[8]);
	return TRUE;
}

/* The arguments of a READ, and the first of a WRITE. */
static bool_t put_place(XDR *xdrs, const stateid4 *stateid, uint64_t offset,
			uint32_t next)
{
	uint32_t wire[7] = {
		htobe32(stateid->seqid), [4] = htobe32(offset >> 32),
		htobe32((uint32_t)offset), htobe32(next)
	};

	memcpy(&wire[1], stateid->other, sizeof(stateid->other));
	return PUT_WHOLE(xdrs, wire);
}

static bool_t put_read(XDR *xdrs, void *object)
{
	const READ4args *args = object;

	return put_place(xdrs, &args->stateid, args->offset, args->count);
}

static bool_t put_write(XDR *xdrs, void *object)
{
	const WRITE4args *args = object;

	return put_place(xdrs, &args->stateid, args->offset, args->stable) &&
	       put_word(xdrs, args->data.data_len) &&
	       xdr_opaque(xdrs, args->data.data_val, args->data.data_len);
}

static bool_t put_name(XDR *xdrs, void *name)
{
	component4 component = name;

	return xdr_component4(xdrs, &component);
}

static bool_t put_whole_file(XDR *xdrs, void *unused)
{
	COMMIT4args args = { 0 };

	(void)unused;
	return xdr_COMMIT4args(xdrs, &args);
}

static bool_t put_all_file_systems(XDR *xdrs, void *unused)
{
	(void)unused;
	return put_word(xdrs, FALSE);
}

static bool_t put_directory_type(XDR *xdrs, void *unused)
{
	bitmap4 bitmap = NFS4_ATTR(TYPE);

	(void)unused;
	return xdr_bitmap4(xdrs, &bitmap) && put_word(xdrs, 4) &&
	       put_word(xdrs, NF4DIR);
}

static bool_t get_link(XDR *xdrs, void *object)
{
	struct nfs4_data *data = object;

	return nfs4_xdr_bounded(xdrs, data->buffer, &data->len, data->room);
}

static bool_t get_data(XDR *xdrs, void *object)
{
	struct nfs4_data *data = object;

	return xdr_bool(xdrs, &data->eof) && get_link(xdrs, data);
}

static bool get_entry(XDR *xdrs, struct rdmanfs_listing *listing,
		      struct nfs4_named_owners *named)
{
	size_t index = listing->count;
	char name[RDMANFS_MAX_NAME];
	struct rdmanfs_entry entry = { .name = name };
	struct nfs4_fattr fattr;
	unsigned int len;

	if (!xdr_uint64_t(xdrs, &entry.cookie) ||
	    !nfs4_xdr_bounded(xdrs, name, &len, sizeof(name)) ||
	    !nfs4_decode_fattr(xdrs, NFS4_ENTRY_PLUS_ATTRS, &fattr))
		return false;
	entry.fileid = fattr.attr.fileid;
	if (fattr.attr.mode && !fattr.rdattr_error) {
		entry.attr = &fattr.attr;
		entry.fh = fattr.fh.len ? &fattr.fh : NULL;
	}
	if (!nfs_listing_add(listing, &entry, len))
		return false;
	return !entry.attr || listing->count == index ||
	       nfs4_list_named_owners(
		       named, listing,
		       (struct rdmanfs_attr *)listing->entries[index]->attr,
		       &fattr);
}

static bool_t get_listing(XDR *xdrs, struct rdmanfs_listing *listing,
			  struct nfs4_named_owners *named)
{
	bool_t more, eof;

	nfs4_forget_named_owners(named, listing);
	nfs_listing_reset(listing);
	if (!xdr_verifier4(xdrs, (char *)listing->verifier))
		return FALSE;
	do {
		if (!xdr_bool(xdrs, &more) ||
		    (more && !get_entry(xdrs, listing, named)))
			return FALSE;
	} while (more);
	if (!xdr_bool(xdrs, &eof))
		return FALSE;
	listing->eof = eof;
	return TRUE;
}

struct step_form {
	nfs_opnum4 opcode;
	uint32_t result_max;
	xdrproc_t encode;
	xdrproc_t decode;
	/* A GETATTR: what it asks for, and its part of struct nfs4_fattr. */
	bitmap4 attrs;
	size_t offset;
	size_t size;
};

#define STEP(op, args, result, max)                                            \
	{                                                                      \
		OP_##op, max, (xdrproc_t)(args), (xdrproc_t)(result), 0, 0, 0  \
	}
#define GETATTR_UP_TO(max, wanted, part)                                       \
	{                                                                      \
		OP_GETATTR, max, NULL, NULL, wanted,                           \
			offsetof(struct nfs4_fattr, part),                     \
			sizeof(((struct nfs4_fattr *)NULL)->part)              \
	}
#define GETATTR(wanted, part) GETATTR_UP_TO(NFS4_FATTR_MAX, wanted, part)

static const struct step_form forms[NFS4_STEP_KINDS] = {
	[NFS4_ACCESS] = STEP(ACCESS, xdr_uint32_t, xdr_ACCESS4resok, 8),
	[NFS4_BIND_CONN_TO_SESSION] =
		STEP(BIND_CONN_TO_SESSION, xdr_BIND_CONN_TO_SESSION4,
		     xdr_BIND_CONN_TO_SESSION4, 24),
	[NFS4_CLOSE] = STEP(CLOSE, xdr_CLOSE4args, xdr_stateid4, STATEID_SIZE),
	[NFS4_COMMIT] = STEP(COMMIT, put_whole_file, xdr_verifier4, 8),
	[NFS4_CREATE] = STEP(CREATE, xdr_CREATE4args, xdr_CREATE4resok,
			     CINFO_SIZE + BITMAP_MAX),
	[NFS4_CREATE_SESSION] = STEP(CREATE_SESSION, xdr_CREATE_SESSION4args,
				     xdr_CREATE_SESSION4resok, 24 + 2 * 32),
	[NFS4_DELEGRETURN] = STEP(DELEGRETURN, xdr_stateid4, NULL, 0),
	[NFS4_DESTROY_CLIENTID] = STEP(DESTROY_CLIENTID, xdr_uint64_t, NULL, 0),
	[NFS4_DESTROY_SESSION] = STEP(DESTROY_SESSION, xdr_sessionid4, NULL, 0),
	[NFS4_EXCHANGE_ID] = STEP(EXCHANGE_ID, xdr_EXCHANGE_ID4args,
				  xdr_EXCHANGE_ID4resok, 44 + 4 * OPAQUE_MAX),
	[NFS4_FREE_STATEID] = STEP(FREE_STATEID, xdr_stateid4, NULL, 0),
	[NFS4_GETATTR] = GETATTR(NFS4_OBJECT_ATTRS, attr),
	[NFS4_GETFH] = STEP(GETFH, NULL, xdr_nfs_fh4, 4 + RDMANFS_MAX_HANDLE),
	[NFS4_GET_BRIEF] =
		GETATTR_UP_TO(NFS4_BRIEF_FATTR_MAX, NFS4_BRIEF_ATTRS, attr),
	[NFS4_GET_CHANGE] = GETATTR(NFS4_ATTR(CHANGE), attr.change),
	[NFS4_GET_ACL] =
		STEP(GETATTR, nfs4_encode_acl_request, nfs4_decode_acl, 0),
	[NFS4_GET_LEASE] = GETATTR(NFS4_ATTR(LEASE_TIME), lease_time),
	[NFS4_GET_LIMITS] = GETATTR(NFS4_LIMITS_ATTRS, limits),
	[NFS4_GET_STATFS] = GETATTR(NFS4_STATFS_ATTRS, statfs),
	[NFS4_IF_DIRECTORY] = STEP(VERIFY, put_directory_type, NULL, 0),
	[NFS4_IF_NOT_DIRECTORY] = STEP(NVERIFY, put_directory_type, NULL, 0),
	[NFS4_LINK] = STEP(LINK, put_name, xdr_change_info4, CINFO_SIZE),
	/* Both may be denied, which names the other owner. */
	[NFS4_LOCK] = STEP(LOCK, xdr_LOCK4args, xdr_stateid4, 28 + OPAQUE_MAX),
	[NFS4_LOCKT] = STEP(LOCKT, xdr_LOCKT4args, NULL, 28 + OPAQUE_MAX),
	[NFS4_LOCKU] = STEP(LOCKU, xdr_LOCKU4args, xdr_stateid4, STATEID_SIZE),
	[NFS4_LOOKUP] = STEP(LOOKUP, put_name, NULL, 0),
	[NFS4_LOOKUPP] = STEP(LOOKUPP, NULL, NULL, 0),
	[NFS4_OPEN] = STEP(OPEN, xdr_OPEN4args, xdr_OPEN4resok,
			   2 * STATEID_SIZE + CINFO_SIZE + BITMAP_MAX + 36 +
				   OPAQUE_MAX),
	[NFS4_PUTFH] = STEP(PUTFH, xdr_nfs_fh4, NULL, 0),
	[NFS4_PUTROOTFH] = STEP(PUTROOTFH, NULL, NULL, 0),
	[NFS4_READ] = STEP(READ, put_read, get_data, 12),
	[NFS4_READDIR] = STEP(READDIR, xdr_READDIR4args, NULL, 16),
	[NFS4_READLINK] = STEP(READLINK, NULL, get_link, 8),
	[NFS4_RECLAIM_COMPLETE] =
		STEP(RECLAIM_COMPLETE, put_all_file_systems, NULL, 0),
	[NFS4_REMOVE] = STEP(REMOVE, put_name, xdr_change_info4, CINFO_SIZE),
	[NFS4_RENAME] =
		STEP(RENAME, xdr_RENAME4args, xdr_RENAME4resok, 2 * CINFO_SIZE),
	[NFS4_RESTOREFH] = STEP(RESTOREFH, NULL, NULL, 0),
	[NFS4_SAVEFH] = STEP(SAVEFH, NULL, NULL, 0),
	[NFS4_SEQUENCE] = STEP(SEQUENCE, put_sequence, get_sequence, 36),
	[NFS4_SETATTR] =
		STEP(SETATTR, xdr_SETATTR4args, xdr_bitmap4, BITMAP_MAX),
	[NFS4_TEST_STATEID] = STEP(TEST_STATEID, xdr_TEST_STATEID4args,
				   xdr_TEST_STATEID4resok, 8),
	[NFS4_WRITE] = STEP(WRITE, put_write, xdr_WRITE4resok, 16),
	[NFS4_GET_SUPPORTED] = GETATTR_UP_TO(
		4 + 2 * BITMAP_MAX, NFS4_ATTR(SUPPORTED_ATTRS), supported),
	[NFS4_GET_ACL_VALUE] = STEP(GETATTR, nfs4_encode_acl_value_request,
				    nfs4_decode_acl_value, BITMAP_MAX + 4),
	[NFS4_GETXATTR] = STEP(GETXATTR, put_name, nfs4_decode_xattr, 4),
	[NFS4_LISTXATTRS] = STEP(LISTXATTRS, xdr_LISTXATTRS4args,
				 nfs4_decode_xattr_names, 16),
	[NFS4_SET_ACL_VALUE] =
		STEP(SETATTR, nfs4_encode_acl_value, xdr_bitmap4, BITMAP_MAX),
	[NFS4_SETXATTR] =
		STEP(SETXATTR, xdr_SETXATTR4args, xdr_change_info4, CINFO_SIZE),
	[NFS4_REMOVEXATTR] =
		STEP(REMOVEXATTR, put_name, xdr_change_info4, CINFO_SIZE),
	[NFS4_ALLOCATE] = STEP(ALLOCATE, xdr_ALLOCATE4args, NULL, 0),
	[NFS4_DEALLOCATE] = STEP(DEALLOCATE, xdr_ALLOCATE4args, NULL, 0),
	[NFS4_SEEK] = STEP(SEEK, xdr_SEEK4args, xdr_SEEK4resok, 12),
	[NFS4_CLONE] = STEP(CLONE, xdr_CLONE4args, NULL, 0),
	[NFS4_COPY] =
		STEP(COPY, xdr_COPY4args, xdr_COPY4resok, STATEID_SIZE + 32),
	[NFS4_OFFLOAD_STATUS] = STEP(OFFLOAD_STATUS, xdr_stateid4,
				     xdr_OFFLOAD_STATUS4resok, 16),
	[NFS4_OFFLOAD_CANCEL] = STEP(OFFLOAD_CANCEL, xdr_stateid4, NULL, 0),
};

void nfs4_compound_init(struct nfs4_compound *compound, uint32_t minor_version)
{
	compound->minor_version = minor_version;
	compound->count = 0;
	compound->reply_max = 12; /* a status, our empty tag and a count */
	compound->succeeded = 0;
	compound->status = NFS4_OK;
}

void nfs4_add(struct nfs4_compound *compound, enum nfs4_step_kind kind,
	      const void *args, void *result)
{
	compound->steps[compound->count++] =
		(struct nfs4_step){ kind, args, result };
	compound->reply_max += 8 + forms[kind].result_max;
}

const char *nfs4_add_lookups(struct nfs4_compound *compound, const char *names,
			     unsigned int count)
{
	for (; count--; names += strlen(names) + 1)
		nfs4_add(compound, NFS4_LOOKUP, names, NULL);
	return names;
}

bool nfs4_compound_ran(const struct nfs4_compound *compound,
		       enum nfs4_step_kind kind)
{
	for (uint32_t i = compound->count; i--;)
		if (compound->steps[i].kind == kind)
			return i < compound->succeeded;
	return false;
}

static bool encode_step(XDR *xdrs, const struct nfs4_step *step)
{
	const struct step_form *form = &forms[step->kind];
	bitmap4 attrs = form->attrs;

	if (!put_word(xdrs, form->opcode))
		return false;
	if (attrs)
		return xdr_bitmap4(xdrs, &attrs);
	return !form->encode || form->encode(xdrs, step->args);
}

bool_t nfs4_compound_encode(XDR *xdrs, void *object)
{
	const struct nfs4_compound *compound = object;
	const uint32_t empty_tag = 0;
	const uint32_t head[] = { empty_tag, htobe32(compound->minor_version),
				  htobe32(compound->count) };

	if (!PUT_WHOLE(xdrs, head))
		return FALSE;
	for (uint32_t i = 0; i < compound->count; i++)
		if (!encode_step(xdrs, &compound->steps[i]))
			return FALSE;
	return TRUE;
}

static bool decode_attrs(XDR *xdrs, const struct step_form *form, void *result,
			 struct nfs4_named_owners *named)
{
	struct nfs4_fattr fattr;

	/* Every object has a type; without it the rest means nothing. */
	if (!nfs4_decode_fattr(xdrs, form->attrs, &fattr) ||
	    form->attrs & ~fattr.present & NFS4_ATTR(TYPE))
		return false;
	memcpy(result, (char *)&fattr + form->offset, form->size);
	if (!(form->attrs & NFS4_ATTR(OWNER)))
		return true;
	nfs4_forget_named_owners(named, result);
	return nfs4_list_named_owners(named, result, result, &fattr);
}

static bool decode_step(XDR *xdrs, const struct nfs4_step *step,
			struct nfs4_compound *compound)
{
	uint32_t *status = &compound->status;
	const struct step_form *form = &forms[step->kind];
	uint32_t head[2], opcode;

	if (!GET_WHOLE(xdrs, head))
		return false;
	opcode = be32toh(head[0]);
	*status = be32toh(head[1]);
	if (opcode != form->opcode)
		return opcode == OP_ILLEGAL && *status == NFS4ERR_OP_ILLEGAL;
	if (*status == NFS4ERR_DENIED && step->kind == NFS4_LOCKT)
		return xdr_LOCK4denied(xdrs, step->result);
	if (*status != NFS4_OK)
		return true;
	if (form->attrs)
		return decode_attrs(xdrs, form, step->result,
				    compound->named_owners);
	if (step->kind == NFS4_READDIR)
		return get_listing(xdrs, step->result, compound->named_owners);
	return !form->decode || form->decode(xdrs, step->result);
}

/*
 * Results beyond our steps are left unread: a lone SEQUENCE that settles a slot
 * may be answered with the cached reply of the call that was given up.
 */
bool_t nfs4_compound_decode(XDR *xdrs, void *object)
{
	struct nfs4_compound *compound = object;
	uint32_t status, count;
	skipped4 tag;

	compound->succeeded = 0;
	compound->status = NFS4_OK;
	if (!xdr_uint32_t(xdrs, &status) || !xdr_skipped4(xdrs, &tag) ||
	    !xdr_uint32_t(xdrs, &count))
		return FALSE;
	for (uint32_t i = 0; i < compound->count; i++) {
		if (i == count) {
			/* A whole compound can be refused, with no results. */
			compound->status = status;
			return i == 0 && status != NFS4_OK;
		}
		if (!decode_step(xdrs, &compound->steps[i], compound))
			return FALSE;
		if (compound->status != NFS4_OK)
			break;
		compound->succeeded++;
	}
	return TRUE;
}

int nfs4_errno(uint32_t status)
{
	switch (status) {
	case NFS4_OK:
		return 0;
	case NFS4ERR_DENIED:
		return -EAGAIN;
	case NFS4ERR_LOCKED:
	case NFS4ERR_SHARE_DENIED:
		return -EACCES;
	case NFS4ERR_FHEXPIRED:
		return -ESTALE;
	case NFS4ERR_WRONGSEC:
		return -EPERM;
	case NFS4ERR_MOVED:
		return -EREMOTE;
	case NFS4ERR_MINOR_VERS_MISMATCH:
	case NFS4ERR_OP_ILLEGAL:
		return -EPROTONOSUPPORT;
	case NFS4ERR_SYMLINK:
		return -ENOTDIR;
	case NFS4ERR_ATTRNOTSUPP:
	case NFS4ERR_UNION_NOTSUPP:
	case NFS4ERR_OFFLOAD_DENIED:
	case NFS4ERR_OFFLOAD_NO_REQS:
		return -EOPNOTSUPP;
	case NFS4ERR_NOXATTR:
		return -ENODATA;
	case NFS4ERR_XATTR2BIG:
		return -E2BIG;
	case NFS4ERR_OPENMODE:
		return -EBADF;
	case NFS4ERR_BADOWNER:
	case NFS4ERR_BADCHAR:
	case NFS4ERR_BADNAME:
	case NFS4ERR_BAD_RANGE:
	case NFS4ERR_WRONG_TYPE:
		return -EINVAL;
	case NFS4ERR_LOCK_RANGE:
	case NFS4ERR_LOCK_NOTSUPP:
		return -ENOLCK;
	case NFS4ERR_DEADLOCK:
		return -EDEADLK;
	case NFS4ERR_FILE_OPEN:
		return -EBUSY;
	default:
		return nfs_status_errno(status);
	}
}
