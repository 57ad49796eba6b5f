// SPDX-License-Identifier: BSD-3-Clause
#include "xprt/rdma/device_lists.h"

#include <errno.h>
#include <fcntl.h>
#include <rdma/rdma_cma.h>
#include <stdlib.h>
#include <unistd.h>

#include "xprt/clock.h"
#include "xprt/rdma/vendors.h"

/* An adapter leaves the list a little before it takes its objects away. */
#define DISASSOCIATION_GRACE SEC

enum removal {
	DISASSOCIATES,
	WAITS_FOR_US,
	MAY_WAIT, /* it depends on the driver and the kernel */
};

struct held_context {
	struct ibv_context *verbs;
	enum removal removal;
	uint64_t absent_since;
};

static struct hold {
	struct ibv_context **list;
	struct held_context *contexts;
	int count;
	bool incomplete; /* an id has opened a device that the list lacks */
} hold;

static enum removal removal_of(struct ibv_context *verbs)
{
	struct ibv_device_attr attr;
	int error = ibv_query_device(verbs, &attr);

	if (error)
		return error == EIO ? DISASSOCIATES : MAY_WAIT;
	switch (attr.vendor_id) {
	case VENDOR_MELLANOX:
	case VENDOR_INTEL:
		return DISASSOCIATES;
	case VENDOR_SOFT_ROCE:
	case VENDOR_SOFT_IWARP:
		return WAITS_FOR_US;
	default:
		return MAY_WAIT;
	}
}

bool device_is_present(struct ibv_device *const *present,
		       const struct ibv_device *device)
{
	for (; *present; present++)
		if (*present == device)
			return true;
	return false;
}

static bool is_held(const struct ibv_device *device)
{
	for (int i = 0; i < hold.count; i++)
		if (hold.contexts[i].verbs->device == device)
			return true;
	return false;
}

static void drop_list(void)
{
	if (hold.list)
		rdma_free_devices(hold.list);
	free(hold.contexts);
	hold = (struct hold){ 0 };
}

/*
 * A rescan opens every device, and librdmacm gives up for good on one that
 * refuses, as mlx5 does around a reset. One that is not ours to open is no
 * loss.
 */
static bool rescan_is_harmless(struct ibv_device *const *present)
{
	for (; *present; present++) {
		struct ibv_context *trial;

		if (is_held(*present))
			continue;
		trial = ibv_open_device(*present);
		if (trial)
			ibv_close_device(trial);
		else if (errno != EACCES && errno != EPERM && errno != ENOENT)
			return false;
	}
	return true;
}

static bool exchange_list(struct ibv_device *const *present)
{
	struct hold fresh = { 0 };

	if (!*present || !rescan_is_harmless(present))
		return false;
	fresh.list = rdma_get_devices(&fresh.count);
	if (!fresh.list)
		return false;
	fresh.contexts = calloc(fresh.count + 1, sizeof(*fresh.contexts));
	if (!fresh.contexts) {
		rdma_free_devices(fresh.list);
		return false;
	}
	for (int i = 0; i < fresh.count; i++) {
		fresh.contexts[i].verbs = fresh.list[i];
		fresh.contexts[i].removal = removal_of(fresh.list[i]);
	}
	drop_list();
	hold = fresh;
	return true;
}

/*
 * Closes the files but keeps their numbers, which librdmacm still owns. To any
 * other user of the context this is what an adapter's removal does: verbs fail.
 */
static void release_by_force(const struct ibv_context *verbs)
{
	int null = open("/dev/null", O_RDWR | O_CLOEXEC);

	if (null < 0)
		return;
	dup3(null, verbs->cmd_fd, O_CLOEXEC);
	dup3(null, verbs->async_fd, O_CLOEXEC);
	close(null);
}

/* With no rescan to be had. Returns whether the removal can now finish. */
static bool release_absent(struct held_context *held, bool is_last)
{
	uint64_t now = clock_now();

	if (!held->absent_since)
		held->absent_since = now;
	if (held->removal == MAY_WAIT)
		held->removal = removal_of(held->verbs);
	if (held->removal == DISASSOCIATES)
		return true;
	if (!(is_last && held->removal == WAITS_FOR_US) &&
	    now - held->absent_since < DISASSOCIATION_GRACE)
		return false;
	release_by_force(held->verbs);
	return true;
}

bool device_lists_refresh(struct ibv_device *const *present)
{
	bool stale = hold.incomplete, released = true;

	for (int i = 0; i < hold.count; i++)
		stale |= !device_is_present(present, hold.list[i]->device);
	if (!stale || exchange_list(present))
		return true;
	for (int i = 0; i < hold.count; i++)
		if (!device_is_present(present, hold.list[i]->device))
			released &=
				release_absent(&hold.contexts[i], !*present);
	if (*present || !released)
		return false;
	drop_list();
	return true;
}

bool device_lists_cover(struct ibv_context *shared)
{
	if (is_held(shared->device) || removal_of(shared) == DISASSOCIATES)
		return true;
	hold.incomplete = true;
	return false;
}

void device_release_unheld(struct ibv_device *const *present,
			   struct ibv_context *shared)
{
	if ((!*present || hold.incomplete) && !is_held(shared->device) &&
	    !device_is_present(present, shared->device) &&
	    removal_of(shared) == WAITS_FOR_US)
		release_by_force(shared);
}
