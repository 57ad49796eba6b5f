// SPDX-License-Identifier: BSD-3-Clause
#include <errno.h>
#include <string.h>

#include "rpc/nfs/core/listing.h"
#include "rpc/nfs/write/sync.h"

/*
 * Brent's method: each batch's last cookie is compared with a landmark, which
 * moves up whenever the number of batches doubles.
 */
static int advance(struct rdmanfs_cursor *cursor,
		   const struct rdmanfs_listing *listing)
{
	uint64_t *landmark = &cursor->opaque[0], *batches = &cursor->opaque[1];
	uint64_t cookie = listing->seen ? listing->last_cookie : cursor->cookie;

	if (!listing->eof &&
	    (!cookie || cookie == cursor->cookie || cookie == *landmark))
		return -ELOOP;
	++*batches;
	if (!(*batches & (*batches - 1)))
		*landmark = cookie;
	cursor->cookie = cookie;
	memcpy(cursor->verifier, listing->verifier, sizeof(cursor->verifier));
	return 0;
}

static void note_entries(struct rdmanfs *fs,
			 const struct rdmanfs_listing *listing)
{
	for (size_t i = 0; i < listing->count; i++) {
		const struct rdmanfs_entry *entry = listing->entries[i];

		if (!entry->fh || !entry->attr)
			continue;
		nfs_support_note_object(fs, entry->attr);
		nfs_writeback_fix_size_of(fs, entry->fh,
					  (struct rdmanfs_attr *)entry->attr);
	}
}

static void batch_read(struct nfs_op *op, int status)
{
	struct nfs_request *request = nfs_request_of(op);
	struct rdmanfs_listing *listing = op->readdir.listing;

	if (listing->error)
		status = listing->error;
	else if (!status)
		status = advance(request->readdir.cursor, listing);
	if (status) {
		rdmanfs_listing_destroy(listing);
	} else {
		note_entries(op->fs, listing);
		*request->readdir.listing = listing;
	}
	nfs_request_finish(op, status);
}

int rdmanfs_readdir(struct rdmanfs *fs, const struct rdmanfs_fh *dir,
		    struct rdmanfs_cursor *cursor, unsigned int flags,
		    struct rdmanfs_listing **listing,
		    struct rdmanfs_result *result,
		    const struct rdmanfs_call *call)
{
	struct nfs_request *request;
	struct nfs_op *op;
	int rc;

	if (flags & ~RDMANFS_READDIR_PLUS)
		return -EINVAL;
	rc = nfs_request_on_handle(fs, NFS_READDIR, dir, result, call,
				   &request);
	if (rc)
		return rc;
	op = &request->op;
	op->readdir.listing = nfs_listing_create();
	if (!op->readdir.listing) {
		nfs_request_put(request);
		return -ENOMEM;
	}
	op->readdir.cookie = cursor->cookie;
	memcpy(op->readdir.verifier, cursor->verifier, NFS_VERIFIER_BYTES);
	op->readdir.size = fs->limits.readdir_size;
	op->readdir.plus = flags & RDMANFS_READDIR_PLUS;
	op->done = batch_read;
	request->readdir.cursor = cursor;
	request->readdir.listing = listing;
	return nfs_request_run(request, nfs_request_start);
}
