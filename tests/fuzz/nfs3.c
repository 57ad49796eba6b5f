// SPDX-License-Identifier: BSD-3-Clause
/* The results of every NFSv3 procedure, and of GETACL. */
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

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct rdmanfs_result result = { .size = sizeof(result) };
	struct nfs3_call call = { 0 };
	struct nfs_op op = { .result = &result, .state = &call };
	struct results results;

	if (!results_begin(&results, data, size))
		return 0;
	if (results.asked[0] == NFS3_STAT_GETACL) {
		if (nfs3_decode_acl(&results.stream.xdr, &call))
			assert(call.count <= 1);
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
