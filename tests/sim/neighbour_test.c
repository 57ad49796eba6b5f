// SPDX-License-Identifier: BSD-3-Clause
/* Other code in the process uses the same devices, through librdmacm. */
#include <arpa/inet.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>

#include "tests/sim/world.h"

static struct rdma_event_channel *channel;
static struct rdma_cm_id *id;

/* Returns librdmacm's context of the device that has the address. */
static struct ibv_context *move_in(const char *address)
{
	struct sockaddr_in source = { .sin_family = AF_INET };
	struct sockaddr_in server = { .sin_family = AF_INET,
				      .sin_port = htons(SIM_PORT) };
	struct rdma_cm_event *event;

	inet_pton(AF_INET, address, &source.sin_addr);
	inet_pton(AF_INET, SERVER_A, &server.sin_addr);
	channel = rdma_create_event_channel();
	assert_int_equal(rdma_create_id(channel, &id, NULL, RDMA_PS_TCP), 0);
	assert_int_equal(
		rdma_resolve_addr(id, (void *)&source, (void *)&server, 1), 0);
	assert_int_equal(rdma_get_cm_event(channel, &event), 0);
	assert_int_equal(event->event, RDMA_CM_EVENT_ADDR_RESOLVED);
	rdma_ack_cm_event(event);
	return id->verbs;
}

static void move_out(void)
{
	rdma_destroy_id(id);
	rdma_destroy_event_channel(channel);
}

static void expect_event(struct ibv_context *verbs, enum ibv_event_type type)
{
	struct pollfd ready = { .fd = verbs->async_fd, .events = POLLIN };
	struct ibv_async_event event;

	assert_int_equal(poll(&ready, 1, 0), 1);
	assert_int_equal(ibv_get_async_event(verbs, &event), 0);
	assert_int_equal(event.event_type, type);
	ibv_ack_async_event(&event);
}

/* The simulator's descriptors are sockets. */
static bool is_untouched(const struct ibv_context *verbs)
{
	struct stat command, async;

	return !fstat(verbs->cmd_fd, &command) && S_ISSOCK(command.st_mode) &&
	       !fstat(verbs->async_fd, &async) && S_ISSOCK(async.st_mode) &&
	       !(fcntl(verbs->async_fd, F_GETFL) & O_NONBLOCK);
}

TEST(both_get_every_event)
{
	for (size_t i = 0; sim_profiles[i]; i++) {
		struct ibv_context *verbs;

		describe("%s", sim_profiles[i]->name);
		world_begin(sim_profiles[i]);
		verbs = move_in(CLIENT_A);
		world_open();
		sim_device_event(world.device, IBV_EVENT_PORT_ACTIVE);
		sim_device_event(world.device, IBV_EVENT_DEVICE_FATAL);
		AWAIT_IDLE(info(0).reconnects);
		expect_event(verbs, IBV_EVENT_PORT_ACTIVE);
		expect_event(verbs, IBV_EVENT_DEVICE_FATAL);
		assert_true(is_untouched(verbs));
		move_out();
		world_end();
	}
}

TEST(an_adapter_that_disassociates_is_never_forced)
{
	for (size_t i = 0; sim_profiles[i]; i++) {
		struct ibv_context *verbs;

		if (!sim_profiles[i]->disassociates)
			continue;
		describe("%s", sim_profiles[i]->name);
		world_begin(sim_profiles[i]);
		world.clock_rate = 100;
		verbs = move_in(CLIENT_A);
		world_open();
		world_remove(world.device);
		AWAIT_IDLE(sim_device_released(world.device));
		run_for(3000);
		assert_true(is_untouched(verbs));
		expect_event(verbs, IBV_EVENT_DEVICE_FATAL);
		move_out();
		world_end();
	}
}

TEST(a_software_device_that_is_not_the_last_waits_for_the_neighbour)
{
	struct ibv_context *verbs;

	world_begin(&sim_rxe);
	world.clock_rate = 100;
	world.config.localports = CLIENT_A;
	sim_device_add(&sim_rxe, 2);
	verbs = move_in(CLIENT_A);
	world_open();
	world_remove(world.device);
	AWAIT_IDLE(!sim_live(SIM_PD));
	run_for(3000);
	assert_true(is_untouched(verbs));
	move_out();
	AWAIT_IDLE(sim_device_released(world.device));
	world_end();
}

TEST(an_adapter_is_used_again_after_its_reset)
{
	struct sim_device *adapter;
	unsigned int attempts;

	world_begin(&sim_mlx5);
	world.clock_rate = 20;
	world_open();
	adapter = sim_device_add_refusing(&sim_mlx5, 1, EAGAIN);
	attempts = sim_attempts();
	world_remove(world.device);
	AWAIT_IDLE(sim_device_released(world.device) &&
		   sim_attempts() > attempts + 3);
	sim_device_allow_opens(adapter);
	assert_int_equal(job_run(CHUNKY()), 0);
	world_end();
}

/* Holding a software device takes a rescan, and so does letting it go. */
TEST(a_neighbours_adapter_survives_its_reset)
{
	for (int resets_first = 0; resets_first < 2; resets_first++) {
		struct sim_device *adapter = NULL;

		describe("reset %s we open", resets_first ? "before" : "after");
		world_begin(&sim_rxe);
		world.clock_rate = 20;
		world.config.localports = CLIENT_A;
		if (resets_first)
			adapter = sim_device_add_refusing(&sim_mlx5, 2, EAGAIN);
		world_open();
		if (!resets_first)
			adapter = sim_device_add_refusing(&sim_mlx5, 2, EAGAIN);
		assert_int_equal(job_run(CHUNKY()), 0);
		world_remove(world.device);
		AWAIT_IDLE(sim_device_released(world.device));
		sim_device_allow_opens(adapter);
		assert_true(is_untouched(move_in(CLIENT_B)));
		move_out();
		world_end();
	}
}

TEST(a_device_that_we_may_not_open_holds_up_no_removal)
{
	world_begin(&sim_rxe);
	world.config.localports = CLIENT_A;
	sim_device_add_refusing(&sim_mlx5, 2, EACCES);
	world_open();
	world_close();
	world_remove(world.device);
	AWAIT_IDLE(sim_device_released(world.device));
	world_end();
}

TEST(the_environment_is_the_programs)
{
	assert_null(getenv("RDMAV_ALLOW_DISASSOC_DESTROY"));
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		WORLD_TEST(both_get_every_event),
		WORLD_TEST(an_adapter_that_disassociates_is_never_forced),
		WORLD_TEST(
			a_software_device_that_is_not_the_last_waits_for_the_neighbour),
		WORLD_TEST(an_adapter_is_used_again_after_its_reset),
		WORLD_TEST(a_neighbours_adapter_survives_its_reset),
		WORLD_TEST(a_device_that_we_may_not_open_holds_up_no_removal),
		WORLD_TEST(the_environment_is_the_programs),
	};

	return RUN_TESTS(tests, argc, argv);
}
