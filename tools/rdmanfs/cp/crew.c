// SPDX-License-Identifier: BSD-3-Clause
#include "tools/rdmanfs/cp/crew.h"

#include <pthread.h>
#include <stdlib.h>

#define THREADS 20
#define MAX_GIVERS 4
#define QUEUE_LENGTH 128
/* For the deepest tree, whatever "ulimit -s" says. */
#define STACK_BYTES ((size_t)16 << 20)

struct task {
	struct item *item;
	bool gives;
};

struct crew {
	void (*run)(struct item *item);

	pthread_mutex_t lock;
	pthread_cond_t has_work, has_room, is_idle;
	struct task queue[QUEUE_LENGTH];
	unsigned int first, queued, running, givers;
	pthread_t threads[THREADS];
	unsigned int nr_threads;
	bool is_dismissed;
};

struct crew *crew_create(void (*run)(struct item *item))
{
	struct crew *crew = malloc(sizeof(*crew));

	if (crew)
		*crew = (struct crew){ .run = run,
				       .lock = PTHREAD_MUTEX_INITIALIZER,
				       .has_work = PTHREAD_COND_INITIALIZER,
				       .has_room = PTHREAD_COND_INITIALIZER,
				       .is_idle = PTHREAD_COND_INITIALIZER };
	return crew;
}

static void run_next(struct crew *crew)
{
	struct task task = crew->queue[crew->first];

	crew->first = (crew->first + 1) % QUEUE_LENGTH;
	crew->running++;
	if (--crew->queued == QUEUE_LENGTH / 2)
		pthread_cond_broadcast(&crew->has_room);
	pthread_mutex_unlock(&crew->lock);
	crew->run(task.item);
	pthread_mutex_lock(&crew->lock);
	crew->givers -= task.gives;
	if (!--crew->running && !crew->queued)
		pthread_cond_broadcast(&crew->is_idle);
}

static void *work(void *context)
{
	struct crew *crew = context;

	pthread_mutex_lock(&crew->lock);
	while (!crew->is_dismissed) {
		if (crew->queued)
			run_next(crew);
		else
			pthread_cond_wait(&crew->has_work, &crew->lock);
	}
	pthread_mutex_unlock(&crew->lock);
	return NULL;
}

/* If there are no more to be had, fewer will do. */
static void add_thread(struct crew *crew)
{
	pthread_attr_t attr;

	if (crew->nr_threads == THREADS || pthread_attr_init(&attr))
		return;
	pthread_attr_setstacksize(&attr, STACK_BYTES);
	if (!pthread_create(&crew->threads[crew->nr_threads], &attr, work,
			    crew))
		crew->nr_threads++;
	pthread_attr_destroy(&attr);
}

static bool enqueue(struct crew *crew, struct item *item, bool gives)
{
	bool takes;

	pthread_mutex_lock(&crew->lock);
	if (crew->running + crew->queued + gives >= crew->nr_threads)
		add_thread(crew);
	takes = crew->nr_threads > crew->givers + gives &&
		(!gives || crew->givers < MAX_GIVERS);
	if (takes) {
		crew->givers += gives;
		while (crew->queued == QUEUE_LENGTH)
			pthread_cond_wait(&crew->has_room, &crew->lock);
		crew->queue[(crew->first + crew->queued++) % QUEUE_LENGTH] =
			(struct task){ item, gives };
		pthread_cond_signal(&crew->has_work);
	}
	pthread_mutex_unlock(&crew->lock);
	return takes;
}

void crew_give(struct crew *crew, struct item *item)
{
	if (!enqueue(crew, item, false))
		crew->run(item);
}

bool crew_offer(struct crew *crew, struct item *item)
{
	return enqueue(crew, item, true);
}

void crew_wait(struct crew *crew)
{
	pthread_mutex_lock(&crew->lock);
	while (crew->running || crew->queued)
		pthread_cond_wait(&crew->is_idle, &crew->lock);
	pthread_mutex_unlock(&crew->lock);
}

void crew_destroy(struct crew *crew)
{
	if (!crew)
		return;
	pthread_mutex_lock(&crew->lock);
	crew->is_dismissed = true;
	pthread_cond_broadcast(&crew->has_work);
	pthread_mutex_unlock(&crew->lock);
	for (unsigned int i = 0; i < crew->nr_threads; i++)
		pthread_join(crew->threads[i], NULL);
	free(crew);
}
