// SPDX-License-Identifier: BSD-3-Clause
/* The lifetime rules that all verbs and CM objects share. */
#include <errno.h>
#include <sanitizer/asan_interface.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tests/sim/verbs/internal.h"

#define ACK_PATIENCE_MS 5000
#define CACHE_LINE 64

#define EMPTY(kind) [kind] = CDS_LIST_HEAD_INIT(sim_objects[kind])

pthread_mutex_t sim_lock = PTHREAD_MUTEX_INITIALIZER;
struct cds_list_head sim_objects[SIM_NR_KINDS] = {
	EMPTY(SIM_EVENT_CHANNEL),
	EMPTY(SIM_ID),
	EMPTY(SIM_PD),
	EMPTY(SIM_MR),
	EMPTY(SIM_MW),
	EMPTY(SIM_COMP_CHANNEL),
	EMPTY(SIM_CQ),
	EMPTY(SIM_QP),
};
static CDS_LIST_HEAD(graveyard);
static bool disassociated_destroy;

static const char *const kind_names[SIM_NR_KINDS] = {
	[SIM_EVENT_CHANNEL] = "event channel",
	[SIM_ID] = "id",
	[SIM_PD] = "PD",
	[SIM_MR] = "MR",
	[SIM_MW] = "window",
	[SIM_COMP_CHANNEL] = "completion channel",
	[SIM_CQ] = "CQ",
	[SIM_QP] = "QP",
};

void *sim_object_create(enum sim_kind kind, size_t size, size_t public_size,
			struct sim_device *device)
{
	/* The pad keeps two connections' objects off one cache line. */
	struct sim_object *object = sim_zalloc(size + CACHE_LINE);

	object->kind = kind;
	object->size = public_size;
	object->device = device;
	if (device)
		device->objects++;
	cds_list_add_tail(&object->node, &sim_objects[kind]);
	return object;
}

bool sim_object_usable(const struct sim_object *object, const char *user)
{
	if (!object->destroyed)
		return true;
	sim_violation("%s on a destroyed %s", user, kind_names[object->kind]);
	return false;
}

int sim_object_may_destroy(struct sim_object *object, enum sim_verb verb)
{
	const char *name = kind_names[object->kind];

	if (object->taken_away)
		return EIO;
	if (object->destroyed) {
		sim_violation("%s destroyed twice", name);
		return EINVAL;
	}
	if (object->users) {
		if (!sim_destructor_failed())
			sim_violation("%s destroyed while in use", name);
		return EBUSY;
	}
	return verb == SIM_NR_VERBS ? 0 : sim_enter(verb);
}

int sim_object_destroy(struct sim_object *object)
{
	struct sim_device *device = object->device;

	sim_unlock_bytes(object->locked);
	object->destroyed = true;
	cds_list_move(&object->node, &graveyard);
	ASAN_POISON_MEMORY_REGION(object + 1, object->size);
	if (!device)
		return 0;
	device->objects--;
	/* The kernel has freed it already, and says so. */
	object->taken_away =
		sim_device_pulled(device) && !disassociated_destroy;
	return object->taken_away ? EIO : 0;
}

void sim_allow_disassociated_destroy(void)
{
	SIM_GUARD(&sim_lock);
	disassociated_destroy = true;
}

void sim_object_fetched(struct sim_object *object)
{
	object->fetcher = pthread_self();
	object->unacked++;
}

void sim_object_acked(struct sim_object *object, unsigned int count)
{
	if (count > object->unacked)
		sim_violation("%s event acknowledged twice",
			      kind_names[object->kind]);
	else
		object->unacked -= count;
}

/* rdma-core waits here too, which ends only if another thread acknowledges. */
void sim_object_await_acks(struct sim_object *object)
{
	for (int waited_ms = 0; object->unacked; waited_ms++) {
		if (pthread_equal(object->fetcher, pthread_self()) ||
		    waited_ms == ACK_PATIENCE_MS) {
			sim_violation("%s destroyed before the ack",
				      kind_names[object->kind]);
			return;
		}
		pthread_mutex_unlock(&sim_lock);
		usleep(1000);
		pthread_mutex_lock(&sim_lock);
	}
}

unsigned int sim_live(enum sim_kind kind)
{
	struct sim_object *object;
	unsigned int count = 0;

	SIM_GUARD(&sim_lock);
	cds_list_for_each_entry(object, &sim_objects[kind], node)
		count++;
	return count;
}

static void bury_leaks(enum sim_kind kind)
{
	struct sim_object *object, *next;

	cds_list_for_each_entry_safe(object, next, &sim_objects[kind], node) {
		if (!sim_destructor_failed())
			sim_violation("%s leaked", kind_names[kind]);
		sim_object_destroy(object);
	}
}

static void object_free(struct sim_object *object)
{
	if (object->kind == SIM_QP) {
		struct sim_qp *qp = (struct sim_qp *)object;

		sim_queues_destroy(qp);
		free(qp->message);
		free(qp->peer.context);
	} else if (object->kind == SIM_CQ) {
		free(((struct sim_cq *)object)->ring);
	}
	free(object);
}

void sim_reset(void)
{
	struct sim_object *object, *next;
	struct sim_id *id;

	SIM_GUARD(&sim_lock);
	for (int kind = SIM_NR_KINDS - 1; kind > SIM_ID; kind--)
		bury_leaks(kind);
	sim_for_each(id, SIM_ID)
		if (id->ibv.verbs)
			sim_device_put(id->bound);
	bury_leaks(SIM_ID);
	bury_leaks(SIM_EVENT_CHANNEL);
	sim_memory_reset();
	sim_locked_reset();
	cds_list_for_each_entry_safe(object, next, &graveyard, node)
		object_free(object);
	CDS_INIT_LIST_HEAD(&graveyard);
	disassociated_destroy = false;
	sim_fabric_reset();
	sim_faults_reset();
}
