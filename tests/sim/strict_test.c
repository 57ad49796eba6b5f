// SPDX-License-Identifier: BSD-3-Clause
/* The simulator itself: it must catch what the other tests rely on it for. */
#include <arpa/inet.h>

#include "tests/sim/world.h"

static struct rdma_event_channel *channel;
static struct rdma_cm_id *id;
static struct ibv_pd *pd;
static struct ibv_cq *cq;
static struct ibv_qp *qp;
static struct sim_peer *peer;
static char buffer[64];

static void note_peer(struct sim_listener *listener, struct sim_peer *accepted,
		      const uint8_t *offer, size_t len,
		      uint8_t answer[SIM_PRIVATE_DATA])
{
	(void)listener;
	memcpy(answer, offer, len);
	peer = accepted;
}

static void ignore(struct sim_listener *listener, struct sim_peer *sender,
		   const uint8_t *message, size_t len)
{
	(void)listener;
	(void)sender;
	(void)message;
	(void)len;
}

static struct rdma_cm_event *expect_event(enum rdma_cm_event_type type)
{
	struct rdma_cm_event *event;

	assert_int_equal(rdma_get_cm_event(channel, &event), 0);
	assert_int_equal(event->event, type);
	return event;
}

static void expect_violation(const char *words)
{
	const char *violation = sim_take_violation();

	assert_contains(violation ? violation : "", words);
}

static void resolve(const struct sim_profile *profile)
{
	struct sockaddr_in server = { .sin_family = AF_INET,
				      .sin_port = htons(SIM_PORT) };

	world_begin(profile);
	inet_pton(AF_INET, SERVER_A, &server.sin_addr);
	channel = rdma_create_event_channel();
	assert_int_equal(rdma_create_id(channel, &id, NULL, RDMA_PS_TCP), 0);
	assert_int_equal(rdma_resolve_addr(id, NULL, (void *)&server, 1), 0);
}

static int move_to(enum ibv_qp_state state)
{
	struct ibv_qp_attr attr = { .qp_state = state };
	int mask;

	return rdma_init_qp_attr(id, &attr, &mask) ?:
		       ibv_modify_qp(qp, &attr, mask);
}

static void establish(const struct sim_profile *profile)
{
	static struct sim_listener listener = { SIM_PORT, note_peer, ignore };
	struct rdma_conn_param param = { .responder_resources = 1 };
	struct ibv_qp_init_attr attr = { .cap = { 2, 2, 1, 1, 8 },
					 .qp_type = IBV_QPT_RC };

	resolve(profile);
	sim_listen(&listener);
	rdma_ack_cm_event(expect_event(RDMA_CM_EVENT_ADDR_RESOLVED));
	assert_int_equal(rdma_resolve_route(id, 1), 0);
	rdma_ack_cm_event(expect_event(RDMA_CM_EVENT_ROUTE_RESOLVED));
	pd = ibv_alloc_pd(id->verbs);
	cq = ibv_create_cq(id->verbs, 4, NULL, NULL, 0);
	attr.send_cq = attr.recv_cq = cq;
	qp = ibv_create_qp(pd, &attr);
	param.qp_num = qp->qp_num;
	assert_int_equal(move_to(IBV_QPS_INIT), 0);
	assert_int_not_equal(move_to(IBV_QPS_RTR), 0);
	assert_int_equal(rdma_connect(id, &param), 0);
	rdma_ack_cm_event(expect_event(RDMA_CM_EVENT_CONNECT_RESPONSE));
	for (int state = IBV_QPS_INIT; state <= IBV_QPS_RTS; state++)
		assert_int_equal(move_to(state), 0);
	assert_int_equal(sim_peer_send(peer, buffer, 8, 0), -ENOTCONN);
	assert_int_equal(rdma_establish(id), 0);
}

static void tear_down(void)
{
	ibv_destroy_qp(qp);
	ibv_destroy_cq(cq);
	ibv_dealloc_pd(pd);
	rdma_destroy_id(id);
	rdma_destroy_event_channel(channel);
}

TEST(a_double_destroy_is_caught)
{
	establish(&sim_mlx5);
	tear_down();
	assert_null(sim_take_violation());
	rdma_destroy_id(id);
	expect_violation("id destroyed twice");
	ibv_destroy_cq(cq);
	expect_violation("CQ destroyed twice");
	world_end();
}

TEST(a_destroy_before_the_ack_is_caught)
{
	struct rdma_cm_event *event;

	resolve(&sim_mlx5);
	event = expect_event(RDMA_CM_EVENT_ADDR_RESOLVED);
	rdma_destroy_id(id);
	expect_violation("before the ack");
	rdma_ack_cm_event(event);
	rdma_destroy_event_channel(channel);
	world_end();
}

TEST(a_leak_and_a_wrong_order_are_caught)
{
	establish(&sim_mlx5);
	assert_int_equal(ibv_destroy_cq(cq), EBUSY);
	expect_violation("CQ destroyed while in use");
	assert_non_null(ibv_alloc_pd(id->verbs));
	tear_down();
	sim_reset();
	expect_violation("PD leaked");
	world_end();
}

TEST(overruns_are_caught)
{
	struct ibv_sge sge = { .addr = (uintptr_t)buffer, .length = 8 };
	struct ibv_send_wr *bad, wr = { .sg_list = &sge,
					.num_sge = 1,
					.opcode = IBV_WR_SEND,
					.send_flags = IBV_SEND_INLINE };

	establish(&sim_mlx5);
	assert_int_equal(ibv_post_send(qp, &wr, &bad), 0);
	assert_int_equal(ibv_post_send(qp, &wr, &bad), 0);
	assert_int_equal(ibv_post_send(qp, &wr, &bad), ENOMEM);
	expect_violation("overrun of the send queue");
	assert_int_equal(sim_peer_send(peer, buffer, 8, 0), -ENOBUFS);
	rdma_ack_cm_event(expect_event(RDMA_CM_EVENT_DISCONNECTED));
	tear_down();
	world_end();
}

TEST(a_revoked_key_gives_no_access)
{
	struct ibv_mr *mr;
	uint32_t key;

	establish(&sim_mlx5);
	mr = ibv_reg_mr(pd, buffer, sizeof(buffer),
			IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE);
	key = mr->rkey;
	assert_true(sim_exposed(buffer, 1));
	assert_int_equal(sim_peer_write(peer, key, (uintptr_t)buffer, "a", 1),
			 0);
	assert_int_equal(ibv_dereg_mr(mr), 0);
	assert_false(sim_exposed(buffer, 1));
	assert_int_equal(sim_peer_write(peer, key, (uintptr_t)buffer, "b", 1),
			 -EACCES);
	assert_int_equal(buffer[0], 'a');
	tear_down();
	world_end();
}

TEST(librdmacm_holds_the_last_device)
{
	establish(&sim_rxe);
	sim_device_remove(world.device);
	rdma_ack_cm_event(expect_event(RDMA_CM_EVENT_DEVICE_REMOVAL));
	tear_down();
	assert_null(rdma_get_devices(NULL));
	assert_false(sim_device_released(world.device));
	sim_device_add(&sim_rxe, 2);
	rdma_free_devices(rdma_get_devices(NULL));
	assert_true(sim_device_released(world.device));
	world_end();
}

TEST(librdmacm_gives_up_on_a_device_that_refuses_a_rescan)
{
	struct ibv_context **list;

	world_begin(NULL);
	world.device = sim_device_add_refusing(&sim_mlx5, 1, EAGAIN);
	rdma_free_devices(rdma_get_devices(NULL));
	sim_device_allow_opens(world.device);
	list = rdma_get_devices(NULL);
	assert_null(list[0]);
	rdma_free_devices(list);
	world_end();
}

TEST(a_disassociated_device_answers_eio)
{
	struct ibv_async_event event;

	establish(&sim_mlx5);
	sim_device_remove(world.device);
	assert_int_equal(ibv_get_async_event(id->verbs, &event), 0);
	assert_int_equal(event.event_type, IBV_EVENT_DEVICE_FATAL);
	assert_int_equal(ibv_get_async_event(id->verbs, &event), -1);
	assert_int_equal(errno, EIO);
	assert_null(ibv_alloc_pd(id->verbs));
	assert_int_equal(errno, EIO);
	tear_down();
	world_end();
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		WORLD_TEST(a_double_destroy_is_caught),
		WORLD_TEST(a_destroy_before_the_ack_is_caught),
		WORLD_TEST(a_leak_and_a_wrong_order_are_caught),
		WORLD_TEST(overruns_are_caught),
		WORLD_TEST(a_revoked_key_gives_no_access),
		WORLD_TEST(librdmacm_holds_the_last_device),
		WORLD_TEST(
			librdmacm_gives_up_on_a_device_that_refuses_a_rescan),
		WORLD_TEST(a_disassociated_device_answers_eio),
	};

	return RUN_TESTS(tests, argc, argv);
}
