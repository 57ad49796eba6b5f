/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * An NFSv4.1 server with real sessions and stateids and no real files, whose
 * misfortunes a test chooses. Every name is one regular file, but for "dir",
 * "shut" (which may not be searched), "link" and "no" (which is missing);
 * a short name that begins with "#" is another file, and its own handle;
 * other files have only a handle, which is an even number.
 * What a correct client would never send is a violation.
 */
#ifndef TESTS_SIM_NFS4_MODEL_H
#define TESTS_SIM_NFS4_MODEL_H

#include "rpc/nfs/v4/nfs4_prot.h"
#include "tests/sim/server/server.h"

#define MODEL_OPS 128
#define MODEL_ALIAS "192.0.2.107" /* ours, with client IDs of its own */
#define MODEL_TWIN "192.0.2.108" /* another server, with the same name */
#define MODEL_FOREIGN "192.0.2.109" /* the address of another server */
#define MODEL_SOURCE 200 /* the handle of a file with bytes of its own */
#define MODEL_FOREVER UINT32_MAX
/* As a corrupt value: the reply ends there. */
#define MODEL_TRUNCATE 0x7e57c0de

enum model_kind {
	MODEL_FREE,
	MODEL_OPEN,
	MODEL_LOCK,
	MODEL_DELEGATION,
};

struct model {
	/* How it behaves */
	atomic_uint minor_versions; /* a bit for each */
	atomic_uint slots;
	atomic_uint target_slot;
	atomic_uint lease;
	atomic_uint max_ops, max_cached; /* of a session */
	atomic_uint size; /* the attribute; if 0, the file has no end */
	atomic_uint denied; /* by ACCESS */
	atomic_uint write_max; /* bytes that one WRITE takes */
	atomic_bool never_syncs; /* a WRITE is stable only after a COMMIT */
	atomic_bool loses_writes; /* before each COMMIT */
	atomic_uint group; /* three bytes of every file's; "dir" if 0 */
	atomic_uint delegation; /* what each OPEN grants */
	atomic_bool delegates; /* to those who ask, as Linux does */
	/* DELEGRETURN of a revoked one succeeds, but does not free it. */
	atomic_bool revokes_as_linux;
	/* The answer about an ACL: a fattr4 whose bitmap has two words */
	const uint32_t *_Atomic acl_fattr;
	atomic_bool forgetful; /* it has no record of who may reclaim */
	atomic_uint change; /* the attribute; WRITE and SETATTR add to it */
	atomic_bool always_restarted; /* says so even after RECLAIM_COMPLETE */
	atomic_bool locked_by_others; /* every LOCK is denied */

	/* Copies, holes and extended attributes */
	atomic_bool clones;
	atomic_bool offloads; /* a COPY that allows it */
	atomic_bool must_offload; /* and refuses any other */
	atomic_bool forgets_offloads; /* as soon as they end */
	atomic_uint copy_max; /* bytes that one COPY takes, if not 0 */
	atomic_uint crashes_after_copy; /* so many times, before any COMMIT */
	atomic_uint offload; /* in the stateid of the one that is running */
	atomic_uint xattr_names; /* which it lists one at a time */
	atomic_bool has_xattr;

	/* The back channel */
	atomic_bool no_back_channel;
	atomic_uint back_flags; /* in each SEQUENCE, until a bind */
	atomic_bool back_flags_stay; /* even then */
	struct sim_peer *_Atomic back_peer; /* the latest that was bound */
	atomic_uint back_session;
	atomic_uint denials;
	atomic_uint blocked_owner; /* of the latest that would wait */
	atomic_uint answers; /* from the client; the rest is of the latest */
	uint32_t accept_status;
	uint32_t answer[256];
	size_t answer_words;

	/* Mishaps. Those that name an operation strike its next compound. */
	atomic_uint fail_op, fail_status, fail_times;
	atomic_uint hold_op; /* runs; the reply awaits sim_server_resume() */
	atomic_uint drop_op; /* runs, and the reply is lost */
	atomic_bool drop_all; /* not only the next */
	atomic_bool ignore_next; /* any but a lone SEQUENCE: it never runs */
	atomic_uint corrupt_op, corrupt_word, corrupt_value;
	atomic_bool spare_manager; /* its calls are not corrupted */
	atomic_bool users_busy; /* their slots' calls are still running */
	atomic_uint busy_op; /* OPEN or LOCK, which this file delays: */
	atomic_uint busy_file;
	atomic_uint garbled_file; /* replies about it are cut short */

	/* What it has seen */
	atomic_uint ran[MODEL_OPS]; /* with success, replays apart */
	atomic_uint restarts; /* its write verifier */
	atomic_uint user_calls; /* compounds, but for the manager's */
	char written[16], stable[16]; /* the file's first bytes, as strings */
	char source_written[16], source_stable[16];
	atomic_uint replays;
	atomic_uint busy_replies;
	atomic_uint reclaims;
	atomic_uint highest_slot;
	atomic_uint corrupted;
	atomic_uint io_kind; /* of the latest READ's or WRITE's stateid */
	atomic_uint last_delegation; /* in its stateid */
	atomic_uint delegated_claims;
	atomic_uint
		changes_under_delegation; /* that a server might recall for */
	atomic_uint opens_at_change; /* these three: when the latest came */
	atomic_uint opens_at_return;
	atomic_uint writes_at_return;
	atomic_uint sessions;
	atomic_bool client_known;
	atomic_bool reclaim_complete;
};

extern struct model model;

void model_start(void);
void model_fail(uint32_t op, uint32_t status, uint32_t times);
void model_corrupt(uint32_t op, uint32_t word, uint32_t value);
/* Forgets every client, but keeps connections. */
void model_restart(void);
/* The same, and it loses what is not stable. */
void model_crash(void);
/* Forgets only opens and locks, and says so in each SEQUENCE. */
void model_restart_with_sessions(void);
void model_destroy_sessions(void);
void model_revoke(enum model_kind kind);
/* Ends the running copy, and writes its bytes if the status is NFS4_OK. */
void model_end_offload(uint32_t status);
/* Stateids that the client has not given back, revoked ones too. */
unsigned int model_count(enum model_kind kind);
/* Which of the first 64 bytes are locked. */
uint64_t model_locked(void);

#define WORDS(...)                                                             \
	(const uint32_t[]){ __VA_ARGS__ },                                     \
		sizeof((const uint32_t[]){ __VA_ARGS__ }) / sizeof(uint32_t)
/* Of NFSv4.2, with an empty tag */
#define MODEL_CB_COMPOUND(count) 0, 2, 0, count
/* Up to its count of referring lists */
#define MODEL_CB_SEQUENCE(number)                                              \
	OP_CB_SEQUENCE, model.back_session, 0, 0, 0, number, 0, 0, FALSE

/* Sends a call on the back channel; 0, or an error if that is gone. */
int model_call(uint32_t procedure, const uint32_t *args, size_t count);
/* The same for a CB_COMPOUND of the next CB_SEQUENCE and one operation. */
int model_call_op(const uint32_t *op, size_t count);

#endif
