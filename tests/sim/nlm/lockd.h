/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A lock service and a statd for one file, on a loopback port of their own. It
 * stands in for rpcbind too: link with --wrap=nfs3_service_locate.
 */
#ifndef TESTS_SIM_NLM_LOCKD_H
#define TESTS_SIM_NLM_LOCKD_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The last stands for all that follow. */
#define LOCKD_BYTES 8

/* What becomes of the next call of one procedure */
enum lockd_fate {
	LOCKD_ANSWER,
	LOCKD_RUN_AND_HANG_UP,
	LOCKD_RUN_AND_HOLD, /* the reply, while the fate stays so */
	LOCKD_RUN_AND_LIE,
};

struct lockd {
	atomic_bool absent;
	const char *_Atomic silent_address; /* to new connections */
	atomic_bool in_grace;
	atomic_bool blind; /* TEST overlooks shared locks */
	atomic_bool lacks_statd;
	atomic_bool cannot_monitor;
	atomic_bool read_only; /* what is exclusive fails, as on Linux */
	atomic_bool refuses_unlocks;
	atomic_uint statd_timeouts; /* still to come */
	atomic_uint state;

	atomic_uint procedure;
	_Atomic enum lockd_fate fate;
	const uint32_t *_Atomic lie; /* the results */
	atomic_size_t lie_words;

	atomic_uint calls; /* to lock or unlock */
	atomic_uint connections;
	atomic_uint refusals;
	atomic_uint svid; /* of the latest call */
};

extern struct lockd lockd;

void lockd_start(void);
void lockd_stop(void);
void lockd_hang_up(void);
/* Forgets every lock, and hangs up. */
void lockd_forget(void);

/* Pictures have one of "rw-" for each byte. */
void lockd_set_rival(const char *picture);
/* Whether our owners, together, hold just this. */
bool lockd_has(const char *picture);

#endif
