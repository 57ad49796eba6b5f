/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The CPUs for a connection's threads: those of its adapter's NUMA node, where
 * the buffers are. They follow the connection to another adapter.
 */
#ifndef TOOLS_MOUNT_PLACEMENT_H
#define TOOLS_MOUNT_PLACEMENT_H

#include <rpcrdma.h>
#include <sched.h>
#include <stdbool.h>

/* The folder of RDMA devices. */
#define PLACEMENT_SYSFS "/sys/class/infiniband"

/* One for each connection; all zero at first. */
struct placement {
	uint64_t attempt; /* of the connection, when it was last looked at */
	bool confined;
};

/*
 * Returns whether the connection's threads must move, and to which CPUs. Those
 * are among the caller's own, so the caller is a thread that is never moved.
 * They are all of its own if the adapter's node has few of them.
 */
bool placement_changes(struct placement *placement,
		       const struct rpcrdma_connection_info *info,
		       const char *sysfs, cpu_set_t *cpus);

#endif
