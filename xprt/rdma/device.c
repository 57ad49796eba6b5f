// SPDX-License-Identifier: BSD-3-Clause
#include "xprt/rdma/device.h"

#include <linux/netlink.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "xprt/background.h"
#include "xprt/clock.h"
#include "xprt/netlink.h"
#include "xprt/rdma/device_events.h"
#include "xprt/rdma/device_lists.h"
#include "xprt/rdma/domain.h"
#include "xprt/rdma/verbs.h"

#define KERNEL_UEVENTS 1
#define RESCAN_RETRY (100 * MSEC)
#define RESCAN_LATE_RETRY SEC
#define RESCAN_EARLY_TRIES 20

/*
 * Lock order: devices_lock; then a context's memory, or a device's events and
 * the connections. The event thread never takes it.
 */
static pthread_mutex_t devices_lock = PTHREAD_MUTEX_INITIALIZER;
static CDS_LIST_HEAD(devices);

static bool watching;
static struct work rescan_work;
static struct loop_timer rescan_retry;

static int device_open(struct device *device, struct ibv_device *hardware,
		       struct cause *cause)
{
	device->verbs = ibv_open_device(hardware);
	if (!device->verbs)
		return cause_set(cause, -errno, "cannot open %s: %s",
				 device->name, strerror(errno));
	parent_fd_mark(&device->marks[0], device->verbs->cmd_fd);
	parent_fd_mark(&device->marks[1], device->verbs->async_fd);
	errno = ibv_query_device(device->verbs, &device->attr);
	return errno ? cause_from_errno(cause, "ibv_query_device") : 0;
}

static void device_free(struct device *device)
{
	fork_hold_off();
	parent_fd_unmark(&device->marks[0]);
	parent_fd_unmark(&device->marks[1]);
	if (device->verbs)
		ibv_close_device(device->verbs);
	fork_allow();
	pthread_mutex_destroy(&device->event_lock);
	free(device);
}

static struct device *device_create(struct ibv_device *hardware,
				    struct cause *cause)
{
	struct device *device = calloc(1, sizeof(*device));
	int rc;

	if (!device) {
		cause_set(cause, -ENOMEM, "out of memory");
		return NULL;
	}
	snprintf(device->name, sizeof(device->name), "%s",
		 ibv_get_device_name(hardware));
	pthread_mutex_init(&device->event_lock, NULL);
	CDS_INIT_LIST_HEAD(&device->domains);
	fork_hold_off();
	rc = device_open(device, hardware, cause);
	fork_allow();
	if (rc || device_events_start(device, cause)) {
		device_free(device);
		return NULL;
	}
	cds_list_add_tail(&device->link, &devices);
	return device;
}

static void device_destroy_if_unused(struct device *device)
{
	if (!cds_list_empty(&device->domains))
		return;
	cds_list_del(&device->link);
	device_events_stop(device);
	device_free(device);
}

/* If an endpoint still has it, that one's end brings us back. */
static void device_let_go(struct device *device)
{
	struct domain *domain, *next;

	device_fail_endpoints(device);
	cds_list_for_each_entry_safe(domain, next, &device->domains, link)
		if (!domain->endpoints)
			domain_destroy(domain);
	device_destroy_if_unused(device);
}

static void retry_rescan(struct loop_timer *timer)
{
	(void)timer;
	rdma_devices_changed();
}

/* "adopted" is the context of an id that the caller holds, or NULL. */
static void rescan_locked(struct ibv_context *adopted)
{
	static unsigned int failures;
	struct ibv_device **present;
	struct device *device, *next;

	fork_hold_off();
	present = ibv_get_device_list(NULL);
	fork_allow();
	cds_list_for_each_entry_safe(device, next, &devices, link) {
		if (present &&
		    !device_is_present(present, device->verbs->device))
			hint_set(device->gone, true);
		if (hint_get(device->gone))
			device_let_go(device);
	}

	fork_hold_off();
	failures = present && device_lists_refresh(present) ? 0 : failures + 1;
	if (present && adopted)
		device_release_unheld(present, adopted);
	if (present)
		ibv_free_device_list(present);
	fork_allow();
	if (failures)
		loop_timer_set(&rescan_retry,
			       clock_now() + (failures < RESCAN_EARLY_TRIES ?
						      RESCAN_RETRY :
						      RESCAN_LATE_RETRY));
}

static void rescan(struct work *work)
{
	(void)work;
	pthread_mutex_lock(&devices_lock);
	rescan_locked(NULL);
	pthread_mutex_unlock(&devices_lock);
}

void rdma_devices_changed(void)
{
	if (rcu_follow(watching))
		work_queue(&rescan_work);
}

void device_mark_gone(struct device *device)
{
	hint_set(device->gone, true);
	rdma_devices_changed();
}

static bool is_rdma_removal(const char *message, size_t length)
{
	static const char action[] = "remove@";
	static const char subsystem[] = "\0SUBSYSTEM=infiniband";

	return length >= sizeof(action) &&
	       !memcmp(message, action, sizeof(action) - 1) &&
	       memmem(message, length, subsystem, sizeof(subsystem) - 1);
}

/*
 * librdmacm keeps devices open after the last client has closed, so the threads
 * stay too, to let go of any that is removed.
 */
int devices_watch(struct cause *cause)
{
	static struct netlink_listener removals = {
		.bus = NETLINK_KOBJECT_UEVENT,
		.groups = KERNEL_UEVENTS,
		.matters = is_rdma_removal,
		.notify = rdma_devices_changed,
	};
	int rc;

	if (watching)
		return 0;
	rc = netlink_listen(&removals, cause);
	if (rc)
		return rc;
	background_keep();
	rescan_work =
		(struct work){ .run = rescan, .worker = DISCONNECT_WORKER };
	rescan_retry = (struct loop_timer){ .expired = retry_rescan };
	rcu_publish(watching, true);
	/* A child of fork() must take up what its parent held. */
	rescan(NULL);
	return 0;
}

static struct device *device_of_locked(const struct ibv_context *shared)
{
	struct device *device;

	cds_list_for_each_entry(device, &devices, link)
		if (device->verbs->device == shared->device)
			return device;
	return NULL;
}

static void adopt_locked(struct ibv_context *shared)
{
	struct device *device = device_of_locked(shared);
	bool covered;

	if (device && device->covered)
		return;
	fork_hold_off();
	covered = device_lists_cover(shared);
	fork_allow();
	if (!covered)
		rescan_locked(shared);
	else if (device)
		device->covered = true;
}

void device_adopt(struct ibv_context *shared)
{
	pthread_mutex_lock(&devices_lock);
	adopt_locked(shared);
	pthread_mutex_unlock(&devices_lock);
}

static struct device *device_find_locked(struct ibv_context *shared,
					 struct cause *cause)
{
	struct device *device;

	adopt_locked(shared);
	device = device_of_locked(shared);
	if (!device)
		return device_create(shared->device, cause);
	if (!hint_get(device->gone))
		return device;
	cause_set(cause, -ENODEV, "%s is being removed", device->name);
	return NULL;
}

static struct domain *domain_find_locked(const struct conn_config *config,
					 struct device *device,
					 struct cause *cause)
{
	struct domain *domain;

	cds_list_for_each_entry(domain, &device->domains, link)
		if (domain->memory == config->memory &&
		    domain->wanted == config->memreg)
			return domain;
	domain = domain_create(config, device, cause);
	if (!domain)
		device_destroy_if_unused(device);
	return domain;
}

struct domain *domain_get(const struct conn_config *config,
			  struct ibv_context *shared, struct cause *cause)
{
	struct domain *domain = NULL;
	struct device *device;

	pthread_mutex_lock(&devices_lock);
	device = device_find_locked(shared, cause);
	if (device)
		domain = domain_find_locked(config, device, cause);
	if (domain)
		domain->endpoints++;
	pthread_mutex_unlock(&devices_lock);
	return domain;
}

void domain_put(struct domain *domain)
{
	pthread_mutex_lock(&devices_lock);
	if (!--domain->endpoints && hint_get(domain->device->gone))
		rdma_devices_changed();
	pthread_mutex_unlock(&devices_lock);
}

void domains_destroy(struct memory *memory)
{
	pthread_mutex_lock(&devices_lock);
	for (int i = 0; i < MAX_DOMAINS; i++) {
		struct device *device;

		if (!memory->domains[i])
			continue;
		device = memory->domains[i]->device;
		domain_destroy(memory->domains[i]);
		device_destroy_if_unused(device);
	}
	pthread_mutex_unlock(&devices_lock);
}

static void forget_devices(void)
{
	pthread_mutex_init(&devices_lock, NULL);
	CDS_INIT_LIST_HEAD(&devices);
	watching = false;
}
AFTER_FORK_IN_CHILD(forget_devices)
