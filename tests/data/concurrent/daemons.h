/* SPDX-License-Identifier: BSD-3-Clause */
#ifndef TESTS_DATA_CONCURRENT_DAEMONS_H
#define TESTS_DATA_CONCURRENT_DAEMONS_H

#include <errno.h>
#include <stdbool.h>

/* The daemons of those mounts that are rdmanfs's. */

/* Takes the conditions of all rounds together. */
void daemons_find(unsigned int conditions, bool server_delegates,
		  bool stop_first);
/* After crew_start(): strikes at random moments, as the conditions allow. */
void daemons_begin_round(void);
/* Returns false after a violation. */
bool daemons_end_round(void);
/* Whether each kind of strike that the run has was made this often. */
bool daemons_have_met(unsigned long count);

/* Whether its daemon was killed during this process's latest call. */
bool call_met_a_kill(void);

/* Only a call that makes a name exclusively, or a rename, may be. */
static inline bool left_in_doubt(long result)
{
	return result == -EIO && call_met_a_kill();
}

#endif
