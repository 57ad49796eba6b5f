// SPDX-License-Identifier: BSD-3-Clause
#include "tools/mount/board.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "rpc/fs/lasting.h"
#include "tools/common/clock.h"
#include "tools/common/message.h"

/* Some readers of JSON keep a number in a double. */
#define MOUNT_ID_BITS 52

int board_create(void)
{
	struct board start = { .format = LEDGER_FORMAT };
	int fd = memfd_create("rdmanfs-board", MFD_CLOEXEC), rc;

	arc4random_buf(&start.mount_id, sizeof(start.mount_id));
	start.mount_id = (start.mount_id >> (64 - MOUNT_ID_BITS)) | 1;
	if (fd >= 0 && !ftruncate(fd, sizeof(start)) &&
	    pwrite(fd, &start, offsetof(struct board, device), 0) > 0)
		return fd;
	rc = fail(-errno, "cannot make shared memory: %s", strerror(errno));
	if (fd >= 0)
		close(fd);
	return rc;
}

int board_open(int fd, struct board **board)
{
	uint32_t format = 0;
	void *memory;

	if (pread(fd, &format, sizeof(format), 0) != sizeof(format) || !format)
		return fail(-EBADF, "only a mount's keeper can start this");
	if (format > LEDGER_FORMAT)
		return fail(
			-EPROTONOSUPPORT,
			"the mount is in format %u, and this program reads only up to %u",
			format, LEDGER_FORMAT);
	memory = mmap(NULL, sizeof(**board), PROT_READ | PROT_WRITE, MAP_SHARED,
		      fd, 0);
	if (memory == MAP_FAILED)
		return fail(-errno, "cannot map shared memory: %s",
			    strerror(errno));
	*board = memory;
	return 0;
}

void board_close(struct board *board)
{
	if (board)
		munmap(board, sizeof(*board));
}

void board_stall_begin(struct board *board, uint64_t time)
{
	if (board->stall_began)
		return;
	board->stall_began = time;
	board->stalls++;
}

static uint64_t current_stall(const struct board *board)
{
	uint64_t began = board->stall_began;

	return began ? now_ns() - began : 0;
}

void board_stall_end(struct board *board)
{
	uint64_t length = current_stall(board);

	board->stall_began = 0;
	board->stalled_ns += length;
	board->longest_stall_ns = MAX(board->longest_stall_ns, length);
}

void board_report(const struct board *board, struct json_object *object)
{
	struct json_object *daemon = json_add_object(object, "daemon");
	struct json_object *stalls = json_add_object(object, "stalls");
	uint64_t ended = board->stalled_ns, current = current_stall(board);

	json_add_count(object, "mount_id", board->mount_id);
	json_add_count(daemon, "keeper_pid", (uint64_t)board->keeper_pid);
	json_add_count(daemon, "restarts", board->restarts);
	json_add_count(daemon, "upgrades", board->upgrades);
	json_add_seconds(daemon, "paused_seconds", board->paused_ns);
	json_add_seconds(daemon, "last_pause_seconds", board->last_pause_ns);
	json_add_text(daemon, "version", board->version);
	json_add_count(stalls, "count", board->stalls);
	json_add_seconds(stalls, "seconds", ended + current);
	json_add_seconds(stalls, "longest_seconds",
			 MAX(board->longest_stall_ns, current));
	json_add_seconds(stalls, "current_seconds", current);
}
