// SPDX-License-Identifier: BSD-3-Clause
#include "rpc/nfs/attach/plan.h"

#include "rpc/nfs/core/error.h"
#include "rpc/nfs/options/options.h"

#define NFS_PROGRAM_NUMBER 100003

static void choose_versions(struct nfs_plan *plan)
{
	const char *vers = rdmanfs_options_text(plan->options, "vers");

	if (!vers || vers[0] == '4')
		plan->choices[plan->count++] = (struct nfs_choice){
			.version = &nfs4_version,
			.highest = vers && !strcmp(vers, "4.1") ? 1 : 2,
			.lowest = vers && !strcmp(vers, "4.2") ? 2 : 1,
		};
	if (!vers || vers[0] == '3')
		plan->choices[plan->count++].version = &nfs3_version;
}

int nfs_plan_make(const struct rdmanfs_target *target,
		  const struct rdmanfs_options *options, struct nfs_plan *plan)
{
	int rc;

	memset(plan, 0, sizeof(*plan));
	rc = options ? rdmanfs_options_copy(options, &plan->options) :
		       rdmanfs_options_create(0, &plan->options);
	if (rc)
		return nfs_fail(rc, "%s", strerror(-rc));
	choose_versions(plan);
	return nfs_options_config(plan->options, target, &plan->config);
}

int nfs_plan_open(const struct nfs_plan *plan, uint32_t version, uint32_t flags,
		  struct rpcrdma_client **client)
{
	struct rpcrdma_config config = plan->config;
	int rc;

	config.program = NFS_PROGRAM_NUMBER;
	config.version = version;
	config.flags |= flags;
	rc = rpcrdma_open(&config, client);
	return rc ? nfs_fail(rc, "%s", rpcrdma_last_error()) : 0;
}
