// SPDX-License-Identifier: BSD-3-Clause
#include "tools/mount/transfers.h"

#include "tools/common/clock.h"
#include "tools/mount/notifier.h"

void transfer_begin(struct request *rq, struct cds_list_head *list)
{
	CDS_INIT_LIST_HEAD(&rq->io.followers);
	CDS_INIT_LIST_HEAD(&rq->io.link);
	if (list)
		cds_list_add_tail(&rq->io.link, list);
}

/* Waits behind the first transfer that holds it up, and then looks again. */
static void proceed(struct request *rq)
{
	struct request *other;

	cds_list_for_each_entry(other, rq->order.among, io.link) {
		if (rq->order.holds_up(other, rq)) {
			request_park(rq, &other->io.followers);
			return;
		}
	}
	request_resume(rq, 0);
}

void transfer_end(struct request *rq)
{
	cds_list_del_init(&rq->io.link);
	requests_release(&rq->io.followers, proceed);
}

static void wait_among(struct request *rq, struct cds_list_head *list,
		       holds_up_fn holds_up, step_fn next)
{
	rq->resume = next;
	rq->order.among = list;
	rq->order.holds_up = holds_up;
	rq->order.since = now_ns();
	proceed(rq);
}

static bool overlap(const struct request *a, const struct request *b)
{
	return a->io.offset < b->io.offset + b->io.size &&
	       b->io.offset < a->io.offset + a->io.size;
}

static bool came_first(const struct request *other, const struct request *rq)
{
	return other->started <= rq->order.since;
}

void transfers_overtake(const struct request *write)
{
	struct request *read;

	cds_list_for_each_entry(read, &write->node->reads, io.link)
		if (overlap(read, write))
			read->io.overtaken = true;
}

/* What goes into the kernel's pages outlives the READ, so later writes count.
 */
static bool write_holds_up(const struct request *write,
			   const struct request *read)
{
	return overlap(write, read) &&
	       (!read->io.direct || came_first(write, read));
}

void need_writes_done(struct request *rq, step_fn next)
{
	wait_among(rq, &rq->node->writes, write_holds_up, next);
}

static bool piece_holds_up(const struct request *write,
			   const struct request *rq)
{
	return write->io.direct &&
	       write->io.kernel_offset < rq->io.kernel_offset;
}

static void await_pieces(struct request *rq, int status)
{
	if (status)
		request_resume(rq, status);
	else
		wait_among(rq, &rq->node->writes, piece_holds_up, rq->resume);
}

/* They were queued first, but another worker may still have one in hand. */
static void await_workers(struct request *rq)
{
	mount_await_intake(rq->mount);
	request_done(rq, 0);
}

void need_earlier_pieces_done(struct request *rq, step_fn next)
{
	rq->resume = next;
	notifier_run(rq, NOTIFY_AT_ONCE, await_workers, await_pieces);
}

static bool is_abandoned(const struct request *write, const struct request *rq)
{
	return write->abandoned && write != rq;
}

void need_abandoned_writes_done(struct request *rq, step_fn next)
{
	wait_among(rq, &rq->node->writes, is_abandoned, next);
}

static bool mapped_write_holds_up(const struct request *write,
				  const struct request *rq)
{
	return write->mapped && came_first(write, rq);
}

void need_mapped_writes_done(struct request *rq, step_fn next)
{
	wait_among(rq, &rq->node->writes, mapped_write_holds_up, next);
}

static bool read_holds_up(const struct request *read, const struct request *rq)
{
	return read->file == rq->file && came_first(read, rq);
}

void need_read_ahead_done(struct request *rq, step_fn next)
{
	wait_among(rq, &rq->node->reads, read_holds_up, next);
}
