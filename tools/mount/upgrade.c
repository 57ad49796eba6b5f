// SPDX-License-Identifier: BSD-3-Clause
#include "tools/mount/upgrade.h"

#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "tools/common/clock.h"
#include "tools/common/message.h"
#include "tools/common/rendezvous.h"
#include "tools/common/text.h"
#include "tools/mount/process.h"
#include "tools/mount/restart.h"

/* A caller waits a minute. */
#define PATIENCE_NS (50 * NS_PER_SEC)

/* On a busy machine a caller can stall between connecting and speaking. */
static const struct timeval call_timeout = { .tv_sec = 5 };

/* Puts the object, and closes the descriptor. */
static void answer(int fd, struct json_object *object)
{
	size_t length;
	const char *text = json_object_to_json_string_length(
		object, JSON_C_TO_STRING_PLAIN, &length);

	send(fd, text, length, MSG_NOSIGNAL | MSG_DONTWAIT);
	json_object_put(object);
	close(fd);
}

static void refuse(int fd, const char *reason)
{
	struct json_object *object = json_object_new_object();

	json_add_text(object, "error", reason);
	answer(fd, object);
}

static void report(const struct keeper *keeper, int fd)
{
	struct json_object *object = json_object_new_object();

	board_report(keeper->board, object);
	answer(fd, object);
}

static void want(struct keeper *keeper, int fd, enum start_cause cause,
		 const char *options)
{
	struct board *board = keeper->board;

	if (keeper->caller >= 0) {
		refuse(fd, "another upgrade or remount is under way");
	} else if (snprintf(board->heirs_options, BOARD_OPTIONS_SIZE, "%s%s%s",
			    board->options,
			    *board->options && *options ? "," : "",
			    options) >= BOARD_OPTIONS_SIZE) {
		refuse(fd, "remounts have added too many options");
	} else {
		keeper->caller = fd;
		keeper->wanted = cause;
		keeper->caller_deadline = now_ns() + PATIENCE_NS;
	}
}

void upgrade_take_call(struct keeper *keeper, int listener)
{
	int fd = rendezvous_accept(listener);
	struct json_object *call;
	const char *command;

	if (fd < 0)
		return;
	setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &call_timeout,
		   sizeof(call_timeout));
	call = json_object_from_fd(fd);
	command = json_get_text(call, "command");
	if (!strcmp(command, "status"))
		report(keeper, fd);
	else if (!strcmp(command, "upgrade"))
		want(keeper, fd, START_UPGRADE, "");
	else if (!strcmp(command, "remount"))
		want(keeper, fd, START_REMOUNT, json_get_text(call, "options"));
	else
		refuse(fd, "the keeper does not know that command");
	json_object_put(call);
}

void upgrade_interrupt(struct keeper *keeper)
{
	if (keeper->heir.attached && keeper->daemon.link >= 0)
		link_say(keeper->daemon.link, LINK_CARRY_ON);
	kept_dismiss(keeper, &keeper->heir);
}

void upgrade_fail(struct keeper *keeper, const char *format, ...)
{
	char reason[TEXT_MAX];
	va_list args;

	if (keeper->caller < 0)
		return;
	va_start(args, format);
	(void)vsnprintf(reason, sizeof(reason), format, args);
	va_end(args);
	upgrade_interrupt(keeper);
	message(LOG_ERR, "%s: no %s: %s", keeper->board->directory,
		keeper->wanted == START_UPGRADE ? "upgrade" : "remount",
		reason);
	refuse(keeper->caller, reason);
	keeper->caller = -1;
}

static void heir_failed(struct keeper *keeper)
{
	char end[sizeof(keeper->heir.reason) + 32];

	kept_describe_end(&keeper->heir, end, sizeof(end));
	upgrade_fail(keeper, "%s %s; the old daemon carries on",
		     keeper->wanted == START_UPGRADE ? keeper->board->program :
						       "the new daemon",
		     end);
}

void upgrade_tend(struct keeper *keeper)
{
	struct kept *heir = &keeper->heir;

	if (keeper->caller < 0)
		return;
	if (now_ns() > keeper->caller_deadline) {
		upgrade_fail(keeper, "the %s daemon does not answer",
			     heir->attached ? "old" : "new");
	} else if (!heir->pid) {
		if (keeper->daemon.serving_since &&
		    kept_start(keeper, keeper->wanted, heir))
			heir_failed(keeper);
	} else if (process_has_gone(heir->pid_fd)) {
		heir_failed(keeper);
	}
}

void upgrade_note_serving(struct keeper *keeper)
{
	struct board *board = keeper->board;
	struct json_object *object;

	if (keeper->daemon.cause < START_UPGRADE)
		return;
	if (keeper->daemon.cause == START_REMOUNT)
		memcpy(board->options, board->heirs_options,
		       strlen(board->heirs_options) + 1);
	if (keeper->caller < 0)
		return;
	object = json_object_new_object();
	json_add_count(object, "pid", (uint64_t)keeper->daemon.pid);
	json_add_seconds(object, "pause_seconds", board->last_pause_ns);
	json_add_text(object, "version", board->version);
	answer(keeper->caller, object);
	keeper->caller = -1;
}
