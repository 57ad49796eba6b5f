/* SPDX-License-Identifier: BSD-3-Clause */
/* While a ledger is adopted: the object that each record has become. */
#ifndef RPC_NFS_HEIRS_H
#define RPC_NFS_HEIRS_H

#include "rpc/nfs/core/ops.h"

struct nfs_heir {
	ledger_ref record;
	void *object;
};

/* Zeroed is empty. */
struct nfs_heirs {
	struct nfs_heir *each; /* in ascending order */
	size_t count;
	size_t room;
};

/* In the order of ledger_for_each(). */
int nfs_heirs_add(struct nfs_heirs *heirs, ledger_ref record, void *object);
/* Or NULL. */
void *nfs_heir_of(const struct nfs_heirs *heirs, ledger_ref record);
void nfs_heirs_clear(struct nfs_heirs *heirs);

#endif
