// SPDX-License-Identifier: BSD-3-Clause
#include "xprt/rdma/remains.h"

#include <stdlib.h>

#include "xprt/rdma/verbs.h"

void slots_destroy(struct slots *slots)
{
	while (slots->count)
		slot_destroy(&slots->each[--slots->count]);
	VERBS_DESTROY(ibv_dealloc_mw, slots->test_window);
	staging_destroy(&slots->bounces_out);
	staging_destroy(&slots->bounces_in);
	free(slots);
}

/* False if there was nothing to do. */
static bool take_step(struct remains *remains)
{
	bool any;

	pthread_mutex_lock(&remains->lock);
	any = !cds_list_empty(&remains->list);
	if (any) {
		struct slots *oldest = cds_list_first_entry(&remains->list,
							    struct slots, link);

		slot_destroy(&oldest->each[--oldest->count]);
		if (!oldest->count) {
			cds_list_del(&oldest->link);
			slots_destroy(oldest);
		}
	}
	pthread_mutex_unlock(&remains->lock);
	return any;
}

/* A step at a time, so that another endpoint's end need not wait for it all. */
static void tidy(struct work *work)
{
	if (take_step(caa_container_of(work, struct remains, work)))
		work_queue(work);
}

void remains_init(struct remains *remains)
{
	pthread_mutex_init(&remains->lock, NULL);
	CDS_INIT_LIST_HEAD(&remains->list);
	remains->work =
		(struct work){ .run = tidy, .worker = DISCONNECT_WORKER };
}

void remains_add(struct remains *remains, struct slots *slots)
{
	pthread_mutex_lock(&remains->lock);
	cds_list_add_tail(&slots->link, &remains->list);
	pthread_mutex_unlock(&remains->lock);
	work_queue(&remains->work);
}

void remains_clear(struct remains *remains)
{
	while (take_step(remains))
		continue;
}

void remains_destroy(struct remains *remains)
{
	work_cancel(&remains->work);
	remains_clear(remains);
	pthread_mutex_destroy(&remains->lock);
}
