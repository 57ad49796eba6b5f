// SPDX-License-Identifier: BSD-3-Clause
/* How "memreg=auto" offers memory on this adapter, and what that costs. */
#include <infiniband/verbs.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include "tools/common/clock.h"
#include "tools/common/memreg.h"
#include "tools/common/units.h"
#include "tools/rdmanfs/doctor.h"

#define TIMED_BYTES ((size_t)64 << 10)
#define TIMINGS 9

/* The quickest of a few, in nanoseconds; UINT64_MAX if none succeeds. */
static uint64_t time_in(struct ibv_pd *pd)
{
	void *memory = aligned_alloc(TIMED_BYTES, TIMED_BYTES);
	uint64_t least = UINT64_MAX;

	if (!memory)
		return least;
	for (int i = 0; i < TIMINGS; i++) {
		uint64_t start = now_ns(), took;
		struct ibv_mr *mr = ibv_reg_mr(pd, memory, TIMED_BYTES,
					       IBV_ACCESS_LOCAL_WRITE |
						       IBV_ACCESS_REMOTE_WRITE);

		if (!mr || ibv_dereg_mr(mr))
			break;
		took = now_ns() - start;
		least = MIN(least, took);
	}
	free(memory);
	return least;
}

static uint64_t time_registration(const char *name)
{
	struct ibv_device **devices = ibv_get_device_list(NULL);
	struct ibv_context *context = NULL;
	uint64_t took = UINT64_MAX;
	struct ibv_pd *pd;

	if (!devices)
		return took;
	for (size_t i = 0; devices[i] && !context; i++)
		if (!strcmp(ibv_get_device_name(devices[i]), name))
			context = ibv_open_device(devices[i]);
	pd = context ? ibv_alloc_pd(context) : NULL;
	if (pd) {
		took = time_in(pd);
		ibv_dealloc_pd(pd);
	}
	if (context)
		ibv_close_device(context);
	ibv_free_device_list(devices);
	return took;
}

static void check_device(struct doctor *doctor,
			 const struct rpcrdma_connection_info *info)
{
	char cost[96] = "";
	uint64_t took;

	if (info->memreg == RPCRDMA_MEMREG_WINDOW) {
		conclude(doctor, "memreg", VERDICT_OK, NULL,
			 "the memory windows of %s pass their self-test",
			 info->device);
		return;
	}
	took = time_registration(info->device);
	if (took != UINT64_MAX)
		snprintf(cost, sizeof(cost), ", which takes %s for %s",
			 format_duration((double)took).text,
			 format_size(TIMED_BYTES).text);
	conclude(doctor, "memreg", VERDICT_NOTE, NO_WINDOWS_CHOICE,
		 NO_WINDOWS_COST "%s", info->device, cost);
}

void check_memreg(struct doctor *doctor, struct rpcrdma_client *client,
		  const struct rdmanfs_options *options)
{
	static struct rpcrdma_connection_info infos[RPCRDMA_MAX_CONNECTIONS];
	bool tcp = rdmanfs_options_number(options, "tcp");

	if (tcp || memreg_is_chosen(options)) {
		conclude(doctor, "memreg", VERDICT_SKIP, NULL, "%s",
			 tcp ? "not needed with proto=tcp" :
			       "the options choose the mode");
		return;
	}
	for (unsigned int i = 0; i < rpcrdma_connection_count(client); i++) {
		unsigned int first = 0;

		infos[i].size = sizeof(infos[i]);
		rpcrdma_connection_info(client, i, &infos[i]);
		while (strcmp(infos[first].device, infos[i].device) != 0)
			first++;
		if (first == i && infos[i].device[0])
			check_device(doctor, &infos[i]);
	}
}
