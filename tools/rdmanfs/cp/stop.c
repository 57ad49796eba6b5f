// SPDX-License-Identifier: BSD-3-Clause
#include "tools/rdmanfs/cp/stop.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

#include "tools/common/clock.h"
#include "tools/common/util.h"

#define TIDYING_SECONDS 10
/* timeout(1) sends its signal twice; a user who repeats one means it. */
#define ECHO_NS NS_PER_SEC

static atomic_int caught;
static _Atomic uint64_t caught_at_ns;

void stop_obey(void)
{
	if (!caught)
		return;
	signal(caught, SIG_DFL);
	raise(caught);
}

static void note_signal(int number)
{
	if (!caught) {
		caught_at_ns = now_ns();
		caught = number;
		alarm(TIDYING_SECONDS);
	} else if (now_ns() - caught_at_ns > ECHO_NS) {
		stop_obey();
	}
}

void stop_catch_signals(void)
{
	static const int numbers[] = { SIGINT, SIGTERM, SIGHUP, SIGALRM };
	/* Without SA_RESTART, so that a read of a pipe ends. */
	const struct sigaction action = { .sa_handler = note_signal };

	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++) {
		struct sigaction old;

		if (!sigaction(numbers[i], NULL, &old) &&
		    old.sa_handler != SIG_IGN)
			sigaction(numbers[i], &action, NULL);
	}
	signal(SIGXFSZ, SIG_IGN);
}

int stop_check(void)
{
	return caught ? -EINTR : 0;
}
