// SPDX-License-Identifier: BSD-3-Clause
#include "tools/mount/spares.h"

#include <errno.h>
#include <stdlib.h>

#include "tools/mount/buffers.h"

struct spare {
	struct spares *all;
	pthread_t thread;
};

struct spares {
	struct mount *mount;
	bool (*take_turn)(struct mount *mount, unsigned int spare);

	pthread_mutex_t
		lock; /* over what follows; no other is taken inside it */
	pthread_cond_t called;
	struct cds_list_head copies;
	atomic_uint idle; /* asleep, less those that are called for */
	unsigned int calls;
	atomic_bool stopping;

	unsigned int count;
	struct spare each[];
};

static __thread struct {
	bool sharing;
	bool has_shared;
} self;

static void call_one_locked(struct spares *spares)
{
	if (!spares->idle)
		return;
	spares->idle--;
	spares->calls++;
	pthread_cond_signal(&spares->called);
}

bool spares_can_help(const struct mount *mount)
{
	return atomic_load_explicit(&mount->spares->idle, memory_order_relaxed);
}

void spares_call_one(struct mount *mount)
{
	pthread_mutex_lock(&mount->spares->lock);
	call_one_locked(mount->spares);
	pthread_mutex_unlock(&mount->spares->lock);
}

void spares_share(struct fs_op *op, void (*copy)(struct fs_op *op))
{
	struct spares *spares = mount_of(op)->spares;

	if (!self.sharing || !spares->count) {
		copy(op);
		return;
	}
	op->unlocked = copy;
	pthread_mutex_lock(&spares->lock);
	/* One copy alone is done sooner than a thread wakes. */
	if (!cds_list_empty(&spares->copies))
		call_one_locked(spares);
	cds_list_add_tail(&request_of(op)->queue, &spares->copies);
	pthread_mutex_unlock(&spares->lock);
	self.has_shared = true;
}

static bool do_copy(struct spares *spares)
{
	struct request *rq = NULL;

	pthread_mutex_lock(&spares->lock);
	if (!cds_list_empty(&spares->copies)) {
		rq = cds_list_first_entry(&spares->copies, struct request,
					  queue);
		cds_list_del(&rq->queue);
	}
	pthread_mutex_unlock(&spares->lock);
	if (rq)
		rq->op.unlocked(&rq->op);
	return rq;
}

void spares_begin_sharing(void)
{
	self.sharing = true;
}

void spares_end_sharing(struct mount *mount)
{
	self.sharing = false;
	while (self.has_shared)
		self.has_shared = do_copy(mount->spares);
}

static bool await_call(struct spares *spares)
{
	bool called;

	pthread_mutex_lock(&spares->lock);
	spares->idle++;
	while (!spares->calls && !spares->stopping)
		pthread_cond_wait(&spares->called, &spares->lock);
	called = !spares->stopping;
	spares->calls -= called;
	pthread_mutex_unlock(&spares->lock);
	return called;
}

static void *stand_by(void *context)
{
	const struct spare *spare = context;
	struct spares *spares = spare->all;
	unsigned int number = (unsigned int)(spare - spares->each);

	pthread_setname_np(pthread_self(), "rdmanfs-spare");
	while (await_call(spares)) {
		while (!spares->stopping &&
		       (do_copy(spares) ||
			spares->take_turn(spares->mount, number)))
			;
		receive_area_release(spares->mount);
	}
	return NULL;
}

int spares_start(struct mount *mount, unsigned int count,
		 bool (*take_turn)(struct mount *mount, unsigned int spare))
{
	struct spares *new =
		calloc(1, sizeof(*new) + count * sizeof(new->each[0]));
	int rc = 0;

	if (!new)
		return -ENOMEM;
	new->mount = mount;
	new->take_turn = take_turn;
	pthread_mutex_init(&new->lock, NULL);
	pthread_cond_init(&new->called, NULL);
	CDS_INIT_LIST_HEAD(&new->copies);
	mount->spares = new;
	while (!rc && new->count < count) {
		struct spare *spare = &new->each[new->count];

		spare->all = new;
		rc = -pthread_create(&spare->thread, NULL, stand_by, spare);
		new->count += !rc;
	}
	return rc;
}

pthread_t spares_thread(const struct mount *mount, unsigned int spare)
{
	return mount->spares->each[spare].thread;
}

void spares_stop(struct mount *mount)
{
	struct spares *spares = mount->spares;

	if (!spares)
		return;
	pthread_mutex_lock(&spares->lock);
	spares->stopping = true;
	pthread_cond_broadcast(&spares->called);
	pthread_mutex_unlock(&spares->lock);
	for (unsigned int i = 0; i < spares->count; i++)
		pthread_join(spares->each[i].thread, NULL);
	mount->spares = NULL;
	free(spares);
}
