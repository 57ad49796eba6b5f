// SPDX-License-Identifier: BSD-3-Clause
#include "tools/rpcbench/drill/injector.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tools/common/clock.h"

/* Lets a step that gives up by itself say why, before the drill does. */
#define SLACK_NS NS_PER_SEC

struct order {
	const struct fault *fault; /* both sides are the same program */
	uintptr_t round;
};

static void allow(struct injector_status *status, uint64_t duration_ns)
{
	status->due_ns = now_ns() + duration_ns + SLACK_NS;
}

static void run_round(const struct fault *fault, struct fault_state *state,
		      struct injector_status *status)
{
	const struct fault_site *site = state->site;
	struct round_times *times = &status->times;
	int rc;

	state->since_ns = times->begin_ns = now_ns();
	rc = fault->inject(state);
	times->injected_ns = now_ns();
	if (!rc && fault->needs != FAULT_NEEDS_MOUNT) {
		allow(status, site->outage_ns + site->timeout_ns);
		fault_wait(state, state->since_ns + site->outage_ns);
	} else if (rc && rc != -ECANCELED) {
		memcpy(status->not_injected, state->text, sizeof(state->text));
	}

	allow(status, site->timeout_ns);
	times->restoring_ns = now_ns();
	if (fault->restore(state))
		memcpy(status->not_restored, state->text, sizeof(state->text));
	times->restored_ns = now_ns();
}

static _Noreturn void serve(const struct fault_site *site, int orders_fd,
			    struct injector_status *status)
{
	struct fault_state state = { .site = site, .hangup_fd = orders_fd };
	struct order order;
	sigset_t all;

	/* Out of reach of what is sent to the drill's terminal or group. */
	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	setsid();

	while (read(orders_fd, &order, sizeof(order)) == sizeof(order)) {
		state.round = order.round;
		run_round(order.fault, &state, status);
		status->busy = false;
	}
	if (fault_restore_active_port(&state) && !status->not_restored[0])
		memcpy(status->not_restored, state.text, sizeof(state.text));
	_exit(EXIT_SUCCESS);
}

int injector_start(struct injector *injector, const struct fault_site *site)
{
	int orders[2];
	int rc;

	injector->status = child_shared_memory(sizeof(*injector->status));
	if (!injector->status || pipe2(orders, O_CLOEXEC))
		return -errno;
	/* Only the user's commands have anything to print. */
	rc = child_fork(&injector->child, site->inject != NULL);
	if (rc)
		close(orders[1]);
	if (rc > 0)
		serve(site, orders[0], injector->status);
	close(orders[0]);
	injector->site = site;
	injector->orders_fd = orders[1];
	return rc;
}

int injector_order(struct injector *injector, const struct fault *fault,
		   unsigned int round)
{
	const struct fault_site *site = injector->site;
	const struct order order = { fault, round };

	/* A flap takes all of the outage; a command may have its --check. */
	allow(injector->status,
	      site->outage_ns + site->timeout_ns * (site->check ? 2 : 1));
	injector->status->busy = true;
	if (write(injector->orders_fd, &order, sizeof(order)) < 0)
		return -errno;
	return 0;
}

void injector_hang_up(struct injector *injector)
{
	if (!injector->status->busy)
		allow(injector->status, injector->site->timeout_ns);
	close(injector->orders_fd);
}
