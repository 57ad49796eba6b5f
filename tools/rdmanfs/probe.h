/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Exchanges with a server that come in a small and a large size. None needs an
 * export, and none leaves or changes anything there.
 */
#ifndef TOOLS_RDMANFS_PROBE_H
#define TOOLS_RDMANFS_PROBE_H

#include <rpcrdma.h>
#include <stdbool.h>

#include "tools/common/clock.h"
#include "tools/common/interface.h"

#define PROBE_TIMEOUT_MS 2000
#define PATH_PATIENCE_NS (4 * NS_PER_SEC)

/* One connection of a client. */
struct path {
	struct rpcrdma_client *client;
	unsigned int connection;
	struct rpcrdma_connection_info info;
	struct interface interface;
};

/* Fills in "info", and returns whether the connection is up by the deadline. */
bool path_await(struct path *path, uint64_t deadline_ns);

/*
 * Each returns the bytes that it moved, or -ETIMEDOUT if they were lost. Any
 * other error means that this server cannot be tested that way.
 */
int probe_call(struct path *path, bool large); /* to the server */
int probe_reply(struct path *path, bool large); /* from it */
int probe_ping(struct path *path, bool large); /* both ways, beside NFS */

#endif
