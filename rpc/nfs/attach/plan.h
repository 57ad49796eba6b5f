/* SPDX-License-Identifier: BSD-3-Clause */
/* What an attach or a connect is asked for. These fail through nfs_fail(). */
#ifndef RPC_NFS_ATTACH_PLAN_H
#define RPC_NFS_ATTACH_PLAN_H

#include "rpc/nfs/core/ops.h"

/* The minor versions of a version that may be tried, from high to low. */
struct nfs_choice {
	const struct nfs_version *version;
	uint32_t highest;
	uint32_t lowest;
};

struct nfs_plan {
	struct rdmanfs_options *options;
	struct rpcrdma_config config;
	struct nfs_choice choices[2];
	unsigned int count;
	struct ledger *ledger; /* or NULL */
};

/* The caller destroys plan->options, whatever this returns. */
int nfs_plan_make(const struct rdmanfs_target *target,
		  const struct rdmanfs_options *options, struct nfs_plan *plan);
int nfs_plan_open(const struct nfs_plan *plan, uint32_t version, uint32_t flags,
		  struct rpcrdma_client **client);

#endif
