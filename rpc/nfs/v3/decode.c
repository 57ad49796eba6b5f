// SPDX-License-Identifier: BSD-3-Clause
#include "rpc/nfs/v3/decode.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "rpc/nfs/core/listing.h"

#define NSEC_PER_SEC 1000000000U
#define MAX_FLAVORS 64
#define UADDR_BYTES 128
#define FATTR_WORDS (NFS3_FATTR_BYTES / 4)
#define WCC_ATTR_WORDS 6

/*
 * The next words, in place if the stream allows, else in "spare"; or NULL. One
 * call for them all costs a tenth of what rpcgen's routines do.
 */
static const uint32_t *get_words(XDR *xdrs, uint32_t *spare, u_int count)
{
	const uint32_t *words = (uint32_t *)XDR_INLINE(xdrs, 4 * count);

	if (words)
		return words;
	return xdr_opaque(xdrs, (char *)spare, 4 * count) ? spare : NULL;
}

static bool get_word(XDR *xdrs, uint32_t *value)
{
	const uint32_t *word = get_words(xdrs, value, 1);

	if (word)
		*value = be32toh(*word);
	return word;
}

static uint64_t hyper_at(const uint32_t *words)
{
	uint64_t value;

	memcpy(&value, words, sizeof(value));
	return be64toh(value);
}

static struct rdmanfs_time time_at(const uint32_t *words)
{
	uint32_t nsec = be32toh(words[1]);

	return (struct rdmanfs_time){ be32toh(words[0]),
				      MIN(nsec, NSEC_PER_SEC - 1) };
}

static uint64_t change_of(struct rdmanfs_time ctime)
{
	return ctime.sec * NSEC_PER_SEC + ctime.nsec;
}

/* fattr3 */
static inline __attribute__((always_inline)) bool
attr_at(const uint32_t *words, struct rdmanfs_attr *attr)
{
	static const uint32_t types[] = {
		[NF3REG] = S_IFREG,  [NF3DIR] = S_IFDIR, [NF3BLK] = S_IFBLK,
		[NF3CHR] = S_IFCHR,  [NF3LNK] = S_IFLNK, [NF3SOCK] = S_IFSOCK,
		[NF3FIFO] = S_IFIFO,
	};
	uint32_t type = be32toh(words[0]);
	uint64_t size = hyper_at(words + 5);

	if (type < NF3REG || type > NF3FIFO || size > INT64_MAX)
		return false;
	attr->mode = types[type] | (be32toh(words[1]) & ALLPERMS);
	attr->nlink = be32toh(words[2]);
	attr->uid = be32toh(words[3]);
	attr->gid = be32toh(words[4]);
	attr->size = size;
	attr->used = hyper_at(words + 7);
	attr->rdev_major = be32toh(words[9]);
	attr->rdev_minor = be32toh(words[10]);
	attr->fsid = hyper_at(words + 11);
	attr->fileid = hyper_at(words + 13);
	attr->atime = time_at(words + 15);
	attr->mtime = time_at(words + 17);
	attr->ctime = time_at(words + 19);
	attr->change = change_of(attr->ctime);
	return true;
}

/* wcc_attr: size, mtime and ctime */
static void before_at(const uint32_t *words, struct rdmanfs_change *change)
{
	change->change_before = change_of(time_at(words + 4));
	change->atomic = 1;
}

/* Skipped if there is nowhere to put it. */
static bool get_attr(XDR *xdrs, struct rdmanfs_change *change)
{
	uint32_t spare[FATTR_WORDS];
	const uint32_t *words = get_words(xdrs, spare, FATTR_WORDS);

	return words && (!change || attr_at(words, &change->attr));
}

static inline bool get_post_op(XDR *xdrs, struct rdmanfs_change *change)
{
	uint32_t follows;

	return get_word(xdrs, &follows) && (!follows || get_attr(xdrs, change));
}

bool nfs3_decode_post_op(XDR *xdrs, struct rdmanfs_change *change)
{
	return get_post_op(xdrs, change);
}

static bool get_wcc(XDR *xdrs, struct rdmanfs_change *change)
{
	uint32_t spare[WCC_ATTR_WORDS], follows;
	const uint32_t *before = NULL;

	if (!get_word(xdrs, &follows))
		return false;
	if (follows)
		before = get_words(xdrs, spare, WCC_ATTR_WORDS);
	if ((follows && !before) || !get_post_op(xdrs, change))
		return false;
	if (change && before && change->attr.mode)
		before_at(before, change);
	return true;
}

/* A variable-length opaque, into memory that has room for "max" bytes. */
static bool get_bytes(XDR *xdrs, void *into, uint32_t *length, uint32_t max)
{
	return xdr_bytes(xdrs, (char **)&into, length, max);
}

static bool get_handle(XDR *xdrs, struct rdmanfs_fh *fh)
{
	return get_bytes(xdrs, fh->data, &fh->len, NFS3_FHSIZE) && fh->len;
}

static bool get_post_op_handle(XDR *xdrs, struct rdmanfs_fh *fh)
{
	bool_t follows;

	fh->len = 0;
	return xdr_bool(xdrs, &follows) && (!follows || get_handle(xdrs, fh));
}

static struct rdmanfs_change *object_of(const struct nfs_op *op)
{
	return op->result ? &op->result->object : NULL;
}

/*
 * READ and WRITE. Their replies nearly always have all the attributes, and so a
 * fixed layout, which is taken whole. Any other is read again, piece by piece.
 */

struct read_tail {
	uint32_t count, eof, data_length;
};

struct usual_read {
	uint32_t status;
	uint32_t has_attr, attr[FATTR_WORDS];
	struct read_tail tail;
};

struct write_tail {
	uint32_t count, committed;
	uint8_t verifier[NFS3_VERFSIZE];
};

struct usual_write {
	uint32_t status;
	uint32_t has_before, before[WCC_ATTR_WORDS];
	uint32_t has_attr, attr[FATTR_WORDS];
	struct write_tail tail;
};

static inline bool read_tail_at(XDR *xdrs, const struct read_tail *tail,
				struct nfs_op *op)
{
	struct nfs3_call *call = op->state;
	uint32_t count = be32toh(tail->count);

	if (tail->count != tail->data_length || count > op->io.count)
		return false;
	call->count = count;
	op->io.eof = tail->eof;
	/* Nothing follows the data, so its padding can stay. */
	return !count || XDR_GETBYTES(xdrs, op->io.buffer, count);
}

static inline bool write_tail_at(const struct write_tail *tail,
				 struct nfs_op *op)
{
	struct nfs3_call *call = op->state;
	uint32_t count = be32toh(tail->count);
	uint32_t committed = be32toh(tail->committed);

	if (count > op->io.count || committed > FILE_SYNC)
		return false;
	call->count = count;
	op->io.stable = committed == FILE_SYNC;
	memcpy(op->io.verifier, tail->verifier, NFS3_VERFSIZE);
	return true;
}

/* Starts again, "taken" bytes back. */
static bool_t decode_unusual(XDR *xdrs, struct nfs_op *op, u_int taken)
{
	struct nfs3_call *call = op->state;
	struct write_tail write;
	struct read_tail read;

	if ((taken && !XDR_SETPOS(xdrs, XDR_GETPOS(xdrs) - taken)) ||
	    !get_word(xdrs, &call->status))
		return FALSE;
	if (call->status != NFS3_OK)
		return TRUE;
	if (call->procedure == NFSPROC3_READ)
		return get_post_op(xdrs, object_of(op)) &&
		       XDR_GETBYTES(xdrs, (char *)&read, sizeof(read)) &&
		       read_tail_at(xdrs, &read, op);
	return get_wcc(xdrs, object_of(op)) &&
	       XDR_GETBYTES(xdrs, (char *)&write, sizeof(write)) &&
	       write_tail_at(&write, op);
}

bool_t nfs3_decode_read(XDR *xdrs, void *object)
{
	const struct usual_read *reply =
		(void *)XDR_INLINE(xdrs, sizeof(*reply));
	struct nfs_op *op = object;
	struct nfs3_call *call = op->state;

	if (!reply || reply->status || !reply->has_attr)
		return decode_unusual(xdrs, op, reply ? sizeof(*reply) : 0);
	call->status = NFS3_OK;
	if (op->result && !attr_at(reply->attr, &op->result->object.attr))
		return FALSE;
	return read_tail_at(xdrs, &reply->tail, op);
}

bool_t nfs3_decode_write(XDR *xdrs, void *object)
{
	const struct usual_write *reply =
		(void *)XDR_INLINE(xdrs, sizeof(*reply));
	struct nfs_op *op = object;
	struct nfs3_call *call = op->state;
	struct rdmanfs_result *result = op->result;

	if (!reply || reply->status || !reply->has_before || !reply->has_attr)
		return decode_unusual(xdrs, op, reply ? sizeof(*reply) : 0);
	call->status = NFS3_OK;
	if (result) {
		if (!attr_at(reply->attr, &result->object.attr))
			return FALSE;
		before_at(reply->before, &result->object);
	}
	return write_tail_at(&reply->tail, op);
}

static bool get_entry(XDR *xdrs, struct rdmanfs_listing *listing, bool plus)
{
	char name[RDMANFS_MAX_NAME];
	struct rdmanfs_entry entry = { .name = name };
	struct rdmanfs_change change;
	struct rdmanfs_fh fh;
	uint32_t length;

	if (!xdr_uint64_t(xdrs, &entry.fileid) ||
	    !get_bytes(xdrs, name, &length, sizeof(name)) ||
	    !xdr_uint64_t(xdrs, &entry.cookie))
		return false;
	if (plus) {
		change.attr.mode = 0;
		if (!get_post_op(xdrs, &change) ||
		    !get_post_op_handle(xdrs, &fh))
			return false;
		entry.attr = change.attr.mode ? &change.attr : NULL;
		entry.fh = fh.len ? &fh : NULL;
	}
	return nfs_listing_add(listing, &entry, length);
}

static bool get_listing(XDR *xdrs, struct nfs_op *op, bool plus)
{
	struct rdmanfs_listing *listing = op->readdir.listing;
	/* No entry is smaller, so a reply within the count has no more. */
	uint32_t most = op->readdir.size / 24;
	bool_t flag;

	nfs_listing_reset(listing);
	if (!get_post_op(xdrs, object_of(op)) ||
	    !xdr_opaque(xdrs, (char *)listing->verifier, NFS3_VERFSIZE))
		return false;
	for (;;) {
		if (!xdr_bool(xdrs, &flag))
			return false;
		if (!flag)
			break;
		if (listing->seen == most || !get_entry(xdrs, listing, plus))
			return false;
	}
	if (!xdr_bool(xdrs, &flag))
		return false;
	listing->eof = flag;
	return true;
}

static bool get_fsstat(XDR *xdrs, struct rdmanfs_statfs *statfs)
{
	FSSTAT3tail tail;

	if (!get_post_op(xdrs, NULL) || !xdr_FSSTAT3tail(xdrs, &tail))
		return false;
	statfs->total_bytes = tail.tbytes;
	statfs->free_bytes = tail.fbytes;
	statfs->available_bytes = tail.abytes;
	statfs->total_files = tail.tfiles;
	statfs->free_files = tail.ffiles;
	statfs->available_files = tail.afiles;
	return true;
}

static bool get_fsinfo(XDR *xdrs, struct nfs_limits *limits)
{
	FSINFO3tail tail;

	if (!get_post_op(xdrs, NULL) || !xdr_FSINFO3tail(xdrs, &tail))
		return false;
	limits->rsize = tail.rtmax;
	limits->wsize = tail.wtmax;
	limits->max_file_size = tail.maxfilesize;
	return true;
}

static bool get_pathconf(XDR *xdrs, struct nfs_limits *limits)
{
	PATHCONF3tail tail;

	if (!get_post_op(xdrs, NULL) || !xdr_PATHCONF3tail(xdrs, &tail))
		return false;
	limits->link_max = tail.linkmax;
	limits->name_max = tail.name_max;
	return true;
}

/* Procedures on names and attributes, which always have a result. */
static bool get_result(XDR *xdrs, struct nfs_op *op)
{
	struct rdmanfs_result *result = op->result;
	struct nfs3_call *call = op->state;

	switch (call->procedure) {
	case NFSPROC3_GETATTR:
		return get_attr(xdrs, &result->object);
	case NFSPROC3_SETATTR:
		result->object = (struct rdmanfs_change){ 0 };
		return get_wcc(xdrs, &result->object);
	case NFSPROC3_LOOKUP:
		/* After a creation, the directory's attributes are known. */
		return get_handle(xdrs, &call->found) &&
		       get_post_op(xdrs, &result->object) &&
		       get_post_op(xdrs, op->proc == NFS_LOOKUP ? &result->dir :
								  NULL);
	case NFSPROC3_ACCESS:
		if (!get_post_op(xdrs, &result->object) ||
		    !xdr_u_int(xdrs, &result->access))
			return false;
		result->access &= op->access;
		return true;
	case NFSPROC3_CREATE:
	case NFSPROC3_MKDIR:
	case NFSPROC3_SYMLINK:
	case NFSPROC3_MKNOD:
		return get_post_op_handle(xdrs, &call->found) &&
		       get_post_op(xdrs, &result->object) &&
		       get_wcc(xdrs, &result->dir);
	case NFSPROC3_REMOVE:
	case NFSPROC3_RMDIR:
		return get_wcc(xdrs, &result->dir);
	case NFSPROC3_RENAME:
		return get_wcc(xdrs, &result->dir) &&
		       get_wcc(xdrs, &result->to_dir);
	case NFSPROC3_LINK:
		return get_post_op(xdrs, &result->object) &&
		       get_wcc(xdrs, &result->dir);
	default:
		return false;
	}
}

bool_t nfs3_decode(XDR *xdrs, void *object)
{
	struct nfs_op *op = object;
	struct nfs3_call *call = op->state;

	if (call->procedure == NFSPROC3_READ)
		return nfs3_decode_read(xdrs, op);
	if (call->procedure == NFSPROC3_WRITE)
		return nfs3_decode_write(xdrs, op);
	call->count = 0;
	if (!get_word(xdrs, &call->status))
		return FALSE;
	if (call->status != NFS3_OK)
		return TRUE;
	switch (call->procedure) {
	case NFSPROC3_COMMIT:
		return get_wcc(xdrs, object_of(op)) &&
		       xdr_opaque(xdrs, (char *)op->io.verifier, NFS3_VERFSIZE);
	case NFSPROC3_READLINK:
		return get_post_op(xdrs, NULL) &&
		       get_bytes(xdrs, op->io.buffer, &call->count,
				 op->io.count);
	case NFSPROC3_READDIR:
		return get_listing(xdrs, op, false);
	case NFSPROC3_READDIRPLUS:
		return get_listing(xdrs, op, true);
	case NFSPROC3_FSSTAT:
		return get_fsstat(xdrs, &op->statfs);
	case NFSPROC3_FSINFO:
		return get_fsinfo(xdrs, &op->limits);
	case NFSPROC3_PATHCONF:
		return get_pathconf(xdrs, &op->limits);
	default:
		return get_result(xdrs, op);
	}
}

uint32_t nfs3_reply_max(const struct nfs_op *op)
{
	const struct nfs3_call *call = op->state;

	switch (call->procedure) {
	case NFSPROC3_READDIR:
	case NFSPROC3_READDIRPLUS:
		/* Some servers count only the entries. */
		return 4 + NFS3_POST_OP_BYTES + NFS3_VERFSIZE +
		       op->readdir.size + 8;
	case NFSPROC3_READLINK:
		/* By Reply chunk: Ganesha fills no Write chunk with a link. */
		return 4 + NFS3_POST_OP_BYTES + 4 + op->io.count;
	default:
		/* A creation's is the largest, and always fits inline. */
		return 4 + 8 + NFS3_FHSIZE + NFS3_POST_OP_BYTES +
		       NFS3_WCC_BYTES;
	}
}

bool_t nfs3_decode_mounted(XDR *xdrs, void *object)
{
	struct nfs3_mounted *mounted = object;
	uint32_t count, flavor;

	if (!xdr_u_int(xdrs, &mounted->status))
		return FALSE;
	if (mounted->status)
		return TRUE;
	if (!get_handle(xdrs, &mounted->fh) || !xdr_u_int(xdrs, &count) ||
	    count > MAX_FLAVORS)
		return FALSE;
	/* Old servers list nothing; with AUTH_NONE, anything is taken. */
	mounted->takes_auth_sys = !count;
	while (count--) {
		if (!xdr_u_int(xdrs, &flavor))
			return FALSE;
		if (flavor == AUTH_SYS || flavor == AUTH_NONE)
			mounted->takes_auth_sys = true;
	}
	return TRUE;
}

/* A universal address ends in the port's two bytes (RFC 5665 5.2.3). */
bool_t nfs3_decode_address_port(XDR *xdrs, void *object)
{
	char buffer[UADDR_BYTES + 1], *text = buffer;
	unsigned int *port = object;

	if (!xdr_string(xdrs, &text, UADDR_BYTES))
		return FALSE;
	*port = 0;
	for (int shift = 0; *text && shift <= 8; shift += 8) {
		char *dot = strrchr(text, '.');

		if (!dot)
			return FALSE;
		*port |= (strtoul(dot + 1, NULL, 10) & 0xff) << shift;
		*dot = '\0';
	}
	return TRUE;
}
