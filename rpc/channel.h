/* SPDX-License-Identifier: BSD-3-Clause */
/* A call's normal life on a channel. All of this needs the channel's lock. */
#ifndef RPC_CHANNEL_H
#define RPC_CHANNEL_H

#include "rpc/client.h"

#define TICK (50 * MSEC)

struct call *channel_get_call(struct channel *channel);
void channel_put_call(struct channel *channel, struct call *call);
void channel_free_spares(struct channel *channel);

/* Takes the call on, or gives it up to another channel. */
void channel_enqueue(struct channel *channel, struct call *call, uint64_t now);
void channel_dequeue(struct channel *channel, struct call *call);
/* Completes a call that is queued, or has been taken off the wire. */
void channel_finish(struct channel *channel, struct call *call, int status,
		    uint64_t now);
void channel_finish_all(struct channel *channel, struct cds_list_head *list,
			int status);
/* The call is no longer on the wire; it stays on its list. */
void channel_unsend(struct channel *channel, const struct call *call);

/* Sends what there are credits for. "now" is 0 if the time is not known. */
void channel_pump(struct channel *channel, uint64_t now);
/* Polls, then pumps. */
void channel_service(struct channel *channel, bool rearm);

void channel_start_ticking(struct channel *channel, uint64_t now);
/* Has the event thread poll while nobody else can be counted on to. */
void channel_update_attendance(struct channel *channel);
/* Makes the descriptors readable. */
void channel_signal(struct channel *channel);
/* Internal work is ready: tells the application, or else the event thread. */
void channel_signal_internal(struct channel *channel);
/* There is internal work, which must not wait for an idle application. */
void channel_start_idle_checks(struct channel *channel);
/* The handler of channel->idle_check; it takes the lock itself. */
void channel_check_idle(struct loop_timer *timer);
void channel_ask_rebalance(struct channel *channel);

static inline uint64_t channel_poll_time(struct channel *channel)
{
	if (!channel->polled_at)
		channel->polled_at = clock_now();
	return channel->polled_at;
}

static inline bool channel_is_usable(const struct channel *channel)
{
	return channel->conn.live && channel->admitted;
}

#endif
