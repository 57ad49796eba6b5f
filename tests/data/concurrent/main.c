// SPDX-License-Identifier: BSD-3-Clause
/*
 * concurrent [OPTION]... MOUNT_A MOUNT_B BACKING
 *
 * Several processes on two mounts of one empty folder perform random
 * operations, and hold each result against a model of what a file system
 * promises. BACKING is that folder on the server's own file system. The model
 * allows all that the kernel's NFS client may do, however the calls interleave.
 *
 *   -s SEED     fixes each process's draws, though not their interleaving
 *   -t SECONDS  run this long, and on until everything has happened once
 *   -f LIST     the faults, of none,kill,pause,failover,restart,crash,full,
 *               daemon-kill,daemon-upgrade. The last two may also be joined to
 *               any other, as in failover+daemon-kill.
 *   -n COUNT    run on until daemons have met each of their faults this often.
 *               Without it a daemon is stopped before it is killed: the kernel
 *               can fail a request that it is copying for one that is dying.
 *   -r          the server delegates, so each rdmanfs mount must see a recall
 *   -l          the mounts have locks that reach the server
 *   -g          a restart loses those, so take none in its round
 *   -h          they can allocate space and punch holes
 *   -x          they have extended attributes
 *   -b          mount B has neither of those two
 *   -a NAME     they have ACLs, as system.posix_acl_access or system.nfs4_acl
 *   -u          they have no sessions, so a killed daemon's call can run late
 *   -m          their direct I/O can pass mapped stores, so sync those first
 *   -p          the server's places in a listing shift as the folder changes
 *   -w          the mounts have "writeback": kill no worker, sync each new
 *               hole, and shrink no file that stays open on the other mount
 *   -o REGEX    only the operations whose names match
 *   -k          go on with the next round after a violation
 *
 * A run is a series of rounds, each with new files, new workers and one fault.
 * For a fault of the server it prints a request, such as "stop_server", and
 * waits for a line on its standard input.
 *
 * To add an operation, list it in a family (family.h); a fault goes in fault.c.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tests/data/concurrent/crew.h"
#include "tests/data/concurrent/daemons.h"
#include "tests/data/concurrent/family.h"
#include "tests/data/concurrent/fault.h"
#include "tests/data/concurrent/history.h"
#include "tests/data/concurrent/run.h"
#include "tests/data/concurrent/server.h"
#include "tests/data/concurrent/tally.h"
#include "tests/data/number.h"

#define MAX_FAULTS 16
/* How often each fault may come again, for the sake of what has not happened.
 */
#define EXTRA_TURNS 10

static struct fault faults[MAX_FAULTS];
static unsigned int fault_count, mount_conditions = PLACES_HOLD;
static unsigned long seconds, least_strikes;
static const char *only;
static bool keep_going, server_delegates, restart_loses_locks;

static void parse_faults(char *list)
{
	const char *name;

	for (fault_count = 0; (name = strsep(&list, ",")); fault_count++) {
		if (fault_count == MAX_FAULTS)
			errx(2, "too many faults");
		faults[fault_count] = parse_fault(name);
	}
}

static void parse_arguments(int argc, char **argv)
{
	int option;

	faults[fault_count++] = parse_fault("none");
	while ((option = getopt(argc, argv, "s:t:f:n:rlghxba:umpwo:k")) != -1) {
		switch (option) {
		case 's':
			run.seed = number(optarg);
			break;
		case 't':
			seconds = number(optarg);
			break;
		case 'f':
			parse_faults(optarg);
			break;
		case 'n':
			least_strikes = number(optarg);
			break;
		case 'r':
			server_delegates = true;
			break;
		case 'l':
			mount_conditions |= HAS_LOCKS;
			break;
		case 'g':
			restart_loses_locks = true;
			break;
		case 'h':
			mount_conditions |= HAS_HOLES;
			break;
		case 'x':
			mount_conditions |= HAS_XATTRS;
			break;
		case 'b':
			run.lacks[1] = HAS_HOLES | HAS_XATTRS;
			break;
		case 'a':
			mount_conditions |= HAS_ACLS;
			run.acl_name = optarg;
			break;
		case 'u':
			mount_conditions |= CALLS_OUTLIVE_DAEMONS;
			break;
		case 'm':
			mount_conditions |= DIRECT_PASSES_STORES;
			break;
		case 'p':
			mount_conditions &= ~PLACES_HOLD;
			break;
		case 'w':
			mount_conditions |= KERNEL_WRITES_BACK;
			break;
		case 'o':
			only = optarg;
			break;
		case 'k':
			keep_going = true;
			break;
		default:
			exit(2);
		}
	}
	if (argc - optind != MOUNTS + 1)
		errx(2,
		     "usage: concurrent [OPTION]... MOUNT_A MOUNT_B BACKING");
	for (int mount = 0; mount < MOUNTS; mount++)
		run.mounts[mount] = argv[optind++];
	run.backing = argv[optind];
}

static unsigned int conditions_under(const struct fault *fault)
{
	unsigned int conditions = fault->conditions | mount_conditions;

	/* Linux's server answers before a change of either is stable. */
	if (conditions & SERVER_CRASHES)
		conditions &= ~(HAS_XATTRS | HAS_ACLS);
	if (conditions & SERVER_RESTARTS && restart_loses_locks)
		conditions &= ~HAS_LOCKS;
	return conditions;
}

static bool play_round(void)
{
	const struct fault *fault = &faults[run.round++ % fault_count];
	bool passed;

	run.fault = fault->name;
	run.conditions = conditions_under(fault);
	run.operation = "watch";
	draw_reseed(0);
	history_clear();
	server_begin_round();
	families_prepare();
	server_sync();
	server_await_tick();

	crew_start();
	daemons_begin_round();
	crew_work(200 + draw(600));
	if (fault->strike())
		tally(fault->name);
	crew_work(400);
	passed = crew_finish();
	passed &= daemons_end_round();

	run.operation = "audit";
	if (passed)
		families_audit();
	server_end_round();
	return passed;
}

int main(int argc, char **argv)
{
	unsigned int conditions = 0, extra_rounds = 0;
	int64_t start = now_us();
	bool passed = true;

	parse_arguments(argc, argv);
	fprintf(stderr, "seed %lu\n", run.seed);
	history_init();
	for (unsigned int i = 0; i < fault_count; i++) {
		conditions |= conditions_under(&faults[i]);
		tally_expect(faults[i].name);
	}
	daemons_find(conditions, server_delegates, !least_strikes);
	families_select(only, conditions);

	while (passed || keep_going) {
		passed &= play_round();
		if (now_us() - start < (int64_t)seconds * 1000000)
			continue;
		if ((passed || keep_going) && !daemons_have_met(least_strikes))
			continue;
		if (!passed || !tally_missing() ||
		    ++extra_rounds > EXTRA_TURNS * fault_count)
			break;
	}

	fprintf(stderr, "%u rounds in %.0f s: ", run.round,
		(now_us() - start) / 1e6);
	tally_print();
	if (violations_summary() || !passed)
		errx(1, "failed with seed %lu", run.seed);
	if (tally_missing())
		errx(1, "\"%s\" never happened, with seed %lu", tally_missing(),
		     run.seed);
	return 0;
}
