// SPDX-License-Identifier: BSD-3-Clause
/* Violations that the client commits, and failures that it is dealt. */
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/sim/verbs/internal.h"

static pthread_mutex_t violation_lock = PTHREAD_MUTEX_INITIALIZER;
static char violation[256];
static bool violated;

/* Relaxed, so that counting orders nothing and hides no race from TSan. */
#define LOAD(field) atomic_load_explicit(&(field), memory_order_relaxed)
#define COUNT(field)                                                           \
	atomic_fetch_add_explicit(&(field), 1, memory_order_relaxed)

static struct {
	atomic_uint calls;
	atomic_uint failures;
	atomic_uint first; /* calls numbered first to end - 1 fail */
	atomic_uint end;
	atomic_int error;
} verbs[SIM_NR_VERBS];

static atomic_bool counting = true;

void sim_violation(const char *format, ...)
{
	va_list args;

	SIM_GUARD(&violation_lock);
	if (violated)
		return;
	violated = true;
	va_start(args, format);
	(void)vsnprintf(violation, sizeof(violation), format, args);
	va_end(args);
	/* At once, since a hang or a crash may follow. */
	(void)fprintf(stderr, "violation: %s\n", violation);
}

const char *sim_take_violation(void)
{
	SIM_GUARD(&violation_lock);
	if (!violated)
		return NULL;
	violated = false;
	return violation;
}

void *sim_zalloc(size_t size)
{
	void *memory = calloc(1, size ? size : 1);

	if (!memory)
		abort();
	return memory;
}

void *sim_null(int error)
{
	errno = error;
	return NULL;
}

int sim_minus_one(int error)
{
	errno = error;
	return -1;
}

int sim_no_event(int fd, const char *reader)
{
	if (!(fcntl(fd, F_GETFL) & O_NONBLOCK))
		sim_violation("%s would block", reader);
	return EAGAIN;
}

void sim_fail(enum sim_verb verb, unsigned int skip, unsigned int count,
	      int error)
{
	unsigned int first = verbs[verb].calls + skip;

	verbs[verb].end = 0;
	verbs[verb].error = error;
	verbs[verb].first = first;
	verbs[verb].end = first + count;
}

int sim_enter(enum sim_verb verb)
{
	unsigned int number;

	if (!LOAD(counting))
		return 0;
	number = COUNT(verbs[verb].calls);
	if (number >= LOAD(verbs[verb].end) || number < LOAD(verbs[verb].first))
		return 0;
	COUNT(verbs[verb].failures);
	return LOAD(verbs[verb].error);
}

int sim_enter_device(enum sim_verb verb, const struct sim_device *device)
{
	int error = sim_enter(verb);

	/* Even a driver that waits takes no new objects. */
	return device->removed ? EIO : error;
}

unsigned int sim_calls(enum sim_verb verb)
{
	return LOAD(verbs[verb].calls);
}

unsigned int sim_failures(enum sim_verb verb)
{
	return LOAD(verbs[verb].failures);
}

/* Leaks are then excused. One failure is no reason to give up on a QP. */
bool sim_destructor_failed(void)
{
	if (sim_failures(SIM_DESTROY_QP) > 1)
		return true;
	for (int verb = SIM_DESTROY_QP + 1; verb < SIM_NR_VERBS; verb++)
		if (sim_failures(verb))
			return true;
	return false;
}

void sim_stop_counting(void)
{
	counting = false;
}

void sim_faults_reset(void)
{
	for (int verb = 0; verb < SIM_NR_VERBS; verb++) {
		verbs[verb].end = 0;
		verbs[verb].calls = 0;
		verbs[verb].failures = 0;
	}
	counting = true;
}
