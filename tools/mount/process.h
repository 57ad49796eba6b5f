/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Keepers and daemons are this program, run again with the same arguments. A
 * variable tells it its role, and it finds descriptors at fixed numbers. These
 * are a released format: see doc/ledger.md.
 */
#ifndef TOOLS_MOUNT_PROCESS_H
#define TOOLS_MOUNT_PROCESS_H

#include <stdbool.h>
#include <sys/types.h>

#define ROLE_VARIABLE "RDMANFS_ROLE"
#define ROLE_DAEMON "daemon" /* the first, or after a crash */
#define ROLE_HEIR "heir" /* while another still serves */
#define ROLE_KEEPER "keeper" /* for the parent, whose keeper has died */

enum {
	LINK_FD = 3,
	BOARD_FD,
	LEDGER_FD,
	DEVICE_FD, /* a keeper's only */
	PROGRAM_FD,
};

struct launch {
	const char *role;
	char *const *argv;
	const char *path; /* or NULL, for the program's descriptor */
	int program;
	int board;
	int ledger;
	int device; /* or -1 */
};

/* In a session of its own. Gives our end of its link. */
int process_launch(const struct launch *launch, pid_t *pid, int *link);
/* In that process: returns its role, or NULL if it was not launched so. */
const char *process_take_role(void);

/* What a keeper and a daemon both need. Returns a descriptor for signals. */
int process_prepare(const char *name);
/* The next of those, or 0. */
int process_next_signal(int signal_fd);
/* Lets go of the terminal, and logs to syslog. */
void process_go_quiet(void);

/* Whether it will run no more code, though it may take long to go. */
bool process_is_dying(pid_t pid, int pid_fd);
bool process_has_gone(int pid_fd);

#endif
