// SPDX-License-Identifier: BSD-3-Clause
/*
 * Kills and upgrades. Each mount has a process of its own that makes them, so
 * they also fall into the middle of another fault.
 */
#include "tests/data/concurrent/daemons.h"

#include <err.h>
#include <glob.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/pidfd.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/data/concurrent/crew.h"
#include "tests/data/concurrent/history.h"
#include "tests/data/concurrent/run.h"
#include "tests/data/concurrent/tally.h"
#include "tools/common/clock.h"
#include "tools/rpcbench/drill/daemon.h"

#define LONGEST_CALM_MS 250
/* A keeper gives up on a daemon that keeps dying before it serves anyone. */
#define MOST_STRIKES_IN_A_BURST 3

static const char kills[] = "daemons killed", upgrades[] = "daemons upgraded";
static const char *const recalls[MOUNTS] = { "daemons of A with a recall",
					     "daemons of B with a recall" };

static struct {
	atomic_bool ending;
	struct victim {
		bool is_ours;
		struct daemon daemon;
		uint64_t kills, upgrades;
		/* No killed daemon has run since then. */
		_Atomic int64_t dead_at;
	} victims[MOUNTS];
} * board;

static pid_t strikers[MOUNTS];
static unsigned int all_conditions;
static bool stops_first;

#define BROKEN(format, ...)                                                    \
	violation(MOUNT_OUTLIVES_DAEMON, EVERY_FILE, "mount %c: " format,      \
		  'A' + run.mount, __VA_ARGS__)

void daemons_find(unsigned int conditions, bool server_delegates,
		  bool stop_first)
{
	stops_first = stop_first;
	board = shared_renew(NULL, sizeof(*board));
	all_conditions = conditions;
	for (int mount = 0; mount < MOUNTS; mount++) {
		struct victim *victim = &board->victims[mount];
		int rc = daemon_find(run.mounts[mount], &victim->daemon);

		if (rc && rc != -EMEDIUMTYPE)
			errx(2, "%s: %s", run.mounts[mount], strerror(-rc));
		victim->is_ours = !rc;
		if (victim->is_ours && server_delegates)
			tally_expect(recalls[mount]);
	}
	if (conditions & (DAEMONS_DIE | DAEMONS_UPGRADE) &&
	    !board->victims[0].is_ours)
		errx(2, "%s has no daemon", run.mounts[0]);
	if (conditions & DAEMONS_DIE)
		tally_expect(kills);
	if (conditions & DAEMONS_UPGRADE)
		tally_expect(upgrades);
}

/* The keeper would hide a crash, and each daemon counts its recalls afresh. */
static void inspect(struct victim *victim)
{
	struct json_object *report, *counts;
	uint64_t restarts, handed_over;

	if (daemon_report(&victim->daemon, &report))
		BROKEN("%s", victim->daemon.failure);
	counts = json_object_object_get(report, "daemon");
	restarts = json_get_count(counts, "restarts");
	handed_over = json_get_count(counts, "upgrades");
	if (restarts != victim->kills || handed_over != victim->upgrades)
		BROKEN("%ju restarts for %ju kills, and %ju of %ju upgrades",
		       restarts, victim->kills, handed_over, victim->upgrades);
	if (json_get_count(report, "delegations_recalled"))
		tally(recalls[run.mount]);
	json_object_put(report);
}

/* One that waits for a page cannot stop, but is copying no request either. */
static bool thread_runs(const char *stat_path)
{
	FILE *file = fopen(stat_path, "re");
	char state = 'X';

	if (!file)
		return false;
	if (fscanf(file, "%*s %*s %c", &state) != 1)
		state = 'X';
	(void)fclose(file);
	return state == 'R' || state == 'S';
}

static void stop_threads(pid_t pid)
{
	char pattern[64];
	bool runs = !kill(pid, SIGSTOP);

	(void)snprintf(pattern, sizeof(pattern), "/proc/%d/task/*/stat", pid);
	for (glob_t threads; runs && !glob(pattern, 0, NULL, &threads);) {
		runs = false;
		for (size_t i = 0; i < threads.gl_pathc; i++)
			runs |= thread_runs(threads.gl_pathv[i]);
		globfree(&threads);
	}
}

static void stop_and_kill(struct daemon *daemon)
{
	struct pollfd ended = { .events = POLLIN };
	struct json_object *report;

	if (daemon_report(daemon, &report))
		BROKEN("%s", daemon->failure);
	daemon->ended = (pid_t)json_get_count(report, "pid");
	json_object_put(report);
	ended.fd = pidfd_open(daemon->ended, 0);
	if (ended.fd < 0)
		BROKEN("daemon %d has ended unasked", daemon->ended);
	stop_threads(daemon->ended);
	kill(daemon->ended, SIGKILL);
	if (poll(&ended, 1, HANG_SECONDS * 1000) != 1)
		BROKEN("daemon %d outlives SIGKILL", daemon->ended);
	close(ended.fd);
}

static void kill_daemon(struct victim *victim)
{
	victim->dead_at = INT64_MAX;
	if (stops_first)
		stop_and_kill(&victim->daemon);
	else if (daemon_kill(&victim->daemon, HANG_SECONDS * NS_PER_SEC))
		BROKEN("%s", victim->daemon.failure);
	victim->dead_at = now_us();
	victim->kills++;
}

static void upgrade_daemon(struct victim *victim)
{
	if (daemon_upgrade(&victim->daemon))
		BROKEN("%s", victim->daemon.failure);
	victim->upgrades++;
}

/* A slow machine makes few strikes, and must get to both kinds. */
static bool draw_kill(void)
{
	if (!(run.conditions & DAEMONS_DIE) ||
	    !(run.conditions & DAEMONS_UPGRADE))
		return run.conditions & DAEMONS_DIE;
	if (!tally_count(kills) != !tally_count(upgrades))
		return !tally_count(kills);
	return one_in(2);
}

static void strike(struct victim *victim)
{
	bool deadly = draw_kill();
	struct event *event =
		history_begin(EVERY_FILE, "%s the daemon of %c",
			      deadly ? "kill" : "upgrade", 'A' + run.mount);

	if (deadly)
		kill_daemon(victim);
	else
		upgrade_daemon(victim);
	if (daemon_await_next(&victim->daemon, HANG_SECONDS * NS_PER_SEC))
		BROKEN("%s", victim->daemon.failure);
	history_end(event, 0);
	tally(deadly ? kills : upgrades);
}

static void await_progress(void)
{
	unsigned long enough = crew_operations(run.mount) + WORKERS;

	while (!board->ending && crew_operations(run.mount) < enough)
		nap_ms(5);
}

static void keep_striking(struct victim *victim)
{
	for (int burst = 1;; burst++) {
		if (burst == 1)
			nap_ms(draw(LONGEST_CALM_MS));
		if (board->ending)
			return;
		inspect(victim);
		strike(victim);
		if (burst < MOST_STRIKES_IN_A_BURST && one_in(4))
			continue;
		burst = 0;
		await_progress();
	}
}

static _Noreturn void attend(int mount)
{
	struct victim *victim = &board->victims[mount];

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	dup2(STDERR_FILENO, STDOUT_FILENO);
	run.mount = mount;
	run.operation = "strike";
	draw_reseed(1 + mount);
	if (run.conditions & (DAEMONS_DIE | DAEMONS_UPGRADE))
		keep_striking(victim);
	while (!board->ending)
		nap_ms(10);
	inspect(victim);
	_exit(0);
}

void daemons_begin_round(void)
{
	board->ending = false;
	for (int mount = 0; mount < MOUNTS; mount++) {
		if (!board->victims[mount].is_ours)
			continue;
		strikers[mount] = fork();
		if (strikers[mount] < 0)
			err(2, "fork");
		if (!strikers[mount])
			attend(mount);
	}
}

bool daemons_end_round(void)
{
	bool passed = true;
	int status;

	board->ending = true;
	for (int mount = 0; mount < MOUNTS; mount++) {
		if (strikers[mount] &&
		    (waitpid(strikers[mount], &status, 0) < 0 || status))
			passed = false;
	}
	return passed;
}

bool daemons_have_met(unsigned long count)
{
	return (!(all_conditions & DAEMONS_DIE) ||
		tally_count(kills) >= count) &&
	       (!(all_conditions & DAEMONS_UPGRADE) ||
		tally_count(upgrades) >= count);
}

bool call_met_a_kill(void)
{
	return history_began_us() <= board->victims[run.mount].dead_at;
}
