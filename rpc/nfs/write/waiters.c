// SPDX-License-Identifier: BSD-3-Clause
#include "rpc/nfs/write/waiters.h"

#include <errno.h>

uint64_t nfs_waiters_first(const struct cds_list_head *waiters)
{
	if (waiters->next == waiters)
		return UINT64_MAX;
	return cds_list_first_entry(waiters, struct nfs_request, wait_link)
		->wait_for;
}

/* The number up to which the waiters on this list have what they want. */
static uint64_t reached(struct nfs_writeback *wb,
			const struct cds_list_head *waiters)
{
	const struct nfs_write *oldest;

	if (waiters == &wb->flushers)
		return nfs_writeback_answered_locked(wb);
	if (cds_list_empty(&wb->unsettled))
		return wb->last_number;
	oldest = cds_list_first_entry(&wb->unsettled, struct nfs_write, link);
	return oldest->number - 1;
}

static void stop_waiting_locked(struct nfs_request *request)
{
	cds_list_del(&request->wait_link);
	request->waits_on = NULL;
}

int nfs_waiter_add_locked(struct nfs_writeback *wb,
			  struct cds_list_head *waiters,
			  struct nfs_request *request)
{
	bool over = reached(wb, waiters) == wb->last_number;

	request->wait_for = wb->last_number;
	cds_list_add_tail(&request->wait_link, waiters);
	/* A cancel sets its flag and then reads this; we do the reverse. */
	request->waits_on = wb;
	if (!over && !request->op.cancelled)
		return -EINPROGRESS;
	stop_waiting_locked(request);
	return over ? 0 : -ECANCELED;
}

struct nfs_request *nfs_waiter_next_locked(struct nfs_writeback *wb)
{
	struct cds_list_head *waiters = &wb->flushers;
	struct nfs_request *request;

	if (nfs_waiters_first(waiters) > reached(wb, waiters))
		waiters = &wb->syncers;
	if (nfs_waiters_first(waiters) > reached(wb, waiters))
		return NULL;
	request = cds_list_first_entry(waiters, struct nfs_request, wait_link);
	stop_waiting_locked(request);
	return request;
}

void nfs_waiter_cancel(struct nfs_request *request)
{
	struct nfs_writeback *wb = request->waits_on;

	if (!wb)
		return;
	pthread_mutex_lock(&wb->lock);
	if (request->waits_on) {
		stop_waiting_locked(request);
		nfs_op_complete_later(&request->op, -ECANCELED);
	}
	pthread_mutex_unlock(&wb->lock);
}
