/* SPDX-License-Identifier: BSD-3-Clause */
/* A compound inside the model, written without the client's XDR routines. */
#ifndef TESTS_SIM_NFS4_MESSAGE_H
#define TESTS_SIM_NFS4_MESSAGE_H

#include <string.h>

#include "tests/sim/nfs4/model.h"

#define REPLY_WORDS 256

#define NAME_DIR 0x64697200 /* "dir" */
#define NAME_LINK 0x6c696e6b /* "link" */
#define NFS4ERR_ISDIR 21

struct reply {
	uint32_t count;
	uint32_t words[REPLY_WORDS];
};

struct message {
	struct sim_call *call;
	struct reply reply;
	bool reached[MODEL_OPS];
	uint32_t op_count;
	uint32_t placed; /* bytes of data that end the reply */
	bool in_directory;
	bool saved_directory;
	uint32_t name; /* the first word of the last that was looked up */
	uint32_t file, saved_file;
	uint32_t current_stateid;

	bool reclaim_complete;
	struct slot *slot; /* to keep the reply in */
	bool cachethis;
	bool replayed;
	bool from_manager; /* on the slot that the state manager keeps */
};

static inline bool sent_to(const struct message *message, const char *address)
{
	return !strcmp(message->call->peer->server, address);
}

static inline uint32_t get(struct message *message)
{
	uint32_t word = 0;

	if (!xdr_uint32_t(&message->call->args, &word))
		sim_violation("a compound ends early");
	return word;
}

static inline uint64_t get64(struct message *message)
{
	uint64_t high = get(message);

	return high << 32 | get(message);
}

static inline void skip_words(struct message *message, uint32_t words)
{
	while (words--)
		get(message);
}

/* Skips an opaque, and returns its first word. */
static inline uint32_t get_opaque(struct message *message)
{
	uint32_t words = (get(message) + 3) / 4;
	uint32_t first = words ? get(message) : 0;

	skip_words(message, words ? words - 1 : 0);
	return first;
}

static inline void skip_fattr(struct message *message)
{
	skip_words(message, get(message));
	get_opaque(message);
}

static inline void put(struct message *message, const uint32_t *words,
		       size_t count)
{
	for (size_t i = 0; i < count; i++)
		message->reply.words[message->reply.count++] = words[i];
}

#define PUT(message, ...)                                                      \
	put(message, (const uint32_t[]){ __VA_ARGS__ },                        \
	    sizeof((const uint32_t[]){ __VA_ARGS__ }) / sizeof(uint32_t))

/* Once a name has been looked up or opened. */
static inline void enter(struct message *message, uint32_t name)
{
	if (name >> 24 == '#')
		message->file = name;
}

static inline char *written_of(uint32_t file)
{
	return file == MODEL_SOURCE ? model.source_written : model.written;
}

static inline void make_stable(uint32_t file)
{
	memcpy(file == MODEL_SOURCE ? model.source_stable : model.stable,
	       written_of(file), sizeof(model.stable));
}

/* Each runs one operation under the model's lock, and returns its status. */
uint32_t model_session_op(struct message *message, uint32_t op);
uint32_t model_state_op(struct message *message, uint32_t op);
uint32_t model_name_op(struct message *message, uint32_t op);
uint32_t model_range_op(struct message *message, uint32_t op);
uint32_t model_xattr_op(struct message *message, uint32_t op);

/* Also under the lock */
uint32_t model_check_stateid(struct message *message, uint32_t access);
void model_forget_offload(void);
void model_lose_unstable(void);
uint32_t model_search(const struct message *message);
void model_bind(const struct message *message, uint32_t session);
void model_keep_reply(const struct message *message);
void model_forget_sessions(void);
void model_forget_client(void);
void model_forget_states(void);
void model_ask_for_reclaims(void);
void model_note_change(void);
bool model_holds_states(void);
bool model_holds_revoked(void);

/* The server's "intercept", for the client's answers to its calls. */
bool model_take_answer(struct sim_peer *peer, const uint8_t *bytes, size_t len,
		       void *context);

void model_lock(void);
void model_unlock(void);

#endif
