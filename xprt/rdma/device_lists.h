/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The contexts that librdmacm opens for our ids, and shares across the process.
 * None of our objects is in them, but a software device's removal waits until
 * they are closed. librdmacm closes one when a rescan finds the device gone and
 * no id or list refers to it; a rescan that finds no device closes nothing.
 *
 * So once such a device is in use we hold a list, and exchange it when a device
 * in it goes. The caller serialises these, and holds off forks.
 */
#ifndef XPRT_RDMA_DEVICE_LISTS_H
#define XPRT_RDMA_DEVICE_LISTS_H

#include <infiniband/verbs.h>
#include <stdbool.h>

/* "present" is from ibv_get_device_list(). */
bool device_is_present(struct ibv_device *const *present,
		       const struct ibv_device *device);

/*
 * Whether the device that an id has opened is held, or need not be. If neither,
 * the next refresh sees to it.
 */
bool device_lists_cover(struct ibv_context *shared);
/* Returns false if it must be tried again later. */
bool device_lists_refresh(struct ibv_device *const *present);
/* After a refresh, for an id's device that may have gone before it was held. */
void device_release_unheld(struct ibv_device *const *present,
			   struct ibv_context *shared);

#endif
