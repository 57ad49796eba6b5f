// SPDX-License-Identifier: BSD-3-Clause
/* The callback program, with delegations that the test stands in for. */
#include "rpc/nfs/v4/client.h"
#include "tests/sim/nfs4/fixture.h"

#define HANDLE 4, 2
#define STATEID(id) 0, id, 0, 0
#define RECALL(id) OP_CB_RECALL, STATEID(id), TRUE, HANDLE
#define SEQUENCE_RESULT(number)                                                \
	OP_CB_SEQUENCE, NFS4_OK, model.back_session, 0, 0, 0, number, 0, 0, 0

static atomic_uint held, recalls, truncations, kept, types_recalled;

static uint32_t recall(struct nfs4_client *client, const stateid4 *stateid,
		       const struct rdmanfs_fh *fh, bool truncate)
{
	(void)client;
	recalls++;
	truncations += truncate && fh->len == 4 && fh->data[3] == 2;
	return (uint8_t)stateid->other[3] == held ? NFS4_OK :
						    NFS4ERR_BAD_STATEID;
}

static uint32_t get_attributes(struct nfs4_client *client,
			       const struct rdmanfs_fh *fh, uint64_t *change,
			       uint64_t *size)
{
	(void)client;
	*change = UINT64_C(5) << 32 | 6;
	*size = 7;
	return fh->data[3] == held ? NFS4_OK : NFS4ERR_BADHANDLE;
}

static void recall_any(struct nfs4_client *client, uint32_t keep,
		       uint32_t types)
{
	(void)client;
	kept = keep;
	types_recalled = types;
}

static void begin(void)
{
	static const struct nfs4_callback_hooks hooks = {
		.recall = recall,
		.getattr = get_attributes,
		.recall_any = recall_any,
	};
	struct nfs4_client *client;

	attach("vers=4.2");
	client = fs->state;
	held = 2;
	recalls = truncations = 0;
	pthread_mutex_lock(&client->lock);
	client->back.hooks = &hooks;
	pthread_mutex_unlock(&client->lock);
}

static void expect(const uint32_t *words, size_t count)
{
	IDLE_UNTIL(model.answers);
	assert_int_equal(model.accept_status, SUCCESS);
	assert_int_equal(model.answer_words, count);
	assert_memory_equal(model.answer, words, count * sizeof(*words));
	model.answers--;
}

#define COMPOUND(...) model_call(CB_COMPOUND, WORDS(__VA_ARGS__))
#define EXPECT(...) expect(WORDS(__VA_ARGS__))
#define EXPECT_FIRST(op, status) EXPECT(status, 0, 1, op, status)
#define EXPECT_SECOND(number, op, status)                                      \
	EXPECT(status, 0, 2, SEQUENCE_RESULT(number), op, status)

TEST(each_callback_is_answered_while_the_application_is_idle)
{
	begin();
	model_call(NULLPROC, NULL, 0);
	IDLE_UNTIL(atomic_exchange(&model.answers, 0));
	assert_int_equal(model.accept_status, SUCCESS);

	model_call_op(WORDS(RECALL(2)));
	EXPECT_SECOND(1, OP_CB_RECALL, NFS4_OK);
	assert_int_equal(truncations, 1);
	model_call_op(WORDS(RECALL(3)));
	EXPECT_SECOND(2, OP_CB_RECALL, NFS4ERR_BAD_STATEID);

	model_call_op(WORDS(OP_CB_GETATTR, HANDLE, 3, ~0U, ~0U, ~0U));
	EXPECT(NFS4_OK, 0, 2, SEQUENCE_RESULT(3), OP_CB_GETATTR, NFS4_OK, 1,
	       0x18, 16, 5, 6, 0, 7);
	model_call_op(WORDS(OP_CB_GETATTR, HANDLE, 1, 0x10));
	EXPECT(NFS4_OK, 0, 2, SEQUENCE_RESULT(4), OP_CB_GETATTR, NFS4_OK, 1,
	       0x10, 8, 0, 7);
	model_call_op(WORDS(OP_CB_GETATTR, 4, 4, 1, 0x18));
	EXPECT_SECOND(5, OP_CB_GETATTR, NFS4ERR_BADHANDLE);

	model_call_op(WORDS(OP_CB_RECALL_ANY, 9, 1, 0x11));
	EXPECT_SECOND(6, OP_CB_RECALL_ANY, NFS4_OK);
	assert_int_equal(kept, 9);
	assert_int_equal(types_recalled, NFS4_RECALL_READ_DELEGATIONS);
	detach_cleanly();
}

TEST(a_recall_of_slots_holds_at_once)
{
	struct pending calls[4];

	begin();
	model_call_op(WORDS(OP_CB_RECALL_SLOT, 8));
	EXPECT_SECOND(1, OP_CB_RECALL_SLOT, NFS4ERR_BAD_HIGH_SLOT);
	model_call_op(WORDS(OP_CB_RECALL_SLOT, 2));
	EXPECT_SECOND(2, OP_CB_RECALL_SLOT, NFS4_OK);
	for (int i = 0; i < 4; i++)
		rdmanfs_getattr(fs, rdmanfs_root(fs), NULL, later(&calls[i]));
	assert_int_equal(model.highest_slot, 2);
	for (int i = 0; i < 4; i++)
		assert_int_equal(outcome(&calls[i]), 0);
	detach_cleanly();
}

TEST(a_callback_must_keep_to_its_session_and_slot)
{
	begin();
	COMPOUND(MODEL_CB_COMPOUND(1), MODEL_CB_SEQUENCE(0), 0);
	EXPECT_FIRST(OP_CB_SEQUENCE, NFS4ERR_SEQ_MISORDERED);
	COMPOUND(MODEL_CB_COMPOUND(1), MODEL_CB_SEQUENCE(2), 0);
	EXPECT_FIRST(OP_CB_SEQUENCE, NFS4ERR_SEQ_MISORDERED);
	COMPOUND(MODEL_CB_COMPOUND(1), OP_CB_SEQUENCE, 0, 0, 0, 0, 1, 0, 0, 0,
		 0);
	EXPECT_FIRST(OP_CB_SEQUENCE, NFS4ERR_BADSESSION);
	COMPOUND(MODEL_CB_COMPOUND(1), OP_CB_SEQUENCE, model.back_session, 0, 0,
		 0, 1, 1, 1, 0, 0);
	EXPECT_FIRST(OP_CB_SEQUENCE, NFS4ERR_BADSLOT);
	COMPOUND(MODEL_CB_COMPOUND(9), MODEL_CB_SEQUENCE(1), 0);
	EXPECT_FIRST(OP_CB_SEQUENCE, NFS4ERR_TOO_MANY_OPS);
	COMPOUND(MODEL_CB_COMPOUND(1), RECALL(2));
	EXPECT_FIRST(OP_CB_RECALL, NFS4ERR_OP_NOT_IN_SESSION);
	assert_int_equal(recalls, 0);

	/* After a lost reply, Linux may give the number to another call. */
	COMPOUND(MODEL_CB_COMPOUND(2), MODEL_CB_SEQUENCE(1), 0, RECALL(3));
	EXPECT_SECOND(1, OP_CB_RECALL, NFS4ERR_BAD_STATEID);
	COMPOUND(MODEL_CB_COMPOUND(2), MODEL_CB_SEQUENCE(1), 0, RECALL(2));
	EXPECT_SECOND(1, OP_CB_RECALL, NFS4_OK);
	COMPOUND(MODEL_CB_COMPOUND(2), MODEL_CB_SEQUENCE(2), 0,
		 MODEL_CB_SEQUENCE(3), 0);
	EXPECT_SECOND(2, OP_CB_SEQUENCE, NFS4ERR_SEQUENCE_POS);
	COMPOUND(MODEL_CB_COMPOUND(1), MODEL_CB_SEQUENCE(1), 0);
	EXPECT_FIRST(OP_CB_SEQUENCE, NFS4ERR_SEQ_MISORDERED);
	detach_cleanly();
}

TEST(a_callback_that_we_cannot_serve_gets_the_right_error)
{
	uint32_t long_tag[80] = { 300 };

	begin();
	model_call_op(WORDS(5 /* CB_LAYOUTRECALL */));
	EXPECT_SECOND(1, 5, NFS4ERR_NOTSUPP);
	model_call_op(WORDS(16));
	EXPECT_SECOND(2, OP_ILLEGAL, NFS4ERR_OP_ILLEGAL);
	model_call_op(WORDS(OP_CB_RECALL, STATEID(2), TRUE, 129, 0));
	EXPECT_SECOND(3, OP_CB_RECALL, NFS4ERR_BADXDR);
	COMPOUND(MODEL_CB_COMPOUND(1), MODEL_CB_SEQUENCE(4), ~0U, 0, 0, 0, 0,
		 ~0U);
	EXPECT_FIRST(OP_CB_SEQUENCE, NFS4ERR_BADXDR);
	COMPOUND(3, 0x61626300, 0, 0, 1, RECALL(2));
	EXPECT(NFS4ERR_MINOR_VERS_MISMATCH, 3, 0x61626300, 0);
	model_call(CB_COMPOUND, long_tag, 80);
	EXPECT(NFS4ERR_REP_TOO_BIG, 0, 0);

	COMPOUND(0, 2);
	IDLE_UNTIL(atomic_exchange(&model.answers, 0));
	assert_int_equal(model.accept_status, GARBAGE_ARGS);
	model_call(2, NULL, 0);
	IDLE_UNTIL(model.answers);
	assert_int_equal(model.accept_status, PROC_UNAVAIL);
	assert_int_equal(recalls, 0);
	detach_cleanly();
}

static void start_held_call(struct pending *call)
{
	model.hold_op = OP_GETATTR;
	assert_int_equal(
		rdmanfs_getattr(fs, rdmanfs_root(fs), NULL, later(call)), 0);
}

TEST(a_recall_that_overtakes_a_reply_waits_for_it)
{
	struct pending call;

	begin();
	start_held_call(&call);
	model_call_op(WORDS(RECALL(3)));
	EXPECT_SECOND(1, OP_CB_RECALL, NFS4ERR_DELAY);
	assert_true(recalls > 1);

	/* A stall may use up the time for which the recall is held. */
	for (uint32_t number = 2;; number++) {
		recalls = 0;
		held = 2;
		model_call_op(WORDS(RECALL(3)));
		IDLE_UNTIL(recalls);
		held = 3;
		IDLE_UNTIL(model.answers);
		if (model.answer[0] != NFS4ERR_DELAY || number == 5) {
			EXPECT_SECOND(number, OP_CB_RECALL, NFS4_OK);
			break;
		}
		model.answers--;
	}
	sim_server_resume();
	assert_int_equal(outcome(&call), 0);
	detach_cleanly();
}

TEST(a_callback_waits_for_the_calls_that_it_refers_to)
{
	struct pending call;
	uint32_t session, number;

	begin();
	start_held_call(&call);
	session = model.back_session;
	number = ((struct nfs4_client *)fs->state)->slots.next_sequence[1];
	COMPOUND(MODEL_CB_COMPOUND(2), MODEL_CB_SEQUENCE(1), 1, session, 0, 0,
		 0, 2, 1, ~0U, number, 1, RECALL(2));
	EXPECT_FIRST(OP_CB_SEQUENCE, NFS4ERR_DELAY);
	assert_int_equal(recalls, 0);
	COMPOUND(MODEL_CB_COMPOUND(2), MODEL_CB_SEQUENCE(1), 1, session, 0, 0,
		 0, 1, number - 1, 1, RECALL(2));
	EXPECT_SECOND(1, OP_CB_RECALL, NFS4_OK);

	sim_server_resume();
	assert_int_equal(outcome(&call), 0);
	COMPOUND(MODEL_CB_COMPOUND(2), MODEL_CB_SEQUENCE(2), 1, session, 0, 0,
		 0, 1, number, 1, RECALL(2));
	EXPECT_SECOND(2, OP_CB_RECALL, NFS4_OK);
	detach_cleanly();
}

int run_callback_tests(void)
{
	const struct CMUnitTest tests[] = {
		CASE(each_callback_is_answered_while_the_application_is_idle),
		CASE(a_recall_of_slots_holds_at_once),
		CASE(a_callback_must_keep_to_its_session_and_slot),
		CASE(a_callback_that_we_cannot_serve_gets_the_right_error),
		CASE(a_recall_that_overtakes_a_reply_waits_for_it),
		CASE(a_callback_waits_for_the_calls_that_it_refers_to),
	};

	return cmocka_run_group_tests_name("callbacks", tests, NULL, NULL);
}
