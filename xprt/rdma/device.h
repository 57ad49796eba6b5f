/* SPDX-License-Identifier: BSD-3-Clause */
/* The process's RDMA devices, and each context's domains on them. */
#ifndef XPRT_RDMA_DEVICE_H
#define XPRT_RDMA_DEVICE_H

#include <infiniband/verbs.h>

#include "xprt/conn.h"

struct device {
	struct ibv_context *verbs; /* our own, so its events are too */
	struct parent_fd marks[2];
	struct ibv_device_attr attr;
	char name[64];
	bool gone; /* only ever set; read anywhere */

	/* Fetching an event must not overlap destroying a QP or a CQ. */
	pthread_mutex_t event_lock;
	struct loop_watch watch;

	/* Under the lock of the list of devices. */
	struct cds_list_head link;
	struct cds_list_head domains;
	bool covered; /* by device_lists_cover() */
};

struct domain;

/*
 * On the connect worker, which holds an id on the device: the context's domain
 * there, kept for one endpoint. It outlives its endpoints, until the device
 * goes or the context ends.
 */
struct domain *domain_get(const struct conn_config *config,
			  struct ibv_context *shared, struct cause *cause);
void domain_put(struct domain *domain);
/* The context has no endpoint left. */
void domains_destroy(struct memory *memory);

/*
 * For an id that is about to be destroyed, and has had librdmacm open a device:
 * sees to it that the device can be removed.
 */
void device_adopt(struct ibv_context *shared);

/* These may be called from any thread, and only queue work. */
void rdma_devices_changed(void);
void device_mark_gone(struct device *device);

/* Starts the watch for removals, which lasts as long as the process. */
int devices_watch(struct cause *cause);

#endif
