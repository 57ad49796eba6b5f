// SPDX-License-Identifier: BSD-3-Clause
/* Killing and upgrading the daemons of the targets' mounts. */
#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>

#include "tools/rpcbench/drill/fault.h"

/* The drill may have yet to make the file. */
static int find_for_file(const char *path, struct daemon *daemon)
{
	char copy[PATH_MAX];
	int rc = daemon_find(path, daemon);

	if (rc != -ENOENT)
		return rc;
	(void)snprintf(copy, sizeof(copy), "%s", path);
	rc = daemon_find(dirname(copy), daemon);
	daemon->mount.directory = (char *)path;
	return rc;
}

static bool is_listed(const struct fault_state *state, dev_t device)
{
	for (unsigned int i = 0; i < state->daemon_count; i++) {
		if (state->daemons[i].mount.device == device)
			return true;
	}
	return false;
}

/* TARGET must have a daemon; a --vs without one only runs beside it. */
static int find_daemons(struct fault_state *state)
{
	const struct fault_site *site = state->site;

	state->daemon_count = 0;
	for (unsigned int i = 0; i < site->path_count; i++) {
		struct daemon *daemon = &state->daemons[state->daemon_count];
		int rc = find_for_file(site->paths[i], daemon);

		if (i && rc == -EMEDIUMTYPE)
			continue;
		rc = rc ?: daemon_check_keeper(daemon);
		if (rc)
			return fault_say(state, rc, "%s: %s", site->paths[i],
					 daemon->failure);
		state->daemon_count += !is_listed(state, daemon->mount.device);
	}
	return 0;
}

static int plan(struct fault_state *state, const char *verb)
{
	int rc = find_daemons(state);

	if (rc)
		return rc;
	if (state->daemon_count > 1)
		return fault_say(state, 0,
				 "%s the daemons of the targets' %u mounts",
				 verb, state->daemon_count);
	return fault_say(state, 0, "%s the daemon of the mount that has %s",
			 verb, state->site->paths[0]);
}

static int plan_kill(struct fault_state *state)
{
	return plan(state, "kill");
}

static int plan_upgrade(struct fault_state *state)
{
	return plan(state, "upgrade");
}

static int end_daemons(struct fault_state *state, bool by_kill)
{
	int rc = find_daemons(state);

	for (unsigned int i = 0; !rc && i < state->daemon_count; i++) {
		struct daemon *daemon = &state->daemons[i];

		rc = by_kill ? daemon_kill(daemon, state->site->timeout_ns) :
			       daemon_upgrade(daemon);
		if (rc)
			fault_say(state, rc, "%s", daemon->failure);
	}
	return rc;
}

static int inject_kill(struct fault_state *state)
{
	return end_daemons(state, true);
}

static int inject_upgrade(struct fault_state *state)
{
	return end_daemons(state, false);
}

static int await_new_daemons(struct fault_state *state)
{
	for (unsigned int i = 0; i < state->daemon_count; i++) {
		struct daemon *daemon = &state->daemons[i];
		int rc = daemon_await_next(daemon, state->site->timeout_ns);

		if (rc)
			return fault_say(state, rc, "%s", daemon->failure);
	}
	return 0;
}

const struct fault fault_daemon_kill = {
	.name = "daemon-kill",
	.needs = FAULT_NEEDS_MOUNT,
	.plan = plan_kill,
	.inject = inject_kill,
	.restore = await_new_daemons,
};

const struct fault fault_daemon_upgrade = {
	.name = "daemon-upgrade",
	.needs = FAULT_NEEDS_MOUNT,
	.plan = plan_upgrade,
	.inject = inject_upgrade,
	.restore = await_new_daemons,
};
