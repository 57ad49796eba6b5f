// SPDX-License-Identifier: BSD-3-Clause
/*
 * A server that lies. It may fail a call or a connection; the job's own checks
 * and the sanitizers see to it that it does nothing worse.
 */
#include "tests/sim/world.h"

typedef void lie_fn(const struct sim_call *call, struct sim_reply *reply);

static _Atomic(lie_fn *) next_lie;
static uint32_t amount;

/* Each lie is told once, so a resend gets the truth. */
static void tamper(const struct sim_call *call, struct sim_reply *reply,
		   void *context)
{
	lie_fn *lie = call->rpc.rm_call.cb_proc ?
			      atomic_exchange(&next_lie, NULL) :
			      NULL;

	(void)context;
	if (lie)
		lie(call, reply);
}

static void open_hostile(void)
{
	world.server.tamper = tamper;
	world.config.timeo_ms = 5000;
	world.clock_rate = 1000;
	world_open();
}

/* The call fails, or is sent again; the lie is never taken for a reply. */
static void expect_disbelief(lie_fn *lie, const struct job_plan *plan)
{
	struct job *job = job_create(plan);
	int status;

	next_lie = lie;
	status = job_call(job);
	if (status && status != -EBADMSG && status != -EPROTO)
		fail_msg("status %d, with amount %u", status, amount);
	if (!status && job_record(job).runs < 2)
		fail_msg("the lie was believed, with amount %u", amount);
	assert_int_equal(job_run(plan), 0);
}

static uint32_t *word(struct sim_reply *reply, size_t index)
{
	return (uint32_t *)(void *)reply->body + index;
}

/* Of an accepted reply's words, and then the job's results. */
enum {
	XID,
	DIRECTION,
	REPLY_STAT,
	VERF_FLAVOR,
	VERF_LEN,
	ACCEPT_STAT,
	ID,
	DATA_LEN
};

#define LIE(name, deed)                                                        \
	static void name(const struct sim_call *call, struct sim_reply *reply) \
	{                                                                      \
		(void)call;                                                    \
		deed;                                                          \
	}

#define WRITE_SEGMENT (reply->header.write.segments[0])
#define REPLY_SEGMENT (reply->header.reply.segments[0])

LIE(write_length, WRITE_SEGMENT.length += amount)
LIE(write_and_data_length,
    *word(reply, DATA_LEN) = htonl(WRITE_SEGMENT.length += amount))
LIE(write_handle, WRITE_SEGMENT.handle += amount)
LIE(write_offset, WRITE_SEGMENT.offset += amount)
LIE(write_missing, reply->header.write.count = 0)
LIE(write_segments, reply->header.write.count = WIRE_MAX_SEGMENTS)
LIE(reply_length,
    REPLY_SEGMENT.length = call->header.reply.segments[0].length + amount)
LIE(reply_short, REPLY_SEGMENT.length -= 4)
LIE(reply_handle, REPLY_SEGMENT.handle += amount)
LIE(reply_missing, reply->header.reply.count = 0)
LIE(read_list, reply->header.reads.count = 1)
LIE(write_not_offered,
    (reply->header.write.count = 1, WRITE_SEGMENT.length = 8))
LIE(reply_not_offered,
    (reply->header.type = WIRE_NOMSG, reply->header.reply.count = 1,
     REPLY_SEGMENT.length = 64))
LIE(data_length,
    *word(reply, DATA_LEN) = htonl(ntohl(*word(reply, DATA_LEN)) + amount))
LIE(bad_version, reply->header.version += amount)
LIE(bad_type, reply->header.type = 1 + amount)
LIE(unknown_xid, reply->header.xid += 1000)
LIE(inner_xid, *word(reply, XID) ^= 1)
LIE(direction, *word(reply, DIRECTION) = 0)
LIE(reply_stat, *word(reply, REPLY_STAT) = htonl(7))
LIE(verifier_length, *word(reply, VERF_LEN) = htonl(amount))
LIE(truncation, reply->truncate_to = amount)
LIE(wrong_invalidation, reply->invalidate = 0x123456)

static void hear_lies_about_chunks(void)
{
	static const uint32_t amounts[] = { 1, 4096, 0x7fffff00, 0xffff0000 };
	const struct job_plan *placed = PLAN(.recv_data = 9000);
	const struct job_plan *replied = PLAN(.recv_filler = 9000);

	open_hostile();
	for (size_t i = 0; i < CAA_ARRAY_SIZE(amounts); i++) {
		amount = amounts[i];
		expect_disbelief(write_length, placed);
		expect_disbelief(write_and_data_length, placed);
		expect_disbelief(write_handle, placed);
		expect_disbelief(write_offset, placed);
		expect_disbelief(data_length, placed);
		expect_disbelief(data_length, PLAN(.recv_data = 100));
		expect_disbelief(reply_length, replied);
		expect_disbelief(reply_handle, replied);
	}
	amount = -4U;
	expect_disbelief(write_length, placed);
	expect_disbelief(data_length, placed);
	expect_disbelief(write_missing, placed);
	expect_disbelief(write_segments, placed);
	expect_disbelief(reply_short, replied);
	expect_disbelief(reply_missing, replied);
	expect_disbelief(read_list, placed);
	expect_disbelief(write_not_offered, PLAN(.recv_data = 8));
	expect_disbelief(reply_not_offered, PLAN());
	expect_disbelief(wrong_invalidation, placed);
}

TEST(lengths_and_handles_beyond_the_offer_are_not_believed)
{
	in_every_memreg(hear_lies_about_chunks);
}

TEST(malformed_headers_are_not_believed)
{
	const struct job_plan *plan = PLAN(.recv_data = 9000);

	world_begin(&sim_mlx5);
	open_hostile();
	for (amount = 1; amount <= 5; amount++) {
		expect_disbelief(bad_version, plan);
		expect_disbelief(bad_type, plan);
	}
	expect_disbelief(unknown_xid, plan);
	expect_disbelief(inner_xid, plan);
	expect_disbelief(direction, plan);
	expect_disbelief(reply_stat, plan);
	for (amount = 401; amount > 400; amount <<= 7)
		expect_disbelief(verifier_length, plan);
	world_end();
}

/* A receive buffer still holds an earlier reply, which would complete it. */
TEST(a_reply_cut_at_any_byte_is_not_believed)
{
	const uint32_t whole = 52 + 24 + JOB_RESULTS_FIXED;

	world_begin(&sim_mlx5);
	world.config.credits = 2;
	open_hostile();
	for (amount = 1; amount < whole; amount++)
		expect_disbelief(truncation, PLAN(.recv_data = 9000));
	world_end();
}

static void reply_twice(const struct sim_call *call, struct sim_reply *reply)
{
	reply->invalidate = 0;
	sim_reply_send(call->peer, reply);
}

static void repeat_replies(void)
{
	world.server.tamper = tamper;
	world_open();
	/* More than there are receives, so each must be posted again. */
	for (int i = 0; i < 50; i++) {
		next_lie = reply_twice;
		assert_int_equal(job_run(CHUNKY()), 0);
	}
	AWAIT(info(0).bad_replies == 50);
	assert_int_equal(info(0).reconnects, 0);
}

TEST(a_repeated_reply_is_dropped)
{
	in_every_memreg(repeat_replies);
}

static void flood(const struct sim_call *call, struct sim_reply *reply)
{
	struct sim_reply stray = *reply;

	stray.invalidate = 0;
	stray.header.xid += 1000;
	for (int i = 0; i < 1000; i++)
		sim_reply_send(call->peer, &stray);
}

TEST(a_flood_of_replies_costs_only_the_connection)
{
	world_begin(&sim_mlx5);
	open_hostile();
	expect_disbelief(flood, CHUNKY());
	world_end();
}

static void grant_amount(const struct sim_call *call, struct sim_reply *reply,
			 void *context)
{
	(void)call;
	(void)context;
	reply->header.credits = amount;
}

TEST(zero_and_huge_grants_are_clamped)
{
	static const uint32_t grants[] = { 0, 0x80000000, UINT32_MAX };

	for (size_t i = 0; i < CAA_ARRAY_SIZE(grants); i++) {
		amount = grants[i];
		describe("a grant of %u", amount);
		world_begin(&sim_mlx5);
		world.server.tamper = grant_amount;
		world_open();
		sim_server_pause(SIM_PAUSE_CALLS);
		for (int n = 0; n < 40; n++)
			job_start(CHUNKY());
		assert_in_range(sim_server_waiting(), 1, amount ? 16 : 1);
		sim_server_resume();
		assert_int_equal(jobs_finish(), 0);
		world_end();
	}
}

static struct sim_peer *victim;
static struct wire_segment offered;

static void remember_the_offer(const struct sim_call *call,
			       struct sim_reply *reply)
{
	(void)reply;
	victim = call->peer;
	offered = call->header.write.segments[0];
}

static void reach_back_after_the_call(void)
{
	char byte = 0;

	world.server.tamper = tamper;
	world_open();
	next_lie = remember_the_offer;
	assert_int_equal(job_finish(job_start(PLAN(.recv_data = MIB))), 0);
	assert_int_equal(sim_peer_write(victim, offered.handle, offered.offset,
					&byte, 1),
			 -EACCES);
	assert_int_equal(job_run(CHUNKY()), 0);
}

TEST(a_finished_calls_key_is_useless)
{
	in_every_memreg(reach_back_after_the_call);
}

static struct wire_segment offered_to_read;

static void remember_both_offers(const struct sim_call *call,
				 struct sim_reply *reply)
{
	remember_the_offer(call, reply);
	offered_to_read = call->header.reads.segments[0];
}

static void copy_without_windows(void)
{
	world_begin(&sim_bnxt_re);
	world.config.inline_size = 1024;
	world.server.tamper = tamper;
	world_open();
	next_lie = remember_both_offers;
	assert_int_equal(job_run(PLAN(.send_data = 4096, .recv_data = 4096)),
			 0);
	assert_int_equal(info(0).registrations, 0);
}

TEST(copies_that_stay_registered_show_the_server_nothing)
{
	static const char zeros[4096];
	char bytes[sizeof(zeros)] = { 1 };

	copy_without_windows();
	assert_int_equal(sim_peer_read(victim, offered_to_read.handle,
				       offered_to_read.offset, bytes,
				       sizeof(bytes)),
			 0);
	assert_memory_equal(bytes, zeros, sizeof(bytes));
	assert_int_equal(
		sim_peer_read(victim, offered.handle, offered.offset, bytes, 1),
		-EACCES);
	world_end();

	copy_without_windows();
	assert_int_equal(sim_peer_write(victim, offered_to_read.handle,
					offered_to_read.offset, bytes, 1),
			 -EACCES);
	world_end();
}

TEST(the_reserve_keeps_nothing_for_the_server_to_read)
{
	static const char zeros[20000];
	char bytes[sizeof(zeros)] = { 1 };

	world_begin(&sim_mlx5);
	sim_limit_locked_bytes(8 * MIB);
	world.config.memreg = RPCRDMA_MEMREG_CALL;
	world.server.tamper = tamper;
	world_open();
	sim_exhaust_locked_memory();
	next_lie = remember_both_offers;
	assert_int_equal(job_run(PLAN(.send_data = sizeof(bytes),
				      .recv_data = sizeof(bytes))),
			 0);
	for (int i = 0; i < 2; i++) {
		const struct wire_segment *old =
			i ? &offered : &offered_to_read;

		assert_int_equal(sim_peer_read(victim, old->handle, old->offset,
					       bytes, sizeof(bytes)),
				 0);
		assert_memory_equal(bytes, zeros, sizeof(bytes));
	}
	world_end();
}

static int misuse_results[3];

/* Each attempt breaks the connection, so one is made for each run. */
static enum sim_verdict misuse_chunks(struct sim_call *call, void *context)
{
	const struct wire_segment *out = &call->header.reads.segments[0];
	const struct wire_segment *in = &call->header.write.segments[0];
	int *result = &misuse_results[amount % 3];
	char bytes[2] = { 0 };

	if (!call->rpc.rm_call.cb_proc || *result)
		return job_serve(call, context);
	if (amount == 0)
		*result = sim_peer_write(call->peer, out->handle, out->offset,
					 bytes, 1);
	else if (amount == 1)
		*result = sim_peer_read(call->peer, in->handle, in->offset,
					bytes, 1);
	else
		*result = sim_peer_write(call->peer, in->handle,
					 in->offset + in->length - 1, bytes, 2);
	return job_serve(call, context);
}

TEST(a_chunk_grants_one_direction_and_its_own_bytes)
{
	for (unsigned int i = 0; i < 12; i++) {
		describe("case %u", i);
		world_begin(&sim_mlx5);
		world.config.memreg =
			i & 1 ? RPCRDMA_MEMREG_CALL : RPCRDMA_MEMREG_WINDOW;
		world.server.handle = misuse_chunks;
		amount = i / 4;
		misuse_results[amount] = 0;
		world_open();
		assert_int_equal(job_run(CHUNKY(.library_buffer = i & 2)), 0);
		assert_int_equal(misuse_results[amount], -EACCES);
		world_end();
	}
}

/* Says that it wrote the whole chunk, and writes nothing. */
static enum sim_verdict claim_without_writing(struct sim_call *call,
					      void *context)
{
	uint32_t body[8] = { htonl(call->header.xid), htonl(REPLY) };
	struct sim_reply reply = { .header = call->header,
				   .body = (uint8_t *)body,
				   .body_len = 7 * sizeof(body[0]) };

	if (call->rpc.rm_call.cb_proc != JOB_PROCEDURE + 1)
		return job_serve(call, context);
	body[6] = htonl(wire_chunk_length(&call->header.write));
	sim_reply_send(call->peer, &reply);
	return SIM_DROP;
}

static bool_t decode_opaque(XDR *xdrs, void *object)
{
	u_int len;

	return xdr_bytes(xdrs, (char **)&object, &len, ~0U);
}

static void be_told_of_unwritten_bytes(void)
{
	static char buffer[6000];
	struct rpcrdma_request request = { .size = sizeof(request),
					   .procedure = JOB_PROCEDURE + 1,
					   .decode = decode_opaque,
					   .result = buffer,
					   .recv_data = buffer,
					   .recv_len = sizeof(buffer),
					   .reply_max = 4 };

	world.server.handle = claim_without_writing;
	world_open();
	assert_int_equal(job_run(PLAN(.recv_data = sizeof(buffer))), 0);
	assert_int_equal(job_run(PLAN(.send_data = sizeof(buffer))), 0);
	memset(buffer, 1, sizeof(buffer));
	assert_int_equal(rpcrdma_call(world.client, &request), 0);
	for (size_t i = 0; i < sizeof(buffer); i++)
		assert_in_range(buffer[i], 0, 1);
}

TEST(bytes_never_written_are_not_another_calls)
{
	in_every_memreg(be_told_of_unwritten_bytes);
}

static unsigned short noise_state[3];

static void scramble(const struct sim_call *call, struct sim_reply *reply,
		     void *context)
{
	uint32_t *words = (uint32_t *)(void *)&reply->header;
	uint32_t *target;

	(void)context;
	if (!call->rpc.rm_call.cb_proc || nrand48(noise_state) % 2)
		return;
	if (reply->body_len && nrand48(noise_state) % 2)
		target = word(reply, 1 + nrand48(noise_state) % ACCEPT_STAT);
	else if (nrand48(noise_state) % 2)
		target = &WRITE_SEGMENT.length;
	else
		target = &words[1 + nrand48(noise_state) % 3];
	*target ^= 1U << nrand48(noise_state) % 32;
}

TEST(scrambled_replies_never_give_wrong_results)
{
	world_begin(&sim_mlx5);
	world.server.tamper = scramble;
	world.config.timeo_ms = 2000;
	world.clock_rate = 1000;
	world_open();
	for (uint32_t i = 0; i < 300; i++)
		job_start(
			PLAN(.recv_data = i * 31, .recv_filler = i % 7 * 900));
	assert_in_range(jobs_finish(), 1, 299);
	world_end();
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		WORLD_TEST(the_reserve_keeps_nothing_for_the_server_to_read),
		WORLD_TEST(
			lengths_and_handles_beyond_the_offer_are_not_believed),
		WORLD_TEST(malformed_headers_are_not_believed),
		WORLD_TEST(a_reply_cut_at_any_byte_is_not_believed),
		WORLD_TEST(a_repeated_reply_is_dropped),
		WORLD_TEST(a_flood_of_replies_costs_only_the_connection),
		WORLD_TEST(zero_and_huge_grants_are_clamped),
		WORLD_TEST(a_finished_calls_key_is_useless),
		WORLD_TEST(copies_that_stay_registered_show_the_server_nothing),
		WORLD_TEST(a_chunk_grants_one_direction_and_its_own_bytes),
		WORLD_TEST(bytes_never_written_are_not_another_calls),
		WORLD_TEST(scrambled_replies_never_give_wrong_results),
	};

	return RUN_TESTS(tests, argc, argv);
}
