// SPDX-License-Identifier: BSD-3-Clause
#include "tools/rpcbench/drill/fault.h"

#include <errno.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "tools/common/clock.h"

static int plan_disconnect(struct fault_state *state)
{
	return fault_say(state, 0, "drop the drill's own connections");
}

static const struct fault fault_disconnect = {
	.name = "disconnect",
	.needs = FAULT_NEEDS_LIBRARY,
	.plan = plan_disconnect,
};

const struct fault *const fault_kinds[FAULT_KINDS] = {
	&fault_port_down,      &fault_switch_active,  &fault_flap,
	&fault_all_ports_down, &fault_device_remove,  &fault_disconnect,
	&fault_daemon_kill,    &fault_daemon_upgrade, &fault_command,
};

int fault_say(struct fault_state *state, int rc, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	(void)vsnprintf(state->text, sizeof(state->text), format, args);
	va_end(args);
	return rc;
}

int fault_refused(struct fault_state *state, int rc, const char *verb,
		  const char *name)
{
	return fault_say(state, rc, "cannot %s %s: %s%s", verb, name,
			 strerror(-rc),
			 rc == -EPERM ? " (it takes CAP_NET_ADMIN)" : "");
}

int fault_wait(const struct fault_state *state, uint64_t deadline_ns)
{
	struct pollfd hangup = { .fd = state->hangup_fd, .events = POLLIN };
	uint64_t now = now_ns();
	struct timespec left =
		ns_timespec(deadline_ns > now ? deadline_ns - now : 0);

	return ppoll(&hangup, 1, &left, NULL) > 0 ? -ECANCELED : 0;
}
