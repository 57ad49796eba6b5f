// SPDX-License-Identifier: BSD-3-Clause
/* Inline calls, chunks, thresholds and private data. */
#include <sys/mman.h>

#include "tests/sim/world.h"
#include "xprt/pages.h"

#define RUN(...) assert_int_equal(job_run(PLAN(__VA_ARGS__)), 0)

static void assert_undisturbed(void)
{
	assert_int_equal(info(0).reconnects, 0);
	assert_int_equal(info(0).bad_replies, 0);
	assert_int_equal(sim_server_stats.oversized_replies, 0);
}

static void assert_chunks(unsigned int reads, unsigned int writes,
			  unsigned int replies, unsigned int long_calls)
{
	struct rpcrdma_connection_info now = info(0);

	assert_int_equal(sim_server_stats.read_chunks, reads);
	assert_int_equal(sim_server_stats.write_chunks, writes);
	assert_int_equal(sim_server_stats.reply_chunks, replies);
	assert_int_equal(sim_server_stats.long_calls, long_calls);
	assert_int_equal(now.read_chunks, reads);
	assert_int_equal(now.write_chunks, writes);
	assert_int_equal(now.reply_chunks, replies);
	assert_int_equal(now.long_calls, long_calls);
}

static void use_every_chunk(void)
{
	world_open();
	assert_int_equal(info(0).memreg, world.config.memreg);
	for (unsigned int ours = 0, n = 0; ours < 2; ours++, n++) {
		RUN(.send_data = 101, .recv_data = 102, .library_buffer = ours);
		assert_chunks(n, n, n, n);
		RUN(.send_data = 100001, .library_buffer = ours);
		assert_chunks(n + 1, n, n, n);
		RUN(.recv_data = 100003, .library_buffer = ours);
		assert_chunks(n + 1, n + 1, n, n);
		RUN(.recv_filler = 70001);
		assert_chunks(n + 1, n + 1, n + 1, n);
		RUN(.send_filler = 70002);
		assert_chunks(n + 1, n + 1, n + 1, n + 1);
	}
	assert_undisturbed();
}

TEST(every_chunk_type_carries_its_bytes)
{
	in_every_mode(use_every_chunk);
}

static void combine_chunks(void)
{
	world_open();
	for (unsigned int kinds = 0; kinds < 32; kinds++)
		RUN(.send_data = kinds & 1 ? 9001 : 1,
		    .send_filler = kinds & 2 ? 9002 : 2,
		    .recv_data = kinds & 4 ? 9003 : 3,
		    .recv_filler = kinds & 8 ? 9005 : 0,
		    .library_buffer = kinds & 16);
	assert_undisturbed();
}

TEST(chunks_combine_in_every_way)
{
	in_every_mode(combine_chunks);
}

/* The server checks each message against the threshold, to the byte. */
static void cross_thresholds(void)
{
	world.server.no_private_data = true;
	world_open();
	for (uint32_t size = 0; size < KIB + 8; size++) {
		if (size == 8)
			size = KIB - 200;
		RUN(.send_data = size, .recv_data = size);
		RUN(.send_filler = size, .recv_filler = size);
		/* Other chunks lengthen both headers. */
		RUN(.send_filler = size, .send_data = 2001, .recv_filler = size,
		    .recv_data = 2002);
	}
	assert_undisturbed();
}

TEST(every_size_round_the_threshold_is_exact)
{
	in_every_memreg(cross_thresholds);
}

static void get_short_results(void)
{
	static const uint32_t sizes[] = { 0, 1, 4095, 50000 };

	for (int prefer_inline = 0; prefer_inline < 2; prefer_inline++) {
		world.server.prefer_inline = prefer_inline;
		world_open();
		for (size_t i = 0; i < CAA_ARRAY_SIZE(sizes); i++) {
			RUN(.recv_data = sizes[i], .recv_spare = 64 * KIB);
			RUN(.recv_filler = sizes[i], .reply_spare = 64 * KIB);
		}
		assert_chunks(0, 4, 4, 0);
		assert_undisturbed();
		world_close();
	}
}

TEST(results_may_be_shorter_than_their_chunk)
{
	in_every_memreg(get_short_results);
}

static void move_library_buffers(void)
{
	uint64_t copied;

	world_open();
	copied = info(0).copied_bytes;
	for (uint32_t size = 4 * KIB; size <= 256 * KIB; size *= 8)
		RUN(.send_data = size, .recv_data = size,
		    .library_buffer = true);
	assert_int_equal(info(0).copied_bytes, copied);
	if (info(0).memreg != RPCRDMA_MEMREG_CALL)
		assert_int_equal(info(0).registrations, 0);
}

TEST(library_buffers_are_never_copied)
{
	in_every_mode(move_library_buffers);
	world_begin(&sim_bnxt_re);
	move_library_buffers();
	world_end();
}

static void look_at_the_offer(void)
{
	const size_t size = 64 * KIB;
	struct job *job;
	uint8_t *data;

	world_open();
	job = job_start(PLAN(.recv_data = size, .library_buffer = true,
			     .fate = JOB_HELD));
	data = job->request.recv_data;
	assert_true(sim_exposed(data, 1));
	assert_true(sim_exposed(data + size - 1, 1));
	assert_int_equal(sim_exposed(data - 1, 1), job->pooled);
	assert_int_equal(sim_exposed(data + size, 1), job->pooled);
	sim_server_resume();
	assert_int_equal(job_finish(job), 0);
}

TEST(the_server_reaches_only_the_bytes_of_the_call)
{
	in_every_mode(look_at_the_offer);
}

static void hand_over_a_buffer(void)
{
	struct job *job;
	uint64_t before;

	world_open();
	job = job_create(PLAN(.send_data = 100000));
	job->pooled = world.config.memreg == RPCRDMA_MEMREG_POOL;
	assert_int_equal(
		rpcrdma_buffer_register(world.client, job->memory, 100100), 0);
	before = info(0).copied_bytes;
	assert_int_equal(job_call(job), 0);
	assert_int_equal(info(0).copied_bytes, before);
	assert_int_equal(info(0).registrations,
			 world.config.memreg == RPCRDMA_MEMREG_CALL);
	assert_int_equal(rpcrdma_buffer_release(world.client, job->memory), 0);
	assert_false(sim_exposed(job->memory, 100100));
	assert_true(rpcrdma_buffer_release(world.client, job->memory) < 0);
}

TEST(a_buffer_handed_over_is_registered_once)
{
	in_every_memreg(hand_over_a_buffer);
}

static void use_foreign_memory(void)
{
	unsigned int regions;

	world_open();
	RUN(.send_data = 2 * MIB, .recv_data = MIB / 2);
	regions = sim_live(SIM_MR);
	for (int i = 0; i < 4; i++)
		RUN(.send_data = 2 * MIB, .recv_data = MIB / 2);
	assert_int_equal(sim_live(SIM_MR), regions);
	assert_true(sim_locked_bytes() < MIB / 2);
}

TEST(no_registration_of_foreign_memory_is_kept)
{
	in_every_memreg(use_foreign_memory);
}

static void offer_forbidden_memory(void)
{
	void *pages = pages_map(MIB, -1);
	struct job *job;

	world_open();
	job = job_create(PLAN(.recv_data = MIB));
	job->request.recv_data = pages;
	assert_int_equal(mprotect(pages, MIB, PROT_READ), 0);
	assert_int_equal(job_call(job), -EFAULT);
	pages_unmap(pages, MIB);
	RUN(.recv_data = 9000);
	assert_undisturbed();
}

TEST(memory_that_cannot_be_registered_fails_one_call)
{
	in_every_memreg(offer_forbidden_memory);
}

static void send_from_read_only_memory(void)
{
	struct job *job;
	void *pages;

	world_open();
	job = job_create(PLAN(.send_data = MIB));
	pages = pages_map(MIB, -1);
	job->request.send_data = memcpy(pages, job->request.send_data, MIB);
	assert_int_equal(mprotect(pages, MIB, PROT_READ), 0);
	assert_int_equal(job_call(job), 0);
	pages_unmap(pages, MIB);
}

TEST(data_may_be_sent_from_read_only_memory)
{
	in_every_memreg(send_from_read_only_memory);
}

TEST(thresholds_are_the_lower_of_the_two_offers)
{
	static const struct {
		struct sim_server_config server;
		unsigned int ours, send, recv;
	} cases[] = {
		{ { .no_private_data = true }, 0, KIB, KIB },
		{ { .send_size = 4 * KIB }, 0, 4 * KIB, 4 * KIB },
		{ { .private_data_offset = 13 }, 0, 4 * KIB, 4 * KIB },
		{ { .private_data_offset = 48 }, 0, 4 * KIB, 4 * KIB },
		{ { .send_size = 2 * KIB, .recv_size = 8 * KIB },
		  0,
		  8 * KIB,
		  2 * KIB },
		{ { .send_size = 64 * KIB, .recv_size = 64 * KIB },
		  0,
		  16 * KIB,
		  16 * KIB },
		{ { .send_size = 256 * KIB, .recv_size = 256 * KIB },
		  64 * KIB,
		  64 * KIB,
		  64 * KIB },
	};

	for (size_t i = 0; i < CAA_ARRAY_SIZE(cases); i++) {
		describe("case %zu", i);
		world_begin(&sim_mlx5);
		world.server = cases[i].server;
		world.server.handle = job_serve;
		world.config.inline_size = cases[i].ours;
		world_open();
		assert_int_equal(info(0).inline_send, cases[i].send);
		assert_int_equal(info(0).inline_recv, cases[i].recv);
		RUN(.send_filler = cases[i].send - 200,
		    .recv_filler = cases[i].recv - 200);
		assert_chunks(0, 0, 0, 0);
		RUN(.send_filler = cases[i].send, .recv_filler = cases[i].recv);
		assert_chunks(0, 0, 1, 1);
		assert_undisturbed();
		world_end();
	}
}

TEST(a_resend_fits_the_thresholds_of_its_new_connection)
{
	struct job *job;

	world_begin(&sim_mlx5);
	world_open();
	job = job_start(PLAN(.send_filler = 3000, .recv_data = 3000,
			     .fate = JOB_DROPPED, .fate_times = 1));
	assert_chunks(0, 0, 0, 0);
	/* No probe may reach the server while its script changes. */
	world_halt_event_thread();
	world.server.no_private_data = true;
	sim_server_start(&world.server);
	sim_hang_up(NULL);
	world_resume_event_thread();
	assert_int_equal(job_finish(job), 0);
	assert_int_equal(sim_server_stats.long_calls, 1);
	assert_int_equal(sim_server_stats.write_chunks, 1);
	world_end();
}

TEST(limits_are_refused_before_anything_is_sent)
{
	struct job *job;

	world_begin(&sim_mlx5);
	world_open();
	job = job_create(PLAN(.recv_data = 8));
	job->request.recv_len = RPCRDMA_MAX_BYTES + 1;
	assert_int_equal(job_submit(job), -EMSGSIZE);
	job = job_create(PLAN(.reply_spare = RPCRDMA_MAX_BYTES));
	assert_int_equal(job_submit(job), -EMSGSIZE);
	job = job_create(PLAN(.send_data = RPCRDMA_MAX_BYTES + 1));
	assert_int_equal(job_submit(job), -EMSGSIZE);
	job = job_create(PLAN(.send_filler = RPCRDMA_MAX_BYTES + 2 * KIB));
	assert_int_equal(job_submit(job), -EMSGSIZE);
	job = job_create(PLAN(.flags = RPCRDMA_CALL_PINNED, .connection = 1));
	assert_int_equal(job_submit(job), -EINVAL);
	assert_int_equal(sim_server_stats.calls, 0);
	RUN(.recv_data = RPCRDMA_MAX_BYTES);
	world_end();
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		WORLD_TEST(every_chunk_type_carries_its_bytes),
		WORLD_TEST(chunks_combine_in_every_way),
		WORLD_TEST(every_size_round_the_threshold_is_exact),
		WORLD_TEST(results_may_be_shorter_than_their_chunk),
		WORLD_TEST(library_buffers_are_never_copied),
		WORLD_TEST(the_server_reaches_only_the_bytes_of_the_call),
		WORLD_TEST(a_buffer_handed_over_is_registered_once),
		WORLD_TEST(no_registration_of_foreign_memory_is_kept),
		WORLD_TEST(memory_that_cannot_be_registered_fails_one_call),
		WORLD_TEST(data_may_be_sent_from_read_only_memory),
		WORLD_TEST(thresholds_are_the_lower_of_the_two_offers),
		WORLD_TEST(a_resend_fits_the_thresholds_of_its_new_connection),
		WORLD_TEST(limits_are_refused_before_anything_is_sent),
	};

	return RUN_TESTS(tests, argc, argv);
}
