/* SPDX-License-Identifier: BSD-3-Clause */
/* The faults: what each needs, how it is made, proven and undone. */
#ifndef DRILL_FAULT_H
#define DRILL_FAULT_H

#include <stdbool.h>
#include <stdint.h>

#include "tools/rpcbench/drill/bond.h"
#include "tools/rpcbench/drill/daemon.h"
#include "tools/rpcbench/drill/device.h"

#define DRILL_MAX_TARGETS 8
#define FAULT_KINDS 9
#define FAULT_TEXT_SIZE 1024

/* What the user has named. Nothing else is ever touched. */
struct fault_site {
	const char *bond;
	const char *device;
	const char *inject;
	const char *restore;
	const char *check;
	/* The targets that are local paths, TARGET first. */
	const char *paths[DRILL_MAX_TARGETS];
	unsigned int path_count;
	bool force;
	uint64_t outage_ns;
	uint64_t timeout_ns;
};

struct fault_state {
	const struct fault_site *site;
	int hangup_fd; /* readable once the drill wants to stop; or -1 */
	unsigned int round;
	uint64_t since_ns; /* the outage counts from here */
	char text[FAULT_TEXT_SIZE]; /* the plan, or why a step failed */

	/* What there is to undo. */
	struct bond_port ports_down[BOND_MAX_PORTS];
	unsigned int ports_down_count;
	struct bond_port first_active;
	struct device deleted;
	struct daemon daemons[DRILL_MAX_TARGETS];
	unsigned int daemon_count;
};

enum fault_needs {
	FAULT_NEEDS_BOND,
	FAULT_NEEDS_DEVICE,
	FAULT_NEEDS_COMMANDS,
	FAULT_NEEDS_MOUNT, /* its keeper undoes it at once: no outage */
	FAULT_NEEDS_LIBRARY, /* the workload does it to itself: plan only */
};

/* Each step returns 0, or -errno and the reason in state->text. */
struct fault {
	const char *name;
	enum fault_needs needs;
	/* Checks that it is safe, and describes it. Changes nothing. */
	int (*plan)(struct fault_state *state);
	/* Returns once the kernel shows that the fault is in force. */
	int (*inject)(struct fault_state *state);
	/* Undoes as much as inject() did, even if that failed halfway. */
	int (*restore)(struct fault_state *state);
};

extern const struct fault fault_port_down, fault_switch_active, fault_flap,
	fault_all_ports_down, fault_device_remove, fault_daemon_kill,
	fault_daemon_upgrade, fault_command;
extern const struct fault *const fault_kinds[FAULT_KINDS];

/* After the last round: gives a bond its first active port back. */
int fault_restore_active_port(struct fault_state *state);

/* Sets state->text, and returns rc. */
int fault_say(struct fault_state *state, int rc, const char *format, ...)
	__attribute__((format(printf, 3, 4)));

/* "cannot VERB NAME: cause", with a hint if privilege is lacking. */
int fault_refused(struct fault_state *state, int rc, const char *verb,
		  const char *name);

/* Sleeps, and returns 0; or -ECANCELED as soon as the drill wants to stop. */
int fault_wait(const struct fault_state *state, uint64_t deadline_ns);

#endif
