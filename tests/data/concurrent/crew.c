// SPDX-License-Identifier: BSD-3-Clause
#include "tests/data/concurrent/crew.h"

#include <err.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/data/concurrent/family.h"
#include "tests/data/concurrent/history.h"
#include "tests/data/concurrent/run.h"

#define LEAST_OPERATIONS (5UL * WORKERS)

static struct {
	atomic_bool begun, ending;
	struct {
		atomic_bool joined, doomed;
		atomic_ulong operations;
		_Atomic int64_t active_at;
	} workers[WORKERS + 1];
} * board;

/* Also their process groups; 0 once the whole group has gone. */
static pid_t pids[WORKERS + 1];
static bool failed;

static int mount_of(int worker)
{
	return (worker - 1) % MOUNTS;
}

bool worker_is_doomed(int worker)
{
	return board->workers[worker].doomed;
}

static _Noreturn void work(int worker)
{
	setpgid(0, 0);
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	/* Or a hung worker would keep the coordinator's requests open. */
	dup2(STDERR_FILENO, STDOUT_FILENO);
	run.worker = worker;
	run.mount = mount_of(worker);
	run.conditions &= ~run.lacks[run.mount];
	run.operation = "join";
	draw_reseed(0);
	families_join();
	board->workers[worker].joined = true;
	while (!board->begun)
		nap_ms(2);
	while (!board->ending) {
		perform_one_operation();
		board->workers[worker].operations++;
		board->workers[worker].active_at = now_us();
	}
	NOTE(EVERY_FILE, "exit");
	_exit(0);
}

void in_children(unsigned int count, void (*function)(void *), void *argument)
{
	bool all_passed = true;
	int status;

	for (unsigned int i = 0; i < count; i++) {
		unsigned int child = 1 + draw(1 << 30);
		pid_t pid = fork();

		if (pid < 0)
			err(2, "fork");
		if (!pid) {
			draw_reseed(child);
			function(argument);
			_exit(0);
		}
	}
	while (wait(&status) > 0)
		all_passed &= status == 0;
	if (!all_passed)
		_exit(1);
}

static void reap(int worker)
{
	pid_t pid;
	int status;

	while ((pid = waitpid(-pids[worker], &status, WNOHANG)) > 0) {
		bool was_killed = WIFSIGNALED(status) &&
				  WTERMSIG(status) == SIGKILL &&
				  worker_is_doomed(worker);

		if (!status || was_killed)
			continue;
		if (WIFSIGNALED(status))
			warnx("worker %d died of signal %d", worker,
			      WTERMSIG(status));
		board->workers[worker].doomed = true;
		failed = true;
	}
	if (pid < 0)
		pids[worker] = 0;
}

static _Noreturn void report_hang(int stuck)
{
	for (int worker = 1; worker <= WORKERS; worker++) {
		char path[32], place[64] = "";
		FILE *wchan;

		sprintf(path, "/proc/%d/wchan", pids[worker]);
		wchan = pids[worker] ? fopen(path, "r") : NULL;
		if (!wchan)
			continue;
		if (fgets(place, sizeof(place), wchan))
			fprintf(stderr, "%c%d%s is in %s, last on %s\n",
				'A' + mount_of(worker), worker,
				worker_is_doomed(worker) ? ", killed," : "",
				place, history_latest_name(worker));
		fclose(wchan);
	}
	violation(NOTHING_HANGS, history_latest_name(stuck),
		  "%c%d has neither finished an operation nor died for %d s",
		  'A' + mount_of(stuck), stuck, HANG_SECONDS);
}

/* Returns how many workers are left. */
static int watch(void)
{
	int left = 0;

	nap_ms(10);
	for (int worker = 1; worker <= WORKERS; worker++) {
		if (pids[worker])
			reap(worker);
		if (!pids[worker])
			continue;
		if (now_us() - board->workers[worker].active_at >
		    HANG_SECONDS * 1000000L)
			report_hang(worker);
		left++;
	}
	return left;
}

void crew_start(void)
{
	/* To see the children of a killed worker die too. */
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	board = shared_renew(board, sizeof(*board));
	failed = false;
	for (int worker = 1; worker <= WORKERS; worker++) {
		board->workers[worker].active_at = now_us();
		pids[worker] = fork();
		if (pids[worker] < 0)
			err(2, "fork");
		if (!pids[worker])
			work(worker);
		setpgid(pids[worker], pids[worker]);
	}
	for (int worker = 1; worker <= WORKERS; worker++) {
		while (pids[worker] && !board->workers[worker].joined)
			watch();
	}
	board->begun = true;
}

unsigned long crew_operations(int mount)
{
	unsigned long sum = 0;

	for (int worker = 1; worker <= WORKERS; worker++) {
		if (mount_of(worker) == mount)
			sum += board->workers[worker].operations;
	}
	return sum;
}

static unsigned long operations_done(void)
{
	unsigned long sum = 0;

	for (int mount = 0; mount < MOUNTS; mount++)
		sum += crew_operations(mount);
	return sum;
}

void crew_work(unsigned int ms)
{
	unsigned long enough = operations_done() + LEAST_OPERATIONS;
	int64_t end = now_us() + ms * 1000L;

	while (watch() && (now_us() < end || operations_done() < enough))
		;
}

static bool is_working(int worker)
{
	return pids[worker] && !worker_is_doomed(worker);
}

bool crew_kill_one(void)
{
	int victim = 1 + draw(WORKERS), others = 0;

	/* Killed in munmap(2), it would leave EINTR for everybody's fsync. */
	if (run.conditions & KERNEL_WRITES_BACK)
		return false;
	for (int worker = 1; worker <= WORKERS; worker++)
		others += worker != victim && is_working(worker) &&
			  mount_of(worker) == mount_of(victim);
	if (!others || !is_working(victim))
		return false;
	board->workers[victim].doomed = true;
	NOTE(EVERY_FILE, "SIGKILL to %c%d", 'A' + mount_of(victim), victim);
	if (kill(-pids[victim], SIGKILL))
		err(2, "kill");
	return true;
}

bool crew_is_held_up(unsigned int ms)
{
	unsigned int mounts = 0;

	for (int worker = 1; worker <= WORKERS; worker++) {
		if (is_working(worker) &&
		    history_waiting_us(worker) >= ms * 1000L)
			mounts |= 1 << mount_of(worker);
	}
	return mounts == (1 << MOUNTS) - 1;
}

bool crew_finish(void)
{
	board->ending = true;
	while (watch())
		;
	return !failed;
}
