// SPDX-License-Identifier: BSD-3-Clause
/* The model's opens, locks and delegations, and the I/O that uses them. */
#include <string.h>
#include <sys/param.h>

#include "tests/sim/nfs4/message.h"

#define STATES 1024
#define NFS4ERR_LOCKS_HELD 10037

static struct state {
	enum model_kind kind;
	uint32_t id;
	uint64_t owner;
	uint32_t file;
	uint32_t access;
	uint64_t bytes;
	const struct state *open;
	bool revoked;
} states[STATES];

static uint32_t last_id;

#define model_for_each(state)                                                  \
	for (struct state * (state) = states; (state) < states + STATES;       \
	     (state)++)

void model_forget_states(void)
{
	memset(states, 0, sizeof(states));
	model_forget_offload();
}

bool model_holds_states(void)
{
	model_for_each(state)
		if (state->kind)
			return true;
	return false;
}

bool model_holds_revoked(void)
{
	model_for_each(state)
		if (state->kind && state->revoked)
			return true;
	return false;
}

void model_revoke(enum model_kind kind)
{
	model_lock();
	model_for_each(state) {
		if (state->kind == kind) {
			state->revoked = true;
			state->bytes = 0;
		}
	}
	model_unlock();
}

static unsigned int count_of(enum model_kind kind)
{
	unsigned int count = 0;

	model_for_each(state)
		count += state->kind == kind;
	return count;
}

unsigned int model_count(enum model_kind kind)
{
	unsigned int count;

	model_lock();
	count = count_of(kind);
	model_unlock();
	return count;
}

void model_note_change(void)
{
	model.changes_under_delegation += !!count_of(MODEL_DELEGATION);
	model.opens_at_change = count_of(MODEL_OPEN);
}

uint64_t model_locked(void)
{
	uint64_t bytes = 0;

	model_lock();
	model_for_each(state)
		bytes |= state->kind ? state->bytes : 0;
	model_unlock();
	return bytes;
}

static struct state *state_for(enum model_kind kind, uint64_t owner)
{
	struct state *added;

	model_for_each(state)
		if (state->kind == kind && state->owner == owner)
			return state;
	added = &states[++last_id % STATES];
	*added = (struct state){ .kind = kind, .id = last_id, .owner = owner };
	return added;
}

static void put_stateid(struct message *message, const struct state *state)
{
	PUT(message, 7, state->id, 0, 0);
}

/* The anonymous stateid is of kind MODEL_FREE. */
static uint32_t get_stateid(struct message *message, struct state **state)
{
	static struct state anonymous;
	uint32_t seqid = get(message);
	uint32_t id = get(message);

	skip_words(message, 2);
	if (seqid == 1 && !id) {
		seqid = 0;
		id = message->current_stateid ?: UINT32_MAX;
	}
	*state = id ? &states[id % STATES] : &anonymous;
	if (id && (!(*state)->kind || (*state)->id != id)) {
		*state = &anonymous;
		return NFS4ERR_BAD_STATEID;
	}
	if (seqid)
		return NFS4ERR_OLD_STATEID;
	return (*state)->revoked ? NFS4ERR_ADMIN_REVOKED : NFS4_OK;
}

uint32_t model_check_stateid(struct message *message, uint32_t access)
{
	struct state *state;
	uint32_t status = get_stateid(message, &state);

	if (!status && state->kind == MODEL_OPEN && !(state->access & access))
		return NFS4ERR_OPENMODE;
	return status;
}

static uint64_t get_owner(struct message *message)
{
	skip_words(message, 3);
	return get64(message);
}

static uint32_t admit(const struct message *message, uint32_t op, bool reclaim)
{
	if (!reclaim && !message->reclaim_complete)
		return NFS4ERR_GRACE;
	if (reclaim && (message->reclaim_complete || model.forgetful))
		return NFS4ERR_NO_GRACE;
	if (op == model.busy_op && message->file == model.busy_file) {
		model.busy_replies++;
		return NFS4ERR_DELAY;
	}
	model.reclaims += reclaim;
	return NFS4_OK;
}

static const struct state *delegation_of(uint32_t file)
{
	model_for_each(state)
		if (state->kind == MODEL_DELEGATION && state->file == file)
			return state;
	return NULL;
}

static uint32_t choose_delegation(const struct message *message,
				  uint32_t access)
{
	const struct state *held = delegation_of(message->file);

	if (held && access & OPEN4_SHARE_ACCESS_WRITE & ~held->access)
		model_note_change();
	if (!model.delegates || held ||
	    access & OPEN4_SHARE_ACCESS_WANT_NO_DELEG)
		return model.delegation;
	return access & OPEN4_SHARE_ACCESS_WRITE ? OPEN_DELEGATE_WRITE :
						   OPEN_DELEGATE_READ;
}

static void put_delegation(struct message *message, uint64_t owner,
			   uint32_t access)
{
	uint32_t type = choose_delegation(message, access);
	struct state *state;

	PUT(message, type);
	if (type == OPEN_DELEGATE_NONE_EXT) {
		PUT(message, WND4_CONTENTION, FALSE);
	} else if (type) {
		state = state_for(MODEL_DELEGATION, owner);
		state->file = message->file;
		state->access = access;
		model.last_delegation = state->id;
		put_stateid(message, state);
		PUT(message, FALSE);
		if (type == OPEN_DELEGATE_WRITE)
			PUT(message, 1, 0, 0);
		PUT(message, 0, 0, 0, 4, 0);
	}
}

static uint32_t check_name(const struct message *message, uint32_t name)
{
	if (name == NAME_DIR)
		return model_search(message) ?: NFS4ERR_ISDIR;
	return model_search(message)	 ?:
		       name == NAME_LINK ? NFS4ERR_SYMLINK :
					   NFS4_OK;
}

static uint32_t open_file(struct message *message)
{
	uint32_t access, claim, creates, status, name = 0;
	struct state *state;
	uint64_t owner;

	get(message);
	access = get(message);
	if (get(message))
		sim_violation("an OPEN that denies");
	owner = get_owner(message);
	creates = get(message);
	if (creates) {
		get(message);
		skip_fattr(message);
	}
	claim = get(message);
	if (claim == CLAIM_DELEG_CUR_FH) {
		status = get_stateid(message, &state);
		if (status)
			return status;
		if (state != delegation_of(message->file))
			sim_violation("a claim on another file's delegation");
		model.delegated_claims++;
	} else if (claim != CLAIM_FH) {
		name = get_opaque(message); /* a name, or OPEN_DELEGATE_NONE */
	}
	status = admit(message, OP_OPEN, claim == CLAIM_PREVIOUS) ?:
			 check_name(message, name);
	if (status)
		return status;
	if (creates) {
		memset(model.written, 0, sizeof(model.written));
		memset(model.stable, 0, sizeof(model.stable));
	}
	message->in_directory = false;
	enter(message, name);
	state = state_for(MODEL_OPEN, owner);
	state->access |= access;
	message->current_stateid = state->id;
	put_stateid(message, state);
	PUT(message, TRUE, 0, 1, 0, 2, 0, 0);
	put_delegation(message, owner, access);
	return NFS4_OK;
}

static uint32_t close_file(struct message *message)
{
	struct state *open;
	uint32_t status;

	get(message);
	status = get_stateid(message, &open);
	if (status)
		return status;
	model_for_each(state)
		if (state->kind && state->open == open && state->bytes)
			return NFS4ERR_LOCKS_HELD;
	open->kind = MODEL_FREE;
	put_stateid(message, open);
	return NFS4_OK;
}

static uint64_t get_bytes(struct message *message)
{
	uint64_t offset = get64(message);
	uint64_t length = get64(message);

	if (offset >= 64)
		return 0;
	return (length < 64 ? (UINT64_C(1) << length) - 1 : UINT64_MAX)
	       << offset;
}

static uint32_t deny(uint32_t type, uint64_t owner)
{
	if (type == READW_LT || type == WRITEW_LT)
		model.blocked_owner = (uint32_t)owner;
	model.denials++;
	return NFS4ERR_DENIED;
}

static uint32_t lock(struct message *message)
{
	uint32_t type = get(message);
	uint32_t need = type == READ_LT || type == READW_LT ?
				OPEN4_SHARE_ACCESS_READ :
				OPEN4_SHARE_ACCESS_WRITE;
	uint32_t status = admit(message, OP_LOCK, get(message));
	uint64_t bytes = get_bytes(message);
	bool first = get(message);
	struct state *state, *open;

	skip_words(message, first);
	status = status ?: get_stateid(message, &state);
	if (status)
		return status;
	get(message);
	if (model.locked_by_others)
		return deny(type, first ? get_owner(message) : state->owner);
	if (first) {
		open = state;
		state = state_for(MODEL_LOCK, get_owner(message));
		state->open = open;
	}
	if (!state->open || !(state->open->access & need))
		return NFS4ERR_OPENMODE;
	state->bytes |= bytes;
	put_stateid(message, state);
	return NFS4_OK;
}

static uint32_t unlock(struct message *message)
{
	struct state *state;
	uint32_t status;

	skip_words(message, 2);
	status = get_stateid(message, &state);
	if (status)
		return status;
	state->bytes &= ~get_bytes(message);
	put_stateid(message, state);
	return NFS4_OK;
}

static uint32_t free_stateid(struct message *message)
{
	struct state *state;

	if (get_stateid(message, &state) == NFS4ERR_BAD_STATEID)
		return NFS4ERR_BAD_STATEID;
	if (state->bytes || (state->kind != MODEL_LOCK && !state->revoked))
		return NFS4ERR_LOCKS_HELD;
	state->kind = MODEL_FREE;
	return NFS4_OK;
}

static uint32_t return_delegation(struct message *message)
{
	struct state *state;
	uint32_t status = get_stateid(message, &state);

	if (state->revoked && model.revokes_as_linux)
		return NFS4_OK;
	if (status)
		return status;
	state->kind = MODEL_FREE;
	model.opens_at_return = count_of(MODEL_OPEN);
	model.writes_at_return = model.ran[OP_WRITE];
	return NFS4_OK;
}

static void read_data(struct message *message)
{
	uint32_t count = get(message);
	bool eof = model.size && count >= model.size;

	message->placed = eof ? model.size : count;
	PUT(message, eof);
}

static void write_data(struct message *message, uint64_t offset)
{
	uint32_t stable = get(message);
	uint32_t sent = get(message);
	uint32_t count = MIN(sent, model.write_max);
	char *written = written_of(message->file);
	uint32_t word = 0;

	if (model.offload)
		sim_violation("a WRITE that a running copy may overwrite");
	for (uint32_t i = 0; i < sent; i++, word <<= 8) {
		if (i % 4 == 0)
			word = get(message);
		if (i < count && offset + i < sizeof(model.written) - 1)
			written[offset + i] = (char)(word >> 24);
	}
	if (model.never_syncs)
		stable = UNSTABLE4;
	if (stable == FILE_SYNC4)
		make_stable(message->file);
	model.change++;
	PUT(message, count, stable, 1, model.restarts);
}

static uint32_t transfer(struct message *message, uint32_t op)
{
	struct state *state;
	uint32_t status = get_stateid(message, &state);
	uint64_t offset;

	if (status)
		return status;
	model.io_kind = state->kind;
	offset = get64(message);
	if (op == OP_READ)
		read_data(message);
	else
		write_data(message, offset);
	return NFS4_OK;
}

uint32_t model_state_op(struct message *message, uint32_t op)
{
	struct state *state;
	uint32_t status;

	switch (op) {
	case OP_OPEN:
		return open_file(message);
	case OP_CLOSE:
		return close_file(message);
	case OP_LOCK:
		return lock(message);
	case OP_LOCKU:
		return unlock(message);
	case OP_LOCKT:
		PUT(message, 0, 5, 0, 3, READ_LT, 0, 9, 4, 9);
		return NFS4ERR_DENIED;
	case OP_READ:
	case OP_WRITE:
		return transfer(message, op);
	case OP_DELEGRETURN:
		return return_delegation(message);
	case OP_FREE_STATEID:
		return free_stateid(message);
	case OP_TEST_STATEID:
		get(message);
		status = get_stateid(message, &state);
		PUT(message, 1, status);
		return NFS4_OK;
	default:
		return NFS4ERR_OP_ILLEGAL;
	}
}
