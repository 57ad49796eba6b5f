// SPDX-License-Identifier: BSD-3-Clause
/*
 * The model's space, holes and copies (RFC 7862), on a file's first bytes. A
 * hole shows as '_'. As on a disk, holes and clones are stable at once.
 */
#include <errno.h>
#include <sys/param.h>

#include "tests/sim/nfs4/message.h"

#define BYTES (sizeof(model.written) - 1)
#define HOLE '_'

struct copy {
	uint32_t source, target;
	uint64_t from, to, count;
};

static struct {
	uint32_t id; /* 0 if there is none to ask about */
	uint32_t status;
	struct copy copy;
} offload;

static void move_bytes(const struct copy *copy)
{
	const char *source = written_of(copy->source);
	char *target = written_of(copy->target);

	for (uint64_t i = 0; i < copy->count && copy->to + i < BYTES &&
			     copy->from + i < strlen(source);
	     i++)
		target[copy->to + i] = source[copy->from + i];
	model.change++;
}

void model_forget_offload(void)
{
	model.offload = offload.id = 0;
}

void model_end_offload(uint32_t status)
{
	model_lock();
	if (!status)
		move_bytes(&offload.copy);
	offload.status = status;
	model.offload = 0;
	if (model.forgets_offloads)
		model_forget_offload();
	model_unlock();
}

static uint32_t change_space(struct message *message, bool punches)
{
	uint32_t status =
		model_check_stateid(message, OPEN4_SHARE_ACCESS_WRITE);
	uint64_t offset = get64(message), length = get64(message);

	if (status)
		return status;
	for (uint64_t at = offset; punches && at < MIN(offset + length, BYTES);
	     at++)
		model.written[at] = model.stable[at] = HOLE;
	model.change++;
	return NFS4_OK;
}

static uint32_t seek(struct message *message)
{
	uint32_t status = model_check_stateid(message, UINT32_MAX);
	const char *bytes = written_of(message->file);
	uint64_t at = get64(message);
	bool wants_hole = get(message);

	if (status)
		return status;
	if (at >= strlen(bytes))
		return ENXIO;
	while (bytes[at] && (bytes[at] == HOLE) != wants_hole)
		at++;
	PUT(message, !bytes[at], 0, (uint32_t)at);
	return NFS4_OK;
}

static uint32_t get_copy(struct message *message, struct copy *copy)
{
	uint32_t source = model_check_stateid(message, OPEN4_SHARE_ACCESS_READ);
	uint32_t target =
		model_check_stateid(message, OPEN4_SHARE_ACCESS_WRITE);

	copy->source = message->saved_file;
	copy->target = message->file;
	copy->from = get64(message);
	copy->to = get64(message);
	copy->count = get64(message);
	if (!copy->count || copy->source == copy->target)
		sim_violation("a copy to the file's end, or within one file");
	if (model.offload)
		sim_violation("a copy beside one that is still running");
	return source ?: target;
}

static uint32_t clone_range(struct message *message)
{
	struct copy copy;
	uint32_t status = get_copy(message, &copy);

	if (status || !model.clones)
		return status ?: NFS4ERR_NOTSUPP;
	move_bytes(&copy);
	make_stable(copy.target);
	return NFS4_OK;
}

static uint32_t copy_range(struct message *message)
{
	static uint32_t last_id = 1 << 20; /* no state has one of these */
	struct copy copy;
	uint32_t status = get_copy(message, &copy);
	bool consecutive = get(message), synchronous = get(message);

	if (get(message) || !consecutive)
		sim_violation("a copy from afar, or one that may leave gaps");
	if (status)
		return status;
	if (synchronous && model.must_offload) {
		PUT(message, TRUE, FALSE);
		return NFS4ERR_OFFLOAD_NO_REQS;
	}
	if (model.copy_max)
		copy.count = MIN(copy.count, model.copy_max);
	if (!synchronous && (model.offloads || model.must_offload)) {
		offload.copy = copy;
		model.offload = offload.id = ++last_id;
		PUT(message, 1, 1, offload.id, 0, 0, 0, 0, UNSTABLE4, 1,
		    model.restarts, TRUE, FALSE);
		return NFS4_OK;
	}
	move_bytes(&copy);
	PUT(message, 0, 0, (uint32_t)copy.count, UNSTABLE4, 1, model.restarts,
	    TRUE, TRUE);
	if (model.crashes_after_copy) {
		model.crashes_after_copy--;
		model_lose_unstable();
	}
	return NFS4_OK;
}

static uint32_t ask_about_offload(struct message *message, bool cancels)
{
	uint32_t seqid = get(message), id = get(message);

	skip_words(message, 2);
	if (!seqid || !id || id != offload.id)
		return NFS4ERR_BAD_STATEID;
	if (message->file != offload.copy.target)
		sim_violation("a question about a copy, on another file");
	if (cancels && !model.offload)
		return NFS4ERR_COMPLETE_ALREADY;
	if (cancels)
		model_forget_offload();
	else if (model.offload)
		PUT(message, 0, 1, 0);
	else
		PUT(message, 0,
		    offload.status ? 0 : (uint32_t)offload.copy.count, 1,
		    offload.status);
	return NFS4_OK;
}

uint32_t model_range_op(struct message *message, uint32_t op)
{
	switch (op) {
	case OP_ALLOCATE:
	case OP_DEALLOCATE:
		return change_space(message, op == OP_DEALLOCATE);
	case OP_SEEK:
		return seek(message);
	case OP_CLONE:
		return clone_range(message);
	case OP_COPY:
		return copy_range(message);
	case OP_OFFLOAD_STATUS:
	case OP_OFFLOAD_CANCEL:
		return ask_about_offload(message, op == OP_OFFLOAD_CANCEL);
	default:
		return NFS4ERR_OP_ILLEGAL;
	}
}
