// SPDX-License-Identifier: BSD-3-Clause
#include "rpc/channel.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/eventfd.h>

#define MAX_SPARE_CALLS (2 * RPCRDMA_MAX_CREDITS)
/* It takes two checks to be sure that the application has stayed away. */
#define IDLE_CHECK (TICK / 2)

struct call *channel_get_call(struct channel *channel)
{
	struct call *call;

	if (cds_list_empty(&channel->spare))
		return malloc(sizeof(*call));
	call = cds_list_first_entry(&channel->spare, struct call, link);
	cds_list_del(&call->link);
	channel->nr_spare--;
	return call;
}

void channel_put_call(struct channel *channel, struct call *call)
{
	if (call->large)
		free(call->large);
	if (channel->nr_spare == MAX_SPARE_CALLS) {
		free(call);
		return;
	}
	cds_list_add(&call->link, &channel->spare);
	channel->nr_spare++;
}

void channel_free_spares(struct channel *channel)
{
	struct call *call, *next;

	cds_list_for_each_entry_safe(call, next, &channel->spare, link)
		free(call);
}

void channel_signal(struct channel *channel)
{
	if (channel->signalled)
		return;
	hint_set(channel->signalled, true);
	eventfd_write(channel->wake_fd, 1);
}

static void request_upkeep(struct channel *channel)
{
	if (!channel->closing)
		loop_timer_set(&channel->upkeep, 0);
}

void channel_ask_rebalance(struct channel *channel)
{
	if (channel->client->nr_channels == 1 || channel->wants_rebalance ||
	    channel->conn.stopping)
		return;
	channel->wants_rebalance = true;
	request_upkeep(channel);
}

void channel_update_attendance(struct channel *channel)
{
	bool wanted = channel->null_in_flight || channel->nr_background ||
		      channel->unattended;

	if (wanted != channel->conn.attended_in_background)
		conn_attend_in_background(&channel->conn, wanted);
}

void channel_start_idle_checks(struct channel *channel)
{
	if (channel->checking_idle || channel->unattended || channel->closing)
		return;
	channel->checking_idle = true;
	loop_timer_set(&channel->idle_check, clock_now() + IDLE_CHECK);
}

static bool has_internal_work(struct channel *channel)
{
	return channel->nr_internal ||
	       !cds_list_empty(&channel->done_internal) ||
	       !cds_list_empty(&channel->internal_tasks);
}

void channel_check_idle(struct loop_timer *timer)
{
	struct channel *channel =
		caa_container_of(timer, struct channel, idle_check);

	channel_lock(channel);
	channel->checking_idle = false;
	if (has_internal_work(channel)) {
		if (channel->attended_lately ||
		    hint_get(channel->client->asleep)) {
			channel_start_idle_checks(channel);
		} else {
			channel->unattended = true;
			channel_update_attendance(channel);
		}
		if (channel->unattended)
			request_upkeep(channel);
	}
	channel->attended_lately = false;
	channel_unlock(channel);
}

void channel_signal_internal(struct channel *channel)
{
	if (channel->unattended) {
		request_upkeep(channel);
	} else {
		channel_signal(channel);
		channel_start_idle_checks(channel);
	}
}

void channel_start_ticking(struct channel *channel, uint64_t now)
{
	if (channel->ticking || channel->conn.stopping)
		return;
	channel->ticking = true;
	loop_timer_set(&channel->tick, now + TICK);
}

void channel_enqueue(struct channel *channel, struct call *call, uint64_t now)
{
	struct cds_list_head *list = call->flags & RPCRDMA_CALL_PINNED ?
					     &channel->pinned :
					     &channel->queued;

	hint_set(channel->load, channel->load + 1);
	channel->nr_timed += call->deadline != NEVER;
	if (call->flags & RPCRDMA_CALL_BACKGROUND) {
		cds_list_add(&call->link, list);
		channel->nr_background++;
		channel_update_attendance(channel);
	} else {
		cds_list_add_tail(&call->link, list);
	}
	if (call->flags & RPCRDMA_CALL_INTERNAL) {
		channel->nr_internal++;
		channel_start_idle_checks(channel);
	}
	if (!channel->ticking)
		channel_start_ticking(channel, now);
	/* It may have gone down since it was chosen. */
	if (!channel_is_usable(channel) && list == &channel->queued)
		channel_ask_rebalance(channel);
}

void channel_dequeue(struct channel *channel, struct call *call)
{
	cds_list_del(&call->link);
	hint_set(channel->load, channel->load - 1);
	channel->nr_timed -= call->deadline != NEVER;
	if (call->flags & RPCRDMA_CALL_INTERNAL)
		channel->nr_internal--;
	if (call->flags & RPCRDMA_CALL_BACKGROUND) {
		channel->nr_background--;
		channel_update_attendance(channel);
	}
}

void channel_unsend(struct channel *channel, const struct call *call)
{
	channel->nr_sent--;
	if (call->suspect)
		channel->isolating = false;
}

void channel_finish(struct channel *channel, struct call *call, int status,
		    uint64_t now)
{
	struct rpcrdma_op_stats *totals = &channel->totals[call->stat_index];

	totals->ops++;
	totals->transmissions += call->transmissions;
	totals->execute_ns += now - call->submitted_at;
	totals->errors += status != 0;

	channel_dequeue(channel, call);
	call->status = status;
	if (call->flags & RPCRDMA_CALL_BACKGROUND) {
		cds_list_add_tail(&call->link, &channel->done_in_background);
		request_upkeep(channel);
	} else if (call->flags & RPCRDMA_CALL_INTERNAL) {
		cds_list_add_tail(&call->link, &channel->done_internal);
		if (!channel->reaping)
			channel_signal_internal(channel);
	} else {
		cds_list_add_tail(&call->link, &channel->done);
		if (!channel->reaping)
			channel_signal(channel);
	}
}

void channel_finish_all(struct channel *channel, struct cds_list_head *list,
			int status)
{
	uint64_t now = clock_now();
	struct call *call, *next;

	cds_list_for_each_entry_safe(call, next, list, link)
		channel_finish(channel, call, status, now);
}

static void note_sent(struct channel *channel, struct call *call, uint64_t now)
{
	struct rpcrdma_op_stats *totals = &channel->totals[call->stat_index];

	if (call->transmissions++)
		channel->resends++;
	else
		totals->queue_ns += now - call->submitted_at;
	totals->bytes_sent += request_length(&call->request);
	call->sent_at = now;
	cds_list_del(&call->link);
	cds_list_add_tail(&call->link, &channel->sent);
	channel->isolating = call->suspect;
	if (!channel->nr_sent++)
		channel->quiet_since = now;
}

/* Returns whether the list was emptied. */
static bool send_from(struct channel *channel, struct cds_list_head *list,
		      uint64_t now)
{
	while (!cds_list_empty(list)) {
		struct call *call =
			cds_list_first_entry(list, struct call, link);
		int rc;

		if (!conn_has_credit(&channel->conn, false) ||
		    channel->isolating || (call->suspect && channel->nr_sent))
			return false;
		rc = conn_send(&channel->conn, &call->request);
		if (rc == -EAGAIN)
			return false;
		if (rc)
			channel_finish(channel, call, rc, now);
		else
			note_sent(channel, call, now);
	}
	return true;
}

void channel_pump(struct channel *channel, uint64_t now)
{
	if (channel->conn.live && channel->load > channel->nr_sent) {
		if (!now)
			now = clock_now();
		if ((cds_list_empty(&channel->pinned) ||
		     send_from(channel, &channel->pinned, now)) &&
		    channel->admitted)
			send_from(channel, &channel->queued, now);
	}
	conn_flush(&channel->conn);
}

void channel_service(struct channel *channel, bool rearm)
{
	channel->polled_at = 0;
	conn_poll(&channel->conn, rearm);
	channel_pump(channel, channel->polled_at);
	channel->polled_at = 0;
}
