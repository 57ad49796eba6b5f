// SPDX-License-Identifier: BSD-3-Clause
/* The model's one client ID, its sessions, and their reply caches. */
#include <string.h>

#include "tests/sim/nfs4/message.h"

#define SESSIONS 64
#define SLOTS 16

struct slot {
	uint32_t sequence;
	uint32_t op_count;
	struct reply cached; /* empty if the client did not ask for that */
};

static struct session {
	uint32_t id; /* 0 if free */
	struct slot slots[SLOTS];
} sessions[SESSIONS];

static uint32_t client_id, last_session;
static uint64_t client_verifier;
static bool reclaim_needed;

void model_forget_sessions(void)
{
	for (int i = 0; i < SESSIONS; i++)
		sessions[i].id = 0;
	model.sessions = 0;
}

void model_forget_client(void)
{
	model_forget_sessions();
	model_forget_states();
	model.client_known = false;
	model.reclaim_complete = false;
	reclaim_needed = false;
	client_id++;
}

void model_ask_for_reclaims(void)
{
	model.reclaim_complete = false;
	reclaim_needed = true;
}

static uint32_t exchange_id(struct message *message)
{
	uint64_t verifier = get64(message);

	get_opaque(message);
	skip_words(message, 3);
	if (verifier != client_verifier)
		model_forget_client();
	client_verifier = verifier;
	if (sent_to(message, MODEL_ALIAS) || sent_to(message, MODEL_TWIN))
		PUT(message, 1, 0, 1, 0, SP4_NONE);
	else
		PUT(message, 0, client_id, 1,
		    model.client_known ? EXCHGID4_FLAG_CONFIRMED_R : 0,
		    SP4_NONE);
	PUT(message, 0, 0, 4, sent_to(message, MODEL_FOREIGN), 4,
	    1); /* its name */
	PUT(message, 1, 4, 0, 4, 0, 0, 0, 0); /* the implementation */
	return NFS4_OK;
}

static uint32_t create_session(struct message *message)
{
	struct session *session = &sessions[++last_session % SESSIONS];
	uint32_t sequence, flags;

	if (get64(message) != client_id)
		return NFS4ERR_STALE_CLIENTID;
	sequence = get(message);
	flags = get(message);
	if (flags & ~CREATE_SESSION4_FLAG_CONN_BACK_CHAN)
		sim_violation("a session with unexpected flags");
	if (model.no_back_channel)
		flags = 0;
	if (flags)
		model_bind(message, last_session);
	model.sessions += !session->id;
	memset(session, 0, sizeof(*session));
	session->id = last_session;
	model.client_known = true;
	PUT(message, session->id, 0, 0, 0, sequence, flags);
	PUT(message, 0, 67584, 67584, model.max_cached, model.max_ops,
	    model.slots, 1, 4);
	PUT(message, 0, 1024, 1024, 0, 2, 1, 0);
	return NFS4_OK;
}

static struct session *get_session(struct message *message)
{
	uint32_t id = get(message);

	skip_words(message, 3);
	if (sent_to(message, MODEL_FOREIGN))
		sim_violation("our session was sent to another server");
	if (sent_to(message, MODEL_TWIN))
		return NULL;
	return id && sessions[id % SESSIONS].id == id ?
		       &sessions[id % SESSIONS] :
		       NULL;
}

static uint32_t bind_connection(struct message *message)
{
	const struct session *session = get_session(message);

	if (get(message) != CDFC4_FORE_OR_BOTH || message->op_count != 1)
		sim_violation("a bind that Linux would refuse");
	if (!session)
		return NFS4ERR_BADSESSION;
	if (!model.no_back_channel)
		model_bind(message, session->id);
	if (!model.back_flags_stay)
		model.back_flags = 0;
	PUT(message, session->id, 0, 0, 0, model.no_back_channel ? 1 : 3,
	    FALSE);
	return NFS4_OK;
}

/* As Linux does it. */
static uint32_t replay(struct message *message, const struct slot *slot)
{
	model.replays++;
	if (slot->op_count != message->op_count)
		return NFS4ERR_SEQ_FALSE_RETRY;
	message->replayed = true;
	if (slot->cached.count) {
		message->reply = slot->cached;
	} else {
		message->reply.words[0] = NFS4ERR_RETRY_UNCACHED_REP;
		message->reply.words[2] = 2;
		PUT(message, OP_PUTFH, NFS4ERR_RETRY_UNCACHED_REP);
	}
	return NFS4_OK;
}

static uint32_t status_flags(void)
{
	uint32_t flags = model.back_flags;

	if (model_holds_revoked())
		flags |= model.revokes_as_linux ?
				 SEQ4_STATUS_RECALLABLE_STATE_REVOKED :
				 SEQ4_STATUS_ADMIN_STATE_REVOKED;
	if (reclaim_needed || model.always_restarted)
		flags |= SEQ4_STATUS_RESTART_RECLAIM_NEEDED;
	return flags;
}

static uint32_t sequence(struct message *message)
{
	struct session *session = get_session(message);
	uint32_t number = get(message);
	uint32_t index = get(message);
	uint32_t highest = get(message);
	struct slot *slot;

	message->cachethis = get(message);
	message->from_manager = !index;
	if (!session)
		return NFS4ERR_BADSESSION;
	if (index >= model.slots || index > highest)
		return NFS4ERR_BADSLOT;
	if (message->op_count > model.max_ops)
		sim_violation("more operations than the session allows");
	if (model.users_busy && !message->from_manager) {
		model.busy_replies++;
		return NFS4ERR_DELAY;
	}
	slot = &session->slots[index];
	if (number != slot->sequence && number != slot->sequence + 1)
		return NFS4ERR_SEQ_MISORDERED;
	if (index > model.highest_slot)
		model.highest_slot = index;
	PUT(message, session->id, 0, 0, 0, number, index, model.slots - 1,
	    model.target_slot, status_flags());
	if (number == slot->sequence)
		return replay(message, slot);
	slot->sequence = number;
	slot->op_count = message->op_count;
	message->slot = slot;
	message->reclaim_complete = model.reclaim_complete;
	return NFS4_OK;
}

void model_keep_reply(const struct message *message)
{
	if (!message->slot)
		return;
	message->slot->cached.count = 0;
	if (message->cachethis)
		message->slot->cached = message->reply;
}

static uint32_t destroy_session(struct message *message)
{
	struct session *session = get_session(message);

	if (!session)
		return NFS4ERR_BADSESSION;
	session->id = 0;
	model.sessions--;
	return NFS4_OK;
}

static uint32_t destroy_client(struct message *message)
{
	if (get64(message) != client_id)
		return NFS4ERR_STALE_CLIENTID;
	if (model.sessions || model_holds_states())
		return NFS4ERR_CLID_INUSE;
	model_forget_client();
	return NFS4_OK;
}

uint32_t model_session_op(struct message *message, uint32_t op)
{
	switch (op) {
	case OP_EXCHANGE_ID:
		return exchange_id(message);
	case OP_CREATE_SESSION:
		return create_session(message);
	case OP_BIND_CONN_TO_SESSION:
		return bind_connection(message);
	case OP_SEQUENCE:
		return sequence(message);
	case OP_DESTROY_SESSION:
		return destroy_session(message);
	case OP_DESTROY_CLIENTID:
		return destroy_client(message);
	case OP_RECLAIM_COMPLETE:
		if (model.reclaim_complete)
			return NFS4ERR_COMPLETE_ALREADY;
		model.reclaim_complete = true;
		reclaim_needed = false;
		return NFS4_OK;
	default:
		return NFS4ERR_OP_ILLEGAL;
	}
}
