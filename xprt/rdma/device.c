// SPDX-License-Identifier: BSD-3-Clause
#include "xprt/rdma/device.h"

#include <linux/netlink.h>
#include <rdma/rdma_cma.h>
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
#define RESCAN_TRIES 10

/*
 * Lock order: devices_lock; then a context's memory, or a device's events and
 * the connections. The event thread never takes it.
 */
static pthread_mutex_t devices_lock = PTHREAD_MUTEX_INITIALIZER;
static CDS_LIST_HEAD(devices);

/* Without this, destroying what a removed adapter took away leaks memory. */
__attribute__((constructor)) static void allow_disassociated_destroy(void)
{
	setenv("RDMAV_ALLOW_DISASSOC_DESTROY", "1", 0);
}

static struct device *device_create(struct ibv_context *verbs,
				    struct cause *cause)
{
	struct device *device = calloc(1, sizeof(*device));
	int rc;

	if (!device) {
		cause_set(cause, -ENOMEM, "out of memory");
		return NULL;
	}
	device->verbs = verbs;
	snprintf(device->name, sizeof(device->name), "%s",
		 ibv_get_device_name(verbs->device));
	pthread_mutex_init(&device->event_lock, NULL);
	CDS_INIT_LIST_HEAD(&device->domains);

	errno = ibv_query_device(verbs, &device->attr);
	rc = errno ? cause_from_errno(cause, "ibv_query_device") :
		     device_events_start(device, cause);
	if (rc) {
		free(device);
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
	pthread_mutex_destroy(&device->event_lock);
	free(device);
}

/* Returns whether an endpoint still has it; that one's end brings us back. */
static bool device_let_go(struct device *device)
{
	struct domain *domain, *next;
	bool busy;

	device_fail_endpoints(device);
	cds_list_for_each_entry_safe(domain, next, &device->domains, link)
		if (!domain->endpoints)
			domain_destroy(domain);
	busy = !cds_list_empty(&device->domains);
	device_destroy_if_unused(device);
	return busy;
}

static void retry_rescan(struct loop_timer *timer)
{
	(void)timer;
	rdma_devices_changed();
}

static void rescan_locked(void)
{
	static struct loop_timer retry = { .expired = retry_rescan };
	static unsigned int failures;
	struct ibv_context **fresh = rdma_get_devices(NULL);
	bool known = fresh || machine_has_no_device();
	struct device *device, *next;
	bool in_use = false;

	cds_list_for_each_entry_safe(device, next, &devices, link) {
		if (known && !device_is_listed(fresh, device->verbs))
			hint_set(device->gone, true);
		if (hint_get(device->gone) && device_let_go(device))
			in_use = true;
	}
	if (known && !in_use)
		device_lists_replace(fresh);
	else
		device_lists_add(fresh);

	failures = known ? 0 : (failures + 1) % RESCAN_TRIES;
	if (failures)
		loop_timer_set(&retry, clock_now() + RESCAN_RETRY);
}

static void rescan(struct work *work)
{
	(void)work;
	pthread_mutex_lock(&devices_lock);
	rescan_locked();
	pthread_mutex_unlock(&devices_lock);
}

static bool watching;

void rdma_devices_changed(void)
{
	static struct work work = { .run = rescan,
				    .worker = DISCONNECT_WORKER };

	if (rcu_follow(watching))
		work_queue(&work);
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
	rcu_publish(watching, true);
	return 0;
}

void device_adopt(const struct ibv_context *verbs)
{
	pthread_mutex_lock(&devices_lock);
	if (!device_is_held(verbs))
		rescan_locked();
	if (!device_is_held(verbs) && machine_has_no_device())
		device_release_by_force(verbs);
	pthread_mutex_unlock(&devices_lock);
}

static struct device *device_find_locked(struct ibv_context *verbs,
					 struct cause *cause)
{
	struct device *device;

	if (!device_is_held(verbs))
		rescan_locked();
	cds_list_for_each_entry(device, &devices, link) {
		if (device->verbs != verbs)
			continue;
		if (!hint_get(device->gone))
			return device;
		cause_set(cause, -ENODEV, "%s is being removed", device->name);
		return NULL;
	}
	if (device_is_held(verbs))
		return device_create(verbs, cause);
	cause_set(cause, -EAGAIN, "the list of RDMA devices is changing");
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
			  struct ibv_context *verbs, struct cause *cause)
{
	struct domain *domain = NULL;
	struct device *device;

	pthread_mutex_lock(&devices_lock);
	device = device_find_locked(verbs, cause);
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
