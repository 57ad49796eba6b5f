/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Our hold on the device contexts that librdmacm has opened.
 *
 * It shares them across the process, and closes one when a rescan finds the
 * device gone and no id or device list refers to it; our PDs and MRs do not
 * count. So we keep the lists that rdma_get_devices() gives, and drop the old
 * ones only when nothing of ours is left on a device that has gone. Until then,
 * a software device's removal waits for us.
 *
 * The caller serialises these. A list is NULL if the machine has no device.
 */
#ifndef XPRT_RDMA_DEVICE_LISTS_H
#define XPRT_RDMA_DEVICE_LISTS_H

#include <infiniband/verbs.h>
#include <stdbool.h>

bool device_is_listed(struct ibv_context *const *list,
		      const struct ibv_context *verbs);
bool device_is_held(const struct ibv_context *verbs);

/* Both take the list over: as well as those held, or in their place. */
void device_lists_add(struct ibv_context **list);
void device_lists_replace(struct ibv_context **list);

/* rdma_get_devices() does not tell this from a failure. */
bool machine_has_no_device(void);
/* Only when it has none. */
void device_release_by_force(const struct ibv_context *verbs);

#endif
