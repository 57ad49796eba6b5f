// SPDX-License-Identifier: BSD-3-Clause
/* Calls from the server, well made and hostile (RFC 8167). */
#include <arpa/inet.h>

#include "tests/sim/world.h"

#define PROGRAM 0x40000000
#define MAX_WORDS 64

enum procedure {
	DOUBLE = 1,
	DOUBLE_WHEN_ALLOWED,
	OVERFLOW,
};

#define INLINE_HEADER(xid) xid, 1, 2, WIRE_MSG, 0, 0, 0
#define CALL_OF(xid, program, version, procedure)                              \
	xid, CALL, 2, program, version, procedure, AUTH_NONE, 0, AUTH_NONE, 0
#define OUR_CALL(xid, procedure)                                               \
	INLINE_HEADER(xid), CALL_OF(xid, PROGRAM, 1, procedure)
#define ACCEPTED(xid, status)                                                  \
	INLINE_HEADER(xid), xid, REPLY, MSG_ACCEPTED, AUTH_NONE, 0, status
#define DENIED(xid) INLINE_HEADER(xid), xid, REPLY, MSG_DENIED
#define SEGMENT 0x1234, 64, 0, 0

#define WORDS(...)                                                             \
	(const uint32_t[]){ __VA_ARGS__ },                                     \
		sizeof((const uint32_t[]){ __VA_ARGS__ }) / sizeof(uint32_t)

static struct sim_peer *_Atomic peer;
static atomic_uint forward_xid, answers, runs;
static atomic_bool allowed;
static uint32_t answer[MAX_WORDS];
static size_t answer_words;

static bool take_answer(struct sim_peer *from, const uint8_t *message,
			size_t len, void *context)
{
	uint32_t words[MAX_WORDS] = { 0 };

	(void)context;
	memcpy(words, message, len < sizeof(words) ? len : sizeof(words));
	for (int i = 0; i < MAX_WORDS; i++)
		words[i] = ntohl(words[i]);
	peer = from;
	if (words[3] != WIRE_ERROR &&
	    (words[4] || words[5] || words[6] || words[8] != REPLY)) {
		forward_xid = words[0];
		return false;
	}
	memcpy(answer, words, sizeof(answer));
	answer_words = len / sizeof(*words);
	answers++;
	return true;
}

static int serve(void *context, const struct rpcrdma_reverse_call *call)
{
	uint32_t number = 0;

	(void)context;
	runs++;
	if (call->procedure == OVERFLOW) {
		while (xdr_uint32_t(call->results, &number))
			;
		return -EMSGSIZE;
	}
	if (call->procedure > OVERFLOW)
		return -ENOSYS;
	if (!xdr_uint32_t(call->args, &number))
		return -EINVAL;
	number *= 2;
	xdr_uint32_t(call->results, &number);
	return call->procedure == DOUBLE || allowed ? 0 : -EAGAIN;
}

static const struct rpcrdma_service service = {
	.size = sizeof(service),
	.serve = serve,
	.program = PROGRAM,
	.lowest_version = 1,
	.highest_version = 4,
};

static void open_and_serve(void)
{
	world.config.flags = RPCRDMA_REVERSE_CALLS;
	world.server.intercept = take_answer;
	answers = runs = 0;
	allowed = false;
	world_open();
	assert_int_equal(rpcrdma_serve(world.client, &service), 0);
}

static void begin(void)
{
	world_begin(&sim_mlx5);
	open_and_serve();
}

static void send_words(const uint32_t *words, size_t count)
{
	uint32_t wire[MAX_WORDS];

	for (size_t i = 0; i < count; i++)
		wire[i] = htonl(words[i]);
	assert_int_equal(sim_peer_send(peer, wire, count * sizeof(*wire), 0),
			 0);
}

/* The application is idle meanwhile. */
static void expect(const uint32_t *words, size_t count)
{
	AWAIT_IDLE(answers);
	assert_int_equal(answer_words, count);
	assert_memory_equal(answer, words, count * sizeof(*words));
	assert_int_equal(answers--, 1);
}

static void call_and_check(uint32_t xid)
{
	send_words(WORDS(OUR_CALL(xid, DOUBLE), 21));
	expect(WORDS(ACCEPTED(xid, SUCCESS), 42));
}

/* More calls than there are receives, or entries in the send ring */
static void answer_while_idle(void)
{
	open_and_serve();
	for (uint32_t xid = 0; xid < 50; xid++)
		call_and_check(xid);
	assert_int_equal(job_run(CHUNKY()), 0);
	call_and_check(50);
	assert_int_equal(info(0).bad_replies, 0);
}

TEST(calls_are_answered_while_the_application_is_idle)
{
	in_every_mode(answer_while_idle);
}

TEST(a_busy_application_answers_calls_itself)
{
	begin();
	world_halt_event_thread();
	send_words(WORDS(OUR_CALL(1, DOUBLE), 21));
	while (!answers)
		assert_int_equal(job_run(PLAN()), 0);
	expect(WORDS(ACCEPTED(1, SUCCESS), 42));
	world_end();
}

TEST(a_call_takes_no_receive_credit_or_xid_of_ours)
{
	struct job *held;

	begin();
	held = job_start(PLAN(.fate = JOB_HELD));
	send_words(WORDS(OUR_CALL(forward_xid, DOUBLE), 21));
	AWAIT(answers);
	assert_int_equal(held->completions, 0);
	assert_int_equal(info(0).credits, 17);

	/* Every reply, three stray ones and two calls, with nobody polling */
	for (int i = 1; i < 16; i++)
		job_start(PLAN(.fate = JOB_HELD));
	world_halt_event_thread();
	sim_server_resume();
	send_words(WORDS(ACCEPTED(0, SUCCESS)));
	for (uint32_t xid = 1; xid <= 2; xid++) {
		send_words(WORDS(ACCEPTED(xid, SUCCESS)));
		send_words(WORDS(OUR_CALL(xid, DOUBLE), 21));
	}
	assert_int_equal(jobs_finish(), 0);
	AWAIT(answers == 3);
	assert_int_equal(info(0).reconnects, 0);
	world_end();
}

TEST(a_call_waits_for_its_service_and_for_room_to_answer)
{
	begin();
	send_words(WORDS(OUR_CALL(1, DOUBLE_WHEN_ALLOWED), 4));
	AWAIT_IDLE(runs > 2);
	call_and_check(2);
	allowed = true;
	expect(WORDS(ACCEPTED(1, SUCCESS), 8));

	/* The ring has 22 entries. */
	sim_freeze(true);
	runs = 0;
	for (uint32_t xid = 1; xid <= 26; xid++) {
		send_words(WORDS(OUR_CALL(xid, DOUBLE), 21));
		AWAIT_IDLE(runs == xid);
	}
	sim_freeze(false);
	AWAIT_IDLE(answers == 26);
	assert_int_equal(runs, 26);
	world_end();
}

TEST(a_call_ends_with_its_connection_and_the_next_takes_calls)
{
	begin();
	send_words(WORDS(OUR_CALL(1, DOUBLE_WHEN_ALLOWED), 4));
	AWAIT_IDLE(runs);
	assert_int_equal(rpcrdma_connection_drop(world.client, 0), 0);
	AWAIT_IDLE(info(0).reconnects);
	allowed = true;
	sleep_for(50);
	call_and_check(2);

	allowed = false;
	runs = 0;
	send_words(WORDS(OUR_CALL(3, DOUBLE_WHEN_ALLOWED), 4));
	AWAIT_IDLE(runs);
	world_end();
	assert_int_equal(answers, 0);
}

TEST(a_call_with_chunks_is_refused)
{
	struct job *held;
	uint32_t xid;

	begin();
	held = job_start(PLAN(.fate = JOB_HELD));
	xid = forward_xid;
	send_words(WORDS(xid, 1, 2, WIRE_MSG, 1, 40, SEGMENT, 0, 0, 0,
			 CALL_OF(xid, PROGRAM, 1, DOUBLE)));
	expect(WORDS(xid, 1, 2, WIRE_ERROR, WIRE_ERR_CHUNK));
	send_words(WORDS(xid, 1, 2, WIRE_MSG, 0, 1, 2, SEGMENT, SEGMENT, 0, 0,
			 CALL_OF(xid, PROGRAM, 1, DOUBLE)));
	expect(WORDS(xid, 1, 2, WIRE_ERROR, WIRE_ERR_CHUNK));
	send_words(WORDS(xid, 1, 2, WIRE_MSG, 0, 0, 1, 1, SEGMENT,
			 CALL_OF(xid, PROGRAM, 1, DOUBLE)));
	expect(WORDS(xid, 1, 2, WIRE_ERROR, WIRE_ERR_CHUNK));
	send_words(WORDS(xid, 1, 2, WIRE_NOMSG, 1, 0, SEGMENT, 0, 0, 0));
	expect(WORDS(xid, 1, 2, WIRE_ERROR, WIRE_ERR_CHUNK));
	assert_int_equal(runs, 0);
	sim_server_resume();
	assert_int_equal(job_finish(held), 0);
	world_end();
}

TEST(each_wrong_call_gets_its_own_error)
{
	begin();
	send_words(WORDS(INLINE_HEADER(1), 1, CALL, 3));
	expect(WORDS(DENIED(1), RPC_MISMATCH, 2, 2));
	send_words(WORDS(INLINE_HEADER(2), 2, CALL, 2, PROGRAM, 1, DOUBLE,
			 RPCSEC_GSS, 0, 0, 0, 21));
	expect(WORDS(DENIED(2), AUTH_ERROR, AUTH_BADCRED));
	send_words(WORDS(INLINE_HEADER(3), CALL_OF(3, 100003, 1, DOUBLE)));
	expect(WORDS(ACCEPTED(3, PROG_UNAVAIL)));
	send_words(WORDS(INLINE_HEADER(4), CALL_OF(4, PROGRAM, 5, DOUBLE)));
	expect(WORDS(ACCEPTED(4, PROG_MISMATCH), 1, 4));
	send_words(WORDS(OUR_CALL(5, 99)));
	expect(WORDS(ACCEPTED(5, PROC_UNAVAIL)));
	send_words(WORDS(OUR_CALL(6, DOUBLE)));
	expect(WORDS(ACCEPTED(6, GARBAGE_ARGS)));
	send_words(WORDS(OUR_CALL(7, OVERFLOW)));
	expect(WORDS(ACCEPTED(7, SYSTEM_ERR)));

	send_words(WORDS(INLINE_HEADER(8), 8, CALL, 2, PROGRAM));
	send_words(WORDS(INLINE_HEADER(9), 9, CALL, 2, PROGRAM, 1, DOUBLE,
			 AUTH_SYS, UINT32_MAX));
	AWAIT_IDLE(info(0).bad_replies == 2);
	call_and_check(10);

	assert_int_equal(rpcrdma_serve(world.client, NULL), 0);
	send_words(WORDS(OUR_CALL(11, DOUBLE), 21));
	AWAIT(answers);
	expect(WORDS(ACCEPTED(11, PROG_UNAVAIL)));
	world_end();
}

TEST(a_flood_of_calls_is_bounded)
{
	begin();
	for (uint32_t xid = 1; xid <= 100; xid++) {
		send_words(WORDS(OUR_CALL(xid, DOUBLE_WHEN_ALLOWED), 4));
		rpcrdma_progress(world.client, 0);
	}
	AWAIT(info(0).bad_replies == 92);
	assert_int_equal(job_run(PLAN()), 0);
	allowed = true;
	AWAIT(answers == 8);
	world_end();
}

TEST(a_client_that_did_not_ask_for_calls_drops_them)
{
	world_begin(&sim_mlx5);
	world.server.intercept = take_answer;
	answers = 0;
	world_open();
	assert_int_equal(rpcrdma_serve(world.client, &service), -EINVAL);
	send_words(WORDS(OUR_CALL(1, DOUBLE), 21));
	AWAIT(info(0).bad_replies);
	world_end();
	assert_int_equal(answers, 0);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		WORLD_TEST(calls_are_answered_while_the_application_is_idle),
		WORLD_TEST(a_busy_application_answers_calls_itself),
		WORLD_TEST(a_call_takes_no_receive_credit_or_xid_of_ours),
		WORLD_TEST(a_call_waits_for_its_service_and_for_room_to_answer),
		WORLD_TEST(
			a_call_ends_with_its_connection_and_the_next_takes_calls),
		WORLD_TEST(a_call_with_chunks_is_refused),
		WORLD_TEST(each_wrong_call_gets_its_own_error),
		WORLD_TEST(a_flood_of_calls_is_bounded),
		WORLD_TEST(a_client_that_did_not_ask_for_calls_drops_them),
	};

	return RUN_TESTS(tests, argc, argv);
}
