// SPDX-License-Identifier: BSD-3-Clause
/* Large items over TCP, which are read straight into the caller's memory. */
#include <pthread.h>
#include <unistd.h>

#include "tests/sim/world.h"

#define ITEM (200 * KIB + 1)
#define HEAD_WORDS 7 /* the record mark, and the reply's header */
#define LAST_FRAGMENT 0x80000000U
#define TRAILER 77
#define UNTOUCHED 0xee
#define MAX_CONNECTIONS 64

/* It answers NULL calls, and leaves the others to the test. */
static struct {
	int listener;
	pthread_t thread;
	atomic_int fd;
	int accepted[MAX_CONNECTIONS]; /* closed at the end */
	int count;
	atomic_uint xid;
	atomic_uint calls;
} server;

/* Its results are a list of words, the item, and a trailer. */
static struct fetch {
	char data[ITEM];
	u_int length;
	u_int trailer;
	int completions;
	int status;
} fetch;

static struct {
	uint32_t words[HEAD_WORDS + 16 + ITEM / 4];
	const uint8_t *item;
	size_t length;
	size_t sent;
} reply;

static bool take_call(int fd)
{
	uint32_t mark, call[256];
	ssize_t length;

	if (recv(fd, &mark, sizeof(mark), MSG_WAITALL) != sizeof(mark))
		return false;
	length = ntohl(mark) & ~LAST_FRAGMENT;
	if ((size_t)length > sizeof(call) ||
	    recv(fd, call, length, MSG_WAITALL) != length)
		return false;
	if (call[5]) {
		server.xid = call[0];
		server.calls++;
	} else if (server.fd != fd) { /* a probe's would cut into a reply */
		uint32_t null[HEAD_WORDS] = { htonl(LAST_FRAGMENT | 24),
					      call[0], htonl(REPLY) };

		server.fd = fd;
		return send(fd, null, sizeof(null), MSG_NOSIGNAL) > 0;
	}
	return true;
}

static void *serve(void *unused)
{
	int fd;

	while (server.count < MAX_CONNECTIONS &&
	       (fd = accept(server.listener, NULL, NULL)) >= 0) {
		server.accepted[server.count++] = fd;
		while (take_call(fd))
			continue;
	}
	return unused;
}

static bool_t decode(XDR *xdrs, void *object)
{
	struct fetch *result = object;
	char *data = result->data;
	u_int count, word;

	if (!xdr_u_int(xdrs, &count))
		return FALSE;
	while (count--)
		if (!xdr_u_int(xdrs, &word))
			return FALSE;
	return xdr_bytes(xdrs, &data, &result->length, ITEM) &&
	       xdr_u_int(xdrs, &result->trailer);
}

static void fetched(void *context, int status)
{
	struct fetch *result = context;

	result->status = status;
	result->completions++;
}

static void await_call(unsigned int before)
{
	AWAIT(server.calls > before);
}

static void start_fetch(void)
{
	const struct rpcrdma_request request = {
		.size = sizeof(request),
		.procedure = 1,
		.decode = decode,
		.result = &fetch,
		.recv_data = fetch.data,
		.recv_len = ITEM,
		.reply_max = 64,
		.done = fetched,
		.context = &fetch,
	};
	unsigned int before = server.calls;

	memset(fetch.data, UNTOUCHED, ITEM);
	fetch.completions = 0;
	fetch.trailer = 0;
	assert_int_equal(rpcrdma_submit(world.client, &request), 0);
	await_call(before);
}

/* Each word of the list looks like the length of an item. */
static void make_reply(uint32_t listed, uint32_t first_word_of_item)
{
	uint32_t *word = &reply.words[HEAD_WORDS];

	*word++ = htonl(listed);
	while (listed--)
		*word++ = htonl(ITEM - 100);
	*word++ = htonl(ITEM);
	reply.item = (uint8_t *)word;
	*word++ = htonl(first_word_of_item);
	for (uint32_t i = 1; i < RNDUP(ITEM) / 4; i++)
		*word++ = (uint32_t)random();
	*word++ = htonl(TRAILER);
	reply.length = (word - reply.words) * sizeof(*word);
	reply.words[0] = htonl(LAST_FRAGMENT | (reply.length - 4));
	reply.words[1] = server.xid;
	reply.words[2] = htonl(REPLY);
	reply.sent = 0;
}

static bool has_sent(size_t end)
{
	ssize_t count = send(server.fd, (char *)reply.words + reply.sent,
			     end - reply.sent, MSG_DONTWAIT | MSG_NOSIGNAL);

	reply.sent += count > 0 ? count : 0;
	return reply.sent == end;
}

static void finish_fetch(void)
{
	AWAIT(has_sent(reply.length));
	AWAIT(fetch.completions);
	assert_int_equal(fetch.status, 0);
	assert_int_equal(fetch.length, ITEM);
	assert_memory_equal(fetch.data, reply.item, ITEM);
	assert_int_equal(fetch.trailer, TRAILER);
}

/* Returns how many bytes the library copied. */
static uint64_t fetch_after(uint32_t listed, uint32_t first_word_of_item)
{
	uint64_t before = info(0).copied_bytes;

	start_fetch();
	make_reply(listed, first_word_of_item);
	finish_fetch();
	return info(0).copied_bytes - before;
}

/* Leaves a fetch with a part of its item in the caller's memory. */
static void fetch_half(void)
{
	start_fetch();
	make_reply(2, 0);
	AWAIT(has_sent(reply.length / 2));
	AWAIT(!memcmp(fetch.data, reply.item, ITEM / 3));
}

static void begin(void)
{
	struct sockaddr_in address = { .sin_family = AF_INET,
				       .sin_addr = { htonl(INADDR_LOOPBACK) } };
	socklen_t size = sizeof(address);

	server.fd = -1;
	server.listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
	assert_int_equal(bind(server.listener, (void *)&address, size), 0);
	assert_int_equal(getsockname(server.listener, (void *)&address, &size),
			 0);
	assert_int_equal(listen(server.listener, 1), 0);
	assert_int_equal(pthread_create(&server.thread, NULL, serve, NULL), 0);
	world_begin(NULL);
	world.config.proto = RPCRDMA_PROTO_TCP;
	world.config.server = "127.0.0.1";
	world.config.port = ntohs(address.sin_port);
	world.config.resvport = RPCRDMA_RESVPORT_NEVER;
	world.clock_rate = 1;
	world_open();
	/* The first shows where items are. */
	assert_int_equal(fetch_after(2, 0), ITEM);
}

static void end(void)
{
	world_end();
	shutdown(server.listener, SHUT_RDWR);
	pthread_join(server.thread, NULL);
	close(server.listener);
	while (server.count)
		close(server.accepted[--server.count]);
}

TEST(an_item_where_the_last_one_was_is_not_copied)
{
	begin();
	for (int i = 0; i < 3; i++)
		assert_int_equal(fetch_after(2, 0), 0);
	end();
}

TEST(an_item_that_is_later_or_earlier_is_still_right)
{
	begin();
	assert_int_equal(fetch_after(3, 0), ITEM);
	assert_int_equal(fetch_after(3, 0), 0);
	assert_int_equal(fetch_after(2, ITEM - 100), ITEM);
	assert_int_equal(fetch_after(2, 0), 0);
	end();
}

TEST(a_call_that_is_cancelled_midway_keeps_its_memory_until_the_end)
{
	begin();
	fetch_half();
	assert_int_equal(rpcrdma_cancel(world.client, &fetch), 1);
	run_for(5);
	assert_int_equal(fetch.completions, 0);
	AWAIT(has_sent(reply.length));
	AWAIT(fetch.completions);
	assert_int_equal(fetch.status, -ECANCELED);
	assert_int_equal(fetch_after(2, 0), 0);
	end();
}

TEST(a_call_that_is_cut_off_midway_is_sent_again)
{
	unsigned int calls, xid;

	begin();
	fetch_half();
	calls = server.calls;
	xid = server.xid;
	shutdown(server.fd, SHUT_RDWR);
	await_call(calls);
	assert_int_equal(server.xid, xid);
	make_reply(2, 0);
	finish_fetch();
	end();
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		WORLD_TEST(an_item_where_the_last_one_was_is_not_copied),
		WORLD_TEST(an_item_that_is_later_or_earlier_is_still_right),
		WORLD_TEST(
			a_call_that_is_cancelled_midway_keeps_its_memory_until_the_end),
		WORLD_TEST(a_call_that_is_cut_off_midway_is_sent_again),
	};

	return RUN_TESTS(tests, argc, argv);
}
