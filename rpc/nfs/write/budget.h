/* SPDX-License-Identifier: BSD-3-Clause */
/* The bounded memory in which an attachment keeps copies of writes. */
#ifndef RPC_NFS_BUDGET_H
#define RPC_NFS_BUDGET_H

#include "rpc/nfs/core/ops.h"

#define NFS_COPY_OVERHEAD 4096 /* a write's own bookkeeping, generously */

struct nfs_copy {
	char *data;
	size_t capacity;
	bool registered;
	struct ledger_extent *extent; /* see journal.h; freed with it */
};

int nfs_budget_create(struct rdmanfs *fs);
/* After the client is closed, which frees the registered part. */
void nfs_budget_destroy(struct rdmanfs *fs);

/* A COMMIT after so many bytes lets writing go on while the server syncs. */
size_t nfs_budget_stride(const struct nfs_budget *budget);
/* How many bytes of copies one file may have on the wire. */
size_t nfs_budget_window(const struct rdmanfs *fs);

/* False at the limit. The capacity may be more than was asked for. */
bool nfs_copy_alloc(struct rdmanfs *fs, size_t size, struct nfs_copy *copy);
bool nfs_copy_alloc_beyond_limit(struct rdmanfs *fs, size_t size,
				 struct nfs_copy *copy);
void nfs_copy_free(struct rdmanfs *fs, struct nfs_copy *copy);

#endif
