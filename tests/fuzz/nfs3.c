// SPDX-License-Identifier: BSD-3-Clause
/* The results of every NFSv3 procedure, and of GETACL and SETACL. */
#include "rpc/nfs/v3/acl.h"
#include "tests/fuzz/results.h"

/* A READ, WRITE or COMMIT need not ask for attributes. */
static void prepare(struct nfs_op *op, enum nfsproc3 procedure,
		    const struct results *results)
{
	bool variant = results->asked[1] & 1;

	switch (procedure) {
	case NFSPROC3_READ:
	case NFSPROC3_WRITE:
	case NFSPROC3_COMMIT:
	case NFSPROC3_READLINK:
		op->io = (struct nfs_io){ .buffer = results->data,
					  .count = DATA_ROOM };
		if (variant)
			op->result = NULL;
		break;
	case NFSPROC3_READDIR:
	case NFSPROC3_READDIRPLUS:
		op->readdir.listing = results->listing;
		op->readdir.size = variant ? 100 : 4096;
		break;
	default:
		op->proc = variant ? NFS_MKDIR : NFS_LOOKUP;
	}
}

#define BOTH_ACLS (NFS3_STAT_SETACL + 1) /* as what was asked */

/* What came as an ACL must do as one, and go back to the server. */
static void check_acl(struct nfs_posix_acls *acls, enum nfs_xattr_kind kind)
{
	static char value[RDMANFS_MAX_XATTR];
	int length = nfs_posix_acls_extract(acls, kind, value, sizeof(value));

	if (length == -ENODATA)
		return;
	assert(nfs_posix_acl_check(value, length) >= NFS_MODE_ENTRIES);
	nfs_posix_acls_replace(acls, kind, value, length, 0644);
}

static void decode_both_acls(XDR *xdrs, struct nfs_op *op)
{
	const struct nfs3_call *call = op->state;
	struct nfs_posix_acls *acls =
		malloc(sizeof(*acls) +
		       sizeof(*acls->entries) * 2 * NFS_MAX_ACL_ENTRIES);

	op->xattr.buffer = acls;
	if (nfs3_decode_get_acls(xdrs, op) && call->status == NFS3_OK) {
		assert(call->count == nfs_posix_acls_size(acls));
		check_attr(&op->result->object.attr);
		assert(!(nfs_posix_acls_new_mode(acls, 0660, 022) & ~0660U));
		check_acl(acls, NFS_XATTR_ACCESS_ACL);
		check_acl(acls, NFS_XATTR_DEFAULT_ACL);
	}
	free(acls);
}

/* Returns false if something else was asked. */
static bool decode_nfsacl(struct results *results, struct nfs_op *op)
{
	struct nfs3_call *call = op->state;
	XDR *xdrs = &results->stream.xdr;

	switch (results->asked[0]) {
	case NFS3_STAT_GETACL:
		assert(!nfs3_decode_acl(xdrs, call) || call->count <= 1);
		return true;
	case NFS3_STAT_SETACL:
		if (nfs3_decode_set_acls(xdrs, op))
			check_attr(&op->result->object.attr);
		return true;
	case BOTH_ACLS:
		decode_both_acls(xdrs, op);
		return true;
	default:
		return false;
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct rdmanfs_result result = { .size = sizeof(result) };
	struct nfs3_call call = { 0 };
	struct nfs_op op = { .result = &result, .state = &call };
	struct results results;

	if (!results_begin(&results, data, size))
		return 0;
	if (decode_nfsacl(&results, &op)) {
		results_end(&results);
		return 0;
	}
	call.procedure = results.asked[0] % NFS3_PROCEDURES;
	prepare(&op, call.procedure, &results);
	if (nfs3_decode(&results.stream.xdr, &op) && call.status == NFS3_OK) {
		assert(call.count <= DATA_ROOM);
		check_attr(&result.object.attr);
		check_attr(&result.dir.attr);
		check_attr(&result.to_dir.attr);
		if (call.found.len || call.procedure == NFSPROC3_LOOKUP)
			check_handle(&call.found);
	}
	results_end(&results);
	return 0;
}
