// SPDX-License-Identifier: BSD-3-Clause
/*
 * TCP's data path. Payload is written straight from the caller's buffer, and a
 * large item of a reply is read straight into it.
 *
 * Only the decoder knows where a reply has its item, so we go by where the last
 * one was, if the word before that place can be its length. The decoder copies
 * the bytes back if the guess was wrong. They are read only under the
 * connection's lock while the endpoint lives, and so while the call is on it.
 */
#include "xprt/tcp/tcp.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>
#include <sys/uio.h>

#define CALLS_PER_WRITE 32
#define PIECES_PER_CALL 5 /* mark, head, item, padding, tail */
#define READS_PER_POLL 16
#define REPLY_SLACK (64UL << 10)
/* To copy less is cheaper than a system call for each reply. */
#define LARGE_ITEM (32U << 10)
/* What is read of a reply before we know where its item should go. */
#define LOOK_AHEAD 2048U

/* Values of a request's progress. */
enum {
	WRITTEN, /* as an answer is that has never been used */
	WRITING,
};

struct gather {
	struct iovec pieces[CALLS_PER_WRITE * PIECES_PER_CALL];
	size_t count;
	size_t skip;
};

static struct xprt_request **unsent_at(struct tcp_endpoint *tcp, uint32_t i)
{
	return &tcp->unsent[(tcp->first_unsent + i) %
			    tcp_unsent_room(&tcp->ep)];
}

int tcp_send(struct endpoint *ep, struct xprt_request *request)
{
	struct tcp_endpoint *tcp = tcp_endpoint(ep);

	request->progress = WRITING;
	*unsent_at(tcp, tcp->nr_unsent++) = request;
	tcp->reader.limit =
		MAX(tcp->reader.limit,
		    REPLY_SLACK + request->reply_max + request->in_len);
	tcp->nr_large += request->in_len >= LARGE_ITEM;
	ep->probe_delivered |= request->probe;
	return 0;
}

int tcp_answer(struct endpoint *ep, uint32_t xid, const void *message,
	       uint32_t length)
{
	struct tcp_endpoint *tcp = tcp_endpoint(ep);

	for (int i = 0; i < REVERSE_CREDITS; i++) {
		struct tcp_answer *answer = &tcp->answers[i];

		if (answer->request.progress == WRITING)
			continue;
		answer->request = (struct xprt_request){
			.xid = xid,
			.message = memcpy(answer->bytes, message, length),
			.message_len = length,
		};
		return tcp_send(ep, &answer->request);
	}
	return -EAGAIN;
}

static void gather_add(struct gather *gather, const void *bytes, size_t length)
{
	if (length <= gather->skip) {
		gather->skip -= length;
		return;
	}
	gather->pieces[gather->count++] = (struct iovec){
		.iov_base = (uint8_t *)bytes + gather->skip,
		.iov_len = length - gather->skip,
	};
	gather->skip = 0;
}

static ssize_t write_some(struct tcp_endpoint *tcp)
{
	static const uint8_t zeros[3];
	uint32_t marks[CALLS_PER_WRITE];
	struct msghdr message = { 0 };
	struct gather gather;

	gather.count = 0;
	gather.skip = tcp->written;
	for (uint32_t i = 0; i < MIN(tcp->nr_unsent, CALLS_PER_WRITE); i++) {
		const struct xprt_request *request = *unsent_at(tcp, i);
		uint32_t head = request->out_position;

		marks[i] =
			htonl(RECORD_LAST_FRAGMENT | request_length(request));
		gather_add(&gather, &marks[i], RECORD_MARK_SIZE);
		gather_add(&gather, request->message, head);
		gather_add(&gather, request->out, request->out_len);
		gather_add(&gather, zeros, xdr_padding(request->out_len));
		gather_add(&gather, request->message + head,
			   request->message_len - head);
	}
	message.msg_iov = gather.pieces;
	message.msg_iovlen = gather.count;
	return sendmsg(tcp->ep.fd, &message, MSG_NOSIGNAL);
}

static void retire_written(struct tcp_endpoint *tcp)
{
	while (tcp->nr_unsent) {
		struct xprt_request *request = *unsent_at(tcp, 0);
		size_t length = RECORD_MARK_SIZE + request_length(request);

		if (tcp->written < length)
			return;
		tcp->written -= length;
		request->progress = WRITTEN;
		tcp->first_unsent =
			(tcp->first_unsent + 1) % tcp_unsent_room(&tcp->ep);
		tcp->nr_unsent--;
	}
}

void tcp_flush(struct endpoint *ep)
{
	struct tcp_endpoint *tcp = tcp_endpoint(ep);

	while (tcp->nr_unsent) {
		ssize_t count = write_some(tcp);

		if (count < 0 && errno == EAGAIN)
			break;
		if (count < 0) {
			ep->blame_calls = errno == EFAULT;
			endpoint_fail(ep, -errno, "%s", strerror(errno));
			return;
		}
		ep->conn->counters.doorbells++;
		tcp->written += (size_t)count;
		retire_written(tcp);
	}
	endpoint_set_events(ep, tcp->nr_unsent ? TCP_EVENTS | EPOLLOUT :
						 TCP_EVENTS);
}

static void take_record(struct endpoint *ep, const uint8_t *record,
			size_t length)
{
	struct tcp_endpoint *tcp = tcp_endpoint(ep);
	struct xprt_reply reply = { .message = record,
				    .message_len = (uint32_t)length,
				    .gap_len = tcp->gap_len,
				    .gap_position = tcp->usual_position };
	struct xprt_request *request;
	struct message_start start;

	tcp->gap_len = 0;
	if (!message_start_decode(&start, record, length)) {
		ep->conn->counters.bad_replies++;
		return;
	}
	if (!start.is_reply) {
		ep->conn->upcalls->called(ep->conn, start.xid, record, length);
		return;
	}
	request = conn_claim(ep->conn, start.xid);
	if (!request)
		return;
	if (request->progress != WRITTEN) {
		ep->blame_calls = true;
		endpoint_fail(ep, -EPROTO,
			      "a reply came before its call ended");
		return;
	}
	hint_set(ep->credits, tcp_window(ep));
	request->in_position = 0;
	conn_deliver(ep->conn, request, &reply);
	if (request->in_len >= LARGE_ITEM) {
		tcp->nr_large--;
		tcp->usual_position =
			request->in_position ?: tcp->usual_position;
	}
}

static void divert_item(struct tcp_endpoint *tcp,
			const struct record_head *head)
{
	size_t position = tcp->usual_position;
	const struct xprt_request *request;
	struct message_start start;
	uint32_t length;

	if (position < sizeof(length) || head->present < position ||
	    !message_start_decode(&start, head->bytes, head->present) ||
	    !start.is_reply)
		return;
	request = *conn_find(tcp->ep.conn, start.xid);
	memcpy(&length, head->bytes + position - sizeof(length),
	       sizeof(length));
	length = ntohl(length);
	if (request && request->progress == WRITTEN &&
	    length <= request->in_len && length <= head->length - position &&
	    position + length >= head->present + LARGE_ITEM / 2 &&
	    record_reader_divert(&tcp->reader, position, length, request->in))
		tcp->gap_len = length;
}

/* While large items are due, stops soon after the record that is coming. */
static size_t worth_reading(struct tcp_endpoint *tcp)
{
	struct record_reader *reader = &tcp->reader;
	struct record_head head;

	if (!tcp->nr_large || !tcp->usual_position || reader->joined)
		return SIZE_MAX;
	if (!record_reader_head(reader, &head))
		return reader->end - reader->scan < RECORD_MARK_SIZE ?
			       LOOK_AHEAD :
			       SIZE_MAX;
	if (head.present < tcp->usual_position)
		return tcp->usual_position - head.present + LOOK_AHEAD;
	if (!tcp->gap_len)
		divert_item(tcp, &head);
	return head.length - head.present - reader->to_divert + LOOK_AHEAD;
}

static void take_records(struct tcp_endpoint *tcp)
{
	while (tcp->ep.can_send) {
		const uint8_t *record;
		ssize_t length = record_reader_next(&tcp->reader, &record);

		if (length == -EAGAIN)
			return;
		if (length < 0) {
			tcp->ep.blame_calls = true;
			endpoint_fail(&tcp->ep, -EMSGSIZE,
				      "a reply is longer than %zu bytes",
				      tcp->reader.limit);
			return;
		}
		take_record(&tcp->ep, record, (size_t)length);
	}
}

/* Returns whether there may be more to read. */
static bool read_some(struct tcp_endpoint *tcp)
{
	size_t wanted = worth_reading(tcp);
	struct iovec pieces[2] = { { tcp->reader.divert_to,
				     tcp->reader.to_divert } };
	struct msghdr message = { .msg_iov = pieces, .msg_iovlen = 2 };
	uint8_t *space;
	ssize_t room = record_reader_space(&tcp->reader, &space);
	ssize_t count;

	if (room < 0) {
		endpoint_fail(&tcp->ep, (int)room, "out of memory");
		return false;
	}
	pieces[1] = (struct iovec){ space, MIN((size_t)room, wanted) };
	count = recvmsg(tcp->ep.fd, &message, 0);
	if (count > 0) {
		record_reader_filled(&tcp->reader, (size_t)count);
		take_records(tcp);
	} else if (!count) {
		endpoint_fail(&tcp->ep, -ECONNRESET,
			      "the server closed the connection");
	} else if (errno != EAGAIN) {
		tcp->ep.blame_calls = errno == EFAULT;
		endpoint_fail(&tcp->ep, -errno, "%s", strerror(errno));
	}
	return (size_t)count == pieces[0].iov_len + pieces[1].iov_len &&
	       tcp->ep.can_send;
}

void tcp_poll(struct endpoint *ep, bool rearm)
{
	struct tcp_endpoint *tcp = tcp_endpoint(ep);

	(void)rearm;
	for (int i = 0; i < READS_PER_POLL && read_some(tcp); i++)
		;
	if (ep->can_send && tcp->nr_unsent)
		tcp_flush(ep);
}
