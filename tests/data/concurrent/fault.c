// SPDX-License-Identifier: BSD-3-Clause
#include "tests/data/concurrent/fault.h"

#include <err.h>
#include <stdio.h>
#include <string.h>

#include "tests/data/concurrent/crew.h"
#include "tests/data/concurrent/history.h"
#include "tests/data/concurrent/run.h"
#include "tests/data/concurrent/server.h"

/* Well within a lease, so that no lock may be lost. */
#define OUTAGE_MS 800

/* The script that started us does it, since only it knows the server. */
static void request(const char *action)
{
	struct event *event = history_begin(EVERY_FILE, "%s", action);
	char answer[16];

	printf("%s\n", action);
	if (fflush(stdout) || !fgets(answer, sizeof(answer), stdin))
		errx(2, "no answer to '%s'", action);
	history_end(event, 0);
}

static bool nothing(void)
{
	crew_work(500);
	return true;
}

/* The round's conditions let daemons.c strike, from beginning to end. */
static bool leave_to_daemons(void)
{
	crew_work(1500);
	return true;
}

static bool kills(void)
{
	bool killed = false;

	for (int i = 0; i < WORKERS; i++) {
		killed |= crew_kill_one();
		crew_work(draw(150));
	}
	return killed;
}

/* Workers die while their calls wait, and others wait behind those calls. */
static bool endure_outage(void)
{
	nap_ms(OUTAGE_MS / 2);
	for (size_t count = draw(4); count; count--)
		crew_kill_one();
	nap_ms(OUTAGE_MS / 2);
	return crew_is_held_up(OUTAGE_MS / 2);
}

static bool outage(const char *begin, const char *end)
{
	bool met;

	request(begin);
	met = endure_outage();
	request(end);
	return met;
}

static bool pause_server(void)
{
	return outage("pause_server", "resume_server");
}

static bool fail_over(void)
{
	request("pull_cable");
	crew_work(1000);
	request("plug_cables");
	return true;
}

static bool restart_server(void)
{
	return outage("stop_server", "start_server");
}

/* A restart that loses what was not committed. */
static bool crash_server(void)
{
	bool met;

	server_set_away(true);
	request("crash_server");
	server_set_away(false);
	met = endure_outage();
	request("start_server");
	return met;
}

/* The operations that need DISK_FILLS count only if they meet ENOSPC. */
static bool fill_disk(void)
{
	request("fill_disk");
	crew_work(1000);
	request("free_disk");
	return true;
}

static const struct fault faults[] = {
	{ "none", nothing, HAS_SPACE | CALLS_RUN_ONCE },
	{ "kill", kills, HAS_SPACE | CALLS_RUN_ONCE },
	{ "pause", pause_server, HAS_SPACE },
	{ "failover", fail_over, HAS_SPACE },
	{ "restart", restart_server, HAS_SPACE | SERVER_RESTARTS },
	{ "crash", crash_server, HAS_SPACE | SERVER_RESTARTS | SERVER_CRASHES },
	{ "full", fill_disk, DISK_FILLS | CALLS_RUN_ONCE },
	{ "daemon-kill", leave_to_daemons,
	  HAS_SPACE | CALLS_RUN_ONCE | DAEMONS_DIE },
	{ "daemon-upgrade", leave_to_daemons,
	  HAS_SPACE | CALLS_RUN_ONCE | DAEMONS_UPGRADE },
};

/* Moves past the name. */
static const struct fault *take_fault(const char **text)
{
	size_t length = strcspn(*text, "+");

	for (size_t i = 0; i < ARRAY_SIZE(faults); i++) {
		if (strncmp(faults[i].name, *text, length) != 0 ||
		    faults[i].name[length])
			continue;
		*text += length;
		return &faults[i];
	}
	errx(2, "unknown fault '%.*s'", (int)length, *text);
}

struct fault parse_fault(const char *text)
{
	const char *rest = text;
	struct fault fault = *take_fault(&rest);

	while (*rest++) {
		const struct fault *joined = take_fault(&rest);

		if (joined->strike != leave_to_daemons)
			errx(2, "%s cannot join another fault", joined->name);
		fault.conditions |=
			joined->conditions & (DAEMONS_DIE | DAEMONS_UPGRADE);
	}
	fault.name = text;
	return fault;
}
