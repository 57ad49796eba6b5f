// SPDX-License-Identifier: BSD-3-Clause
/*
 * Devices, and librdmacm's list of them. As in rdma-core 44, a context is
 * closed only once a rescan has found its device gone and no id or list refers
 * to it, and a rescan that finds no device at all changes nothing. A device
 * that rdma_get_devices() cannot open counts as gone from then on.
 */
#include <arpa/inet.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

#include "tests/sim/verbs/internal.h"

static CDS_LIST_HEAD(devices);
/* Closed for good, but kept so that a stale pointer is caught. */
static CDS_LIST_HEAD(retired);
static unsigned int devices_made;

struct sim_device *sim_device_add_refusing(const struct sim_profile *profile,
					   unsigned int host, int error)
{
	struct sim_device *device = sim_zalloc(sizeof(*device));

	SIM_GUARD(&sim_lock);
	(void)snprintf(device->ibv.name, sizeof(device->ibv.name), "%s_%u",
		       profile->name, devices_made++);
	device->ibv.node_type = profile->iwarp ? IBV_NODE_RNIC : IBV_NODE_CA;
	device->ibv.transport_type =
		profile->iwarp ? IBV_TRANSPORT_IWARP : IBV_TRANSPORT_IB;
	device->profile = profile;
	device->host = host;
	device->refusal = error;
	device->guid = devices_made;
	CDS_INIT_LIST_HEAD(&device->contexts);
	cds_list_add_tail(&device->node, &devices);
	return device;
}

struct sim_device *sim_device_add(const struct sim_profile *profile,
				  unsigned int host)
{
	return sim_device_add_refusing(profile, host, 0);
}

const char *sim_device_name(const struct sim_device *device)
{
	return device->ibv.name;
}

bool sim_device_pulled(const struct sim_device *device)
{
	return device->removed && device->profile->disassociates;
}

void sim_device_address(const struct sim_device *device, int family,
			char text[INET6_ADDRSTRLEN])
{
	(void)snprintf(text, INET6_ADDRSTRLEN,
		       family == AF_INET6 ? "2001:db8::%u" : "192.0.2.%u",
		       device->host);
}

struct sim_device *sim_device_find(const char *address)
{
	char own[INET6_ADDRSTRLEN];
	struct sim_device *device;

	cds_list_for_each_entry(device, &devices, node) {
		if (device->removed)
			continue;
		if (!*address)
			return device;
		sim_device_address(
			device, strchr(address, ':') ? AF_INET6 : AF_INET, own);
		if (!strcmp(own, address))
			return device;
	}
	return NULL;
}

static void retire_if_unused(struct sim_device *device)
{
	if (!device->found_gone || device->references)
		return;
	if (device->removed)
		cds_list_move(&device->node, &retired);
	if (device->shared)
		sim_context_close(device->shared);
	device->shared = NULL;
}

static int rescan(void)
{
	struct sim_device *device, *next;

	if (!sim_device_find(""))
		return ENODEV;
	cds_list_for_each_entry_safe(device, next, &devices, node) {
		device->listed = true;
		device->found_gone |= device->removed;
		retire_if_unused(device);
	}
	return 0;
}

int sim_library_init(void)
{
	struct sim_device *device;

	cds_list_for_each_entry(device, &devices, node)
		if (device->listed)
			return 0;
	return rescan();
}

int sim_device_get(struct sim_device *device)
{
	if (device->removed || device->found_gone)
		return ENODEV;
	if (!device->listed)
		rescan();
	if (!device->shared)
		device->shared = sim_context_open(device);
	if (!device->shared)
		return ENODEV;
	device->references++;
	return 0;
}

void sim_device_put(struct sim_device *device)
{
	device->references--;
	retire_if_unused(device);
}

/* An array with room for a pointer to each device, and NULL. */
static void *list_alloc(void)
{
	struct sim_device *device;
	size_t count = 1;

	cds_list_for_each_entry(device, &devices, node)
		count++;
	return sim_zalloc(count * sizeof(void *));
}

struct ibv_context **rdma_get_devices(int *num_devices)
{
	int error = sim_enter(SIM_GET_DEVICES);
	struct ibv_context **list;
	struct sim_device *device;
	int count = 0;

	SIM_GUARD(&sim_lock);
	if (num_devices)
		*num_devices = 0;
	if (error || rescan())
		return sim_null(error ? error : ENODEV);
	list = list_alloc();
	cds_list_for_each_entry(device, &devices, node) {
		if (sim_device_get(device))
			device->found_gone = true;
		else
			list[count++] = &device->shared->ibv;
	}
	if (num_devices)
		*num_devices = count;
	return list;
}

void rdma_free_devices(struct ibv_context **list)
{
	SIM_GUARD(&sim_lock);
	for (size_t i = 0; list[i]; i++)
		sim_device_put(sim_device_of(list[i]));
	free(list);
}

struct ibv_device **ibv_get_device_list(int *num_devices)
{
	int error = sim_enter(SIM_GET_DEVICE_LIST);
	struct sim_device *device;
	struct ibv_device **list;
	int count = 0;

	SIM_GUARD(&sim_lock);
	if (num_devices)
		*num_devices = 0;
	if (error)
		return sim_null(error);
	list = list_alloc();
	cds_list_for_each_entry(device, &devices, node)
		if (!device->removed)
			list[count++] = &device->ibv;
	if (num_devices)
		*num_devices = count;
	return list;
}

void ibv_free_device_list(struct ibv_device **list)
{
	free(list);
}

const char *ibv_get_device_name(struct ibv_device *device)
{
	return device->name;
}

int ibv_query_device(struct ibv_context *context,
		     struct ibv_device_attr *device_attr)
{
	const struct sim_device *device = sim_device_of(context);
	const struct sim_profile *profile = device->profile;
	int error;

	SIM_GUARD(&sim_lock);
	/* A driver that waits for us still answers. */
	error = sim_device_pulled(device) ? EIO : sim_enter(SIM_QUERY_DEVICE);
	if (error)
		return error;
	*device_attr = (struct ibv_device_attr){
		.node_guid = htobe64(device->guid),
		.vendor_id = profile->vendor_id,
		.max_mr_size = UINT64_MAX,
		.max_qp = 1 << 16,
		.max_qp_wr = profile->max_qp_wr,
		.device_cap_flags =
			IBV_DEVICE_MEM_WINDOW | IBV_DEVICE_MEM_WINDOW_TYPE_2B,
		.max_sge = profile->max_sge,
		.max_cq = 1 << 16,
		.max_cqe = profile->max_cqe,
		.max_mr = 1 << 16,
		.max_mw = 1 << 16,
		.max_pd = 1 << 16,
		.max_qp_rd_atom = profile->max_rd_atom,
		.max_qp_init_rd_atom = profile->max_rd_atom,
		.phys_port_cnt = 1,
	};
	return 0;
}

/* A context without rdma-core's extensions is given the whole structure. */
int(ibv_query_port)(struct ibv_context *context, uint8_t port_num,
		    struct _compat_ibv_port_attr *port_attr)
{
	const struct sim_device *device = sim_device_of(context);
	struct ibv_port_attr *attr = (struct ibv_port_attr *)port_attr;

	SIM_GUARD(&sim_lock);
	attr->state = IBV_PORT_ACTIVE;
	attr->link_layer = device->profile->infiniband ?
				   IBV_LINK_LAYER_INFINIBAND :
				   IBV_LINK_LAYER_ETHERNET;
	return port_num == 1 ? sim_enter_device(SIM_QUERY_PORT, device) :
			       EINVAL;
}

int ibv_query_gid(struct ibv_context *context, uint8_t port_num, int index,
		  union ibv_gid *gid)
{
	const struct sim_device *device = sim_device_of(context);
	int error;

	SIM_GUARD(&sim_lock);
	error = sim_enter_device(SIM_QUERY_GID, device);
	if (error || port_num != 1)
		return sim_minus_one(error ? error : EINVAL);
	gid->global.subnet_prefix = htobe64(device->host);
	gid->global.interface_id =
		htobe64(index == SIM_GID_INDEX ? device->gid_generation : 0);
	return 0;
}

static void halt_queues(const struct sim_device *device)
{
	struct sim_qp *qp;

	sim_for_each(qp, SIM_QP) {
		SIM_GUARD(&qp->lock);
		if (qp->object.device == device)
			qp->halted = true;
	}
}

static void tell_contexts(const struct sim_device *device,
			  enum ibv_event_type type, bool last)
{
	struct sim_context *context;

	cds_list_for_each_entry(context, &device->contexts, node) {
		sim_async_raise(context, type, NULL);
		if (last)
			shutdown(context->async_peer, SHUT_WR);
	}
}

void sim_device_event(struct sim_device *device, enum ibv_event_type type)
{
	SIM_GUARD(&sim_lock);
	if (type == IBV_EVENT_DEVICE_FATAL)
		halt_queues(device);
	if (!device->removed)
		tell_contexts(device, type, false);
}

void sim_device_change_gid(struct sim_device *device)
{
	pthread_mutex_lock(&sim_lock);
	device->gid_generation++;
	pthread_mutex_unlock(&sim_lock);
	sim_device_event(device, IBV_EVENT_GID_CHANGE);
}

void sim_device_remove_locked(struct sim_device *device)
{
	struct sim_id *id;

	if (device->removed)
		return;
	halt_queues(device);
	if (device->profile->disassociates)
		tell_contexts(device, IBV_EVENT_DEVICE_FATAL, true);
	device->removed = true;
	if (device->profile->disassociates)
		sim_comp_channels_hang_up(device);
	sim_for_each(id, SIM_ID) {
		if (id->bound != device)
			continue;
		sim_id_raise(id, RDMA_CM_EVENT_DEVICE_REMOVAL, 0);
	}
}

void sim_device_remove(struct sim_device *device)
{
	SIM_GUARD(&sim_lock);
	sim_device_remove_locked(device);
}

void sim_device_remove_all(void)
{
	struct sim_device *device;

	SIM_GUARD(&sim_lock);
	cds_list_for_each_entry(device, &devices, node)
		sim_device_remove_locked(device);
}
