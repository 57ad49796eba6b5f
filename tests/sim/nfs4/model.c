// SPDX-License-Identifier: BSD-3-Clause
/* Runs a compound, with the mishaps that the test has ordered. */
#include <pthread.h>

#include "tests/sim/nfs4/message.h"

struct model model;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

void model_lock(void)
{
	pthread_mutex_lock(&lock);
}

void model_unlock(void)
{
	pthread_mutex_unlock(&lock);
}

static uint32_t run_op(struct message *message, uint32_t op)
{
	uint32_t status;

	if (op == model.fail_op && model.fail_times) {
		model.fail_times--;
		return model.fail_status;
	}
	status = model_session_op(message, op);
	if (status == NFS4ERR_OP_ILLEGAL)
		status = model_state_op(message, op);
	if (status == NFS4ERR_OP_ILLEGAL)
		status = model_name_op(message, op);
	if (status == NFS4ERR_OP_ILLEGAL)
		status = model_range_op(message, op);
	if (status == NFS4ERR_OP_ILLEGAL)
		status = model_xattr_op(message, op);
	if (status == NFS4ERR_OP_ILLEGAL)
		sim_violation("an unexpected operation, %u", op);
	if (!status && !message->replayed)
		model.ran[op]++;
	return status;
}

static void run_ops(struct message *message)
{
	uint32_t *words = message->reply.words;

	for (uint32_t i = 0; i < message->op_count && !words[0]; i++) {
		uint32_t op = get(message) % MODEL_OPS;
		uint32_t at = message->reply.count + 1;
		uint32_t status;

		PUT(message, op, 0);
		words[2]++;
		message->reached[op] = true;
		status = run_op(message, op);
		if (message->replayed)
			return;
		words[0] = words[at] = status;
	}
	model.user_calls += message->slot && !message->from_manager;
	model_keep_reply(message);
}

static bool includes(const struct message *message, uint32_t op)
{
	return op && message->reached[op];
}

/* A mishap strikes once. */
static bool strikes(const struct message *message, atomic_uint *op)
{
	return includes(message, *op) && atomic_exchange(op, 0);
}

static void corrupt(struct message *message)
{
	if (model.corrupt_word >= message->reply.count)
		return;
	model.corrupted++;
	if (model.corrupt_value != MODEL_TRUNCATE) {
		message->reply.words[model.corrupt_word] = model.corrupt_value;
		return;
	}
	message->reply.count = model.corrupt_word;
	message->placed = 0;
}

static enum sim_verdict answer(struct message *message)
{
	static const char data[8192] = "data";

	if (!(model.spare_manager && message->from_manager) &&
	    strikes(message, &model.corrupt_op))
		corrupt(message);
	if (message->file && message->file == model.garbled_file)
		message->reply.count = 1;
	for (uint32_t i = 0; i < message->reply.count; i++)
		xdr_uint32_t(&message->call->results, &message->reply.words[i]);
	if (message->placed)
		sim_call_place(message->call, data,
			       message->placed < sizeof(data) ?
				       message->placed :
				       sizeof(data));
	if (model.drop_all ? includes(message, model.drop_op) :
			     strikes(message, &model.drop_op))
		return SIM_DROP;
	return strikes(message, &model.hold_op) ? SIM_HOLD : SIM_REPLY;
}

static enum sim_verdict handle(struct sim_call *call, void *context)
{
	struct message message = {
		.call = call,
		.reply.count = 3, /* a status, an empty tag and a count */
	};
	enum sim_verdict verdict = SIM_DROP;
	uint32_t minor_version;

	(void)context;
	if (call->rpc.rm_call.cb_vers != 4) {
		call->reply.acpted_rply.ar_stat = PROG_UNAVAIL;
		return SIM_REPLY;
	}
	if (!call->rpc.rm_call.cb_proc)
		return SIM_REPLY;
	get_opaque(&message);
	minor_version = get(&message);
	message.op_count = get(&message);

	model_lock();
	if (message.op_count == 1 || !atomic_exchange(&model.ignore_next, 0)) {
		if (model.minor_versions >> minor_version & 1)
			run_ops(&message);
		else
			message.reply.words[0] = NFS4ERR_MINOR_VERS_MISMATCH;
		verdict = answer(&message);
	}
	model_unlock();
	return verdict;
}

void model_start(void)
{
	model = (struct model){
		.minor_versions = 7,
		.slots = 8,
		.target_slot = UINT32_MAX,
		.lease = 90,
		.max_ops = 32,
		.max_cached = 1024,
		.write_max = UINT32_MAX,
		.change = 1U << 30,
	};
	model_restart();
	sim_server_start(&(struct sim_server_config){
		.handle = handle, .intercept = model_take_answer });
}

void model_fail(uint32_t op, uint32_t status, uint32_t times)
{
	model_lock();
	model.fail_op = op;
	model.fail_status = status;
	model.fail_times = times;
	model_unlock();
}

void model_corrupt(uint32_t op, uint32_t word, uint32_t value)
{
	model_lock();
	model.corrupt_word = word;
	model.corrupt_value = value;
	model.corrupt_op = op;
	model_unlock();
}

void model_restart(void)
{
	model_lock();
	model.restarts++;
	model_forget_client();
	model_unlock();
}

void model_lose_unstable(void)
{
	memcpy(model.written, model.stable, sizeof(model.written));
	memcpy(model.source_written, model.source_stable,
	       sizeof(model.source_written));
	model.restarts++;
}

void model_crash(void)
{
	model_lock();
	model_lose_unstable();
	model_forget_client();
	model_unlock();
}

void model_restart_with_sessions(void)
{
	model_lock();
	model.restarts++;
	model_forget_states();
	model_ask_for_reclaims();
	model_unlock();
}

void model_destroy_sessions(void)
{
	model_lock();
	model_forget_sessions();
	model_unlock();
}
