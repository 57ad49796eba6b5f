// SPDX-License-Identifier: BSD-3-Clause
#include "tools/mount/stalls.h"

#include "tools/common/clock.h"
#include "tools/mount/board.h"

void stalls_review(struct mount *mount)
{
	pthread_mutex_lock(&mount->lock);
	if (mount->lost_at || mount->gate != GATE_OPEN)
		board_stall_begin(mount->board, mount->lost_at ?: now_ns());
	else
		board_stall_end(mount->board);
	pthread_mutex_unlock(&mount->lock);
}

void stalls_look_at_connections(struct mount *mount)
{
	struct rpcrdma_connection_info info = { .size = sizeof(info) };

	pthread_mutex_lock(&mount->lock);
	for (unsigned int i = 0; !info.up; i++)
		if (rpcrdma_connection_info(mount->client, i, &info))
			break;
	mount->lost_at = info.up ? 0 : mount->lost_at ?: now_ns();
	pthread_mutex_unlock(&mount->lock);
	stalls_review(mount);
}
