// SPDX-License-Identifier: BSD-3-Clause
#include "xprt/rdma/device_lists.h"

#include <errno.h>
#include <rdma/rdma_cma.h>
#include <stdlib.h>

#include "xprt/clock.h"
#include "xprt/fork.h"
#include "xprt/rdma/device_files.h"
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
	/* The parent's ids refer to it for ever, so no rescan closes it. */
	bool inherited;
	bool released; /* its files are */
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

static struct held_context *held_of(const struct ibv_device *device)
{
	for (int i = 0; i < hold.count; i++)
		if (hold.contexts[i].verbs->device == device)
			return &hold.contexts[i];
	return NULL;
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

		if (held_of(*present))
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
		const struct held_context *old = held_of(fresh.list[i]->device);

		if (old && old->verbs == fresh.list[i]) {
			fresh.contexts[i] = *old;
		} else {
			fresh.contexts[i].verbs = fresh.list[i];
			fresh.contexts[i].removal = removal_of(fresh.list[i]);
		}
	}
	drop_list();
	hold = fresh;
	return true;
}

/*
 * For one that no rescan closes, for now or, if "hopeless", ever. Returns
 * whether the removal can finish.
 */
static bool release_absent(struct held_context *held, bool hopeless)
{
	uint64_t now = clock_now();

	if (held->released)
		return true;
	if (!held->absent_since)
		held->absent_since = now;
	if (held->removal == MAY_WAIT)
		held->removal = removal_of(held->verbs);
	if (held->removal == DISASSOCIATES)
		return true;
	if (!(hopeless && held->removal == WAITS_FOR_US) &&
	    now - held->absent_since < DISASSOCIATION_GRACE)
		return false;
	device_files_release(held->verbs);
	held->released = true;
	return true;
}

/* Returns whether each is usable if its device is there, and let go if not. */
static bool settle_inherited(struct ibv_device *const *present)
{
	bool settled = true;

	for (int i = 0; i < hold.count; i++) {
		struct held_context *held = &hold.contexts[i];

		if (!held->inherited)
			continue;
		if (!device_is_present(present, held->verbs->device)) {
			settled &= release_absent(held, true);
		} else if (held->released) {
			held->released = !device_files_reopen(held->verbs);
			settled &= !held->released;
		}
	}
	return settled;
}

bool device_lists_refresh(struct ibv_device *const *present)
{
	bool stale = hold.incomplete, released = true;

	if (!settle_inherited(present))
		return false;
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
	if (held_of(shared->device) || removal_of(shared) == DISASSOCIATES)
		return true;
	hold.incomplete = true;
	return false;
}

void device_release_unheld(struct ibv_device *const *present,
			   struct ibv_context *shared)
{
	if ((!*present || hold.incomplete) && !held_of(shared->device) &&
	    !device_is_present(present, shared->device) &&
	    removal_of(shared) == WAITS_FOR_US)
		device_files_release(shared);
}

/*
 * A child has no thread to let a software device go, so it does so now. Its
 * first refresh, if there is one, opens the device again.
 */
static void let_go_in_child(void)
{
	for (int i = 0; i < hold.count; i++) {
		struct held_context *held = &hold.contexts[i];

		held->inherited = true;
		if (held->removal != WAITS_FOR_US || held->released)
			continue;
		device_files_unmap(held->verbs);
		device_files_release(held->verbs);
		held->released = true;
	}
}
AFTER_FORK_IN_CHILD(let_go_in_child)
