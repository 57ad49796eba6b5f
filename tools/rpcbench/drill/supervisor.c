// SPDX-License-Identifier: BSD-3-Clause
#include "tools/rpcbench/drill/supervisor.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tools/common/clock.h"
#include "tools/common/message.h"
#include "tools/common/progress.h"
#include "tools/common/units.h"

#define TICK_NS (25 * NS_PER_MS)
/* Once the drill has failed, it waits only so long for a workload. */
#define GRACE_NS (3 * NS_PER_SEC)
/* A --timeout that suits a recovery may be too short to connect and fill. */
#define MIN_START_NS (30 * NS_PER_SEC)

int supervisor_fail(struct supervisor *supervisor, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	if (!supervisor->failure[0])
		(void)vsnprintf(supervisor->failure,
				sizeof(supervisor->failure), format, args);
	va_end(args);
	return -1;
}

static uint64_t patience(const struct supervisor *supervisor)
{
	uint64_t timeout = supervisor->args->site.timeout_ns;

	if (supervisor->failure[0])
		return MIN(timeout, GRACE_NS);
	return supervisor->rounds_begun ? timeout : MAX(timeout, MIN_START_NS);
}

static int tick(struct supervisor *supervisor)
{
	const struct timespec length = ns_timespec(TICK_NS);
	int signal = sigtimedwait(&supervisor->signals, NULL, &length);

	if (signal > 0)
		return supervisor_fail(supervisor, "stopped by SIG%s",
				       sigabbrev_np(signal));
	progress_show(-1, "%s", supervisor->activity);
	return 0;
}

static int subject_failed(struct supervisor *supervisor,
			  const struct subject *subject)
{
	const char *target = subject->config->engine.target;
	int status = subject->child.status;

	if (subject->status->failure[0])
		return supervisor_fail(supervisor, "%s",
				       subject->status->failure);
	if (WIFSIGNALED(status))
		return supervisor_fail(supervisor,
				       "the workload on %s was killed: %s",
				       target, strsignal(WTERMSIG(status)));
	return supervisor_fail(supervisor,
			       "the workload on %s ended with status %d",
			       target, WEXITSTATUS(status));
}

/* A tick, while every workload is meant to be alive. */
static int watch(struct supervisor *supervisor)
{
	for (unsigned int i = 0; i < supervisor->subject_count; i++) {
		if (!child_alive(&supervisor->subjects[i].child))
			return subject_failed(supervisor,
					      &supervisor->subjects[i]);
	}
	return tick(supervisor);
}

/* With "while_moving", each finished operation renews the time limit. */
static int await_subject(struct supervisor *supervisor,
			 const struct subject *subject,
			 supervisor_condition condition, uint64_t value,
			 bool while_moving, const char *verb)
{
	uint64_t since = now_ns(), ops = subject->status->ops;

	while (!condition(subject, value)) {
		if (while_moving && ops != subject->status->ops) {
			ops = subject->status->ops;
			since = now_ns();
		}
		if (now_ns() - since > patience(supervisor))
			return supervisor_fail(
				supervisor, "%s did not %s within %s",
				subject->config->engine.target, verb,
				format_duration((double)patience(supervisor))
					.text);
		if (watch(supervisor))
			return -1;
	}
	return 0;
}

int supervisor_await(struct supervisor *supervisor,
		     supervisor_condition condition, uint64_t value,
		     const char *verb)
{
	for (unsigned int i = 0; i < supervisor->subject_count; i++) {
		if (await_subject(supervisor, &supervisor->subjects[i],
				  condition, value, false, verb))
			return -1;
	}
	return 0;
}

static bool has_reached(const struct subject *subject, uint64_t phase)
{
	return subject->status->reached == phase;
}

static int await_phase(struct supervisor *supervisor, enum workload_phase phase)
{
	for (unsigned int i = 0; i < supervisor->subject_count; i++) {
		if (await_subject(supervisor, &supervisor->subjects[i],
				  has_reached, phase, true, "answer"))
			return -1;
	}
	return 0;
}

static void order_phase(struct supervisor *supervisor,
			enum workload_phase phase)
{
	for (unsigned int i = 0; i < supervisor->subject_count; i++)
		supervisor->subjects[i].status->wanted = phase;
}

int supervisor_enter(struct supervisor *supervisor, enum workload_phase phase)
{
	order_phase(supervisor, phase);
	return await_phase(supervisor, phase);
}

int supervisor_pause(struct supervisor *supervisor, uint64_t duration_ns)
{
	uint64_t end = now_ns() + duration_ns;

	while (now_ns() < end) {
		if (watch(supervisor))
			return -1;
	}
	return 0;
}

static const char *hang_hint(const struct fault *fault)
{
	if (fault->needs != FAULT_NEEDS_DEVICE)
		return "";
	return ": something holds the device, such as a kernel NFS mount";
}

int supervisor_inject(struct supervisor *supervisor, const struct fault *fault,
		      unsigned int round, struct round_times *times)
{
	const struct injector_status *status = supervisor->injector.status;
	int rc = injector_order(&supervisor->injector, fault, round);

	if (rc)
		return supervisor_fail(supervisor, "cannot order the fault: %s",
				       strerror(-rc));
	while (status->busy) {
		if (!child_alive(&supervisor->injector.child))
			return supervisor_fail(supervisor,
					       "the fault's process has died");
		if (now_ns() > status->due_ns)
			return supervisor_fail(supervisor,
					       "%s hangs in the kernel%s",
					       fault->name, hang_hint(fault));
		if (watch(supervisor))
			return -1;
	}
	if (status->not_injected[0])
		return supervisor_fail(supervisor, "%s", status->not_injected);
	if (status->not_restored[0])
		return supervisor_fail(supervisor, "%s could not be undone",
				       fault->name);
	*times = status->times;
	return 0;
}

static void await_injector(struct supervisor *supervisor, uint64_t at_least_ns)
{
	struct injector *injector = &supervisor->injector;
	uint64_t end = now_ns() + at_least_ns;

	while (child_alive(&injector->child) &&
	       now_ns() < MAX(end, injector->status->due_ns)) {
		if (tick(supervisor))
			return;
	}
}

void supervisor_restore(struct supervisor *supervisor)
{
	if (!supervisor->injector_wanted)
		return;
	supervisor->injector_wanted = false;
	strcpy(supervisor->activity, "restoring");
	injector_hang_up(&supervisor->injector);
	await_injector(supervisor, 0);
}

static void await_exit(struct supervisor *supervisor, struct subject *subject,
		       uint64_t end)
{
	while (child_alive(&subject->child) && now_ns() < end) {
		if (tick(supervisor))
			return;
	}
}

static void dismiss_subjects(struct supervisor *supervisor)
{
	uint64_t end = now_ns() + patience(supervisor);

	order_phase(supervisor, WORKLOAD_CLOSED);
	for (unsigned int i = 0; i < supervisor->subject_count; i++) {
		struct subject *subject = &supervisor->subjects[i];

		await_exit(supervisor, subject, end);
		if (child_alive(&subject->child)) {
			supervisor_fail(supervisor, "%s did not close",
					subject->config->engine.target);
			child_kill(&subject->child);
		} else if (subject->child.status) {
			subject_failed(supervisor, subject);
		}
	}
}

static void check_restored(struct supervisor *supervisor)
{
	struct injector *injector = &supervisor->injector;
	size_t size = sizeof(supervisor->unrestored);
	char *text = supervisor->unrestored;

	if (child_alive(&injector->child))
		(void)snprintf(
			text, size,
			"NOT RESTORED yet: process %d stays behind to do that as soon as it can",
			injector->child.pid);
	else if (injector->child.status)
		(void)snprintf(
			text, size,
			"perhaps NOT RESTORED: the fault's process died");
	else if (injector->status && injector->status->not_restored[0])
		(void)snprintf(text, size, "NOT RESTORED: %.*s",
			       FAULT_TEXT_SIZE - 16,
			       injector->status->not_restored);
}

void supervisor_dismiss(struct supervisor *supervisor)
{
	/* Giving the bond its active port back is one more failover. */
	strcpy(supervisor->activity, "closing");
	dismiss_subjects(supervisor);
	supervisor_restore(supervisor);
	/* It may have been a workload that held up a deletion. */
	if (child_alive(&supervisor->injector.child)) {
		supervisor->injector.status->due_ns = 0;
		await_injector(supervisor, patience(supervisor));
	}
	progress_clear();
	check_restored(supervisor);
}

int supervisor_explain(const struct supervisor *supervisor)
{
	int status = EXIT_SUCCESS;

	if (supervisor->failure[0])
		status = fail(EXIT_FAILURE, "%s", supervisor->failure);
	if (supervisor->unrestored[0])
		status = fail(EXIT_FAILURE, "%s", supervisor->unrestored);
	return status;
}

static int start_subject(struct subject *subject,
			 const struct workload_config *config)
{
	pid_t drill = getpid();
	int rc;

	subject->config = config;
	subject->status = child_shared_memory(sizeof(*subject->status));
	if (!subject->status)
		return -errno;
	/* Only behind a local path can a process be past killing. */
	rc = child_fork(&subject->child,
			engine_is_remote(config->engine.target));
	if (rc <= 0)
		return rc;
	if (prctl(PR_SET_PDEATHSIG, SIGKILL) || getppid() != drill)
		_exit(EXIT_FAILURE);
	exit(workload_run(config, subject->status));
}

/* Children inherit the mask, so a signal to the group stops only the drill. */
static void take_signals(struct supervisor *supervisor)
{
	struct sigaction hangup;

	sigemptyset(&supervisor->signals);
	sigaddset(&supervisor->signals, SIGINT);
	sigaddset(&supervisor->signals, SIGTERM);
	sigaddset(&supervisor->signals, SIGQUIT);
	sigaddset(&supervisor->signals, SIGPIPE);
	if (sigaction(SIGHUP, NULL, &hangup) || hangup.sa_handler != SIG_IGN)
		sigaddset(&supervisor->signals, SIGHUP);
	sigprocmask(SIG_BLOCK, &supervisor->signals, NULL);
	(void)signal(SIGCHLD, SIG_DFL);
}

int supervisor_start(struct supervisor *supervisor,
		     const struct drill_args *args)
{
	int rc = 0;

	*supervisor = (struct supervisor){ .args = args,
					   .activity = "filling the file" };
	take_signals(supervisor);
	while (!rc && supervisor->subject_count < args->target_count) {
		rc = start_subject(
			&supervisor->subjects[supervisor->subject_count],
			&args->targets[supervisor->subject_count]);
		supervisor->subject_count += !rc;
	}
	if (!rc)
		rc = injector_start(&supervisor->injector, &args->site);
	if (rc)
		return supervisor_fail(supervisor, "cannot start a process: %s",
				       strerror(-rc));
	supervisor->injector_wanted = true;
	return await_phase(supervisor, WORKLOAD_PARKED);
}
