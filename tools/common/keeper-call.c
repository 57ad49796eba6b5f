// SPDX-License-Identifier: BSD-3-Clause
/* A call is one JSON object each way, and each side ends its own by closing. */
#include "tools/common/keeper-call.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "tools/common/clock.h"
#include "tools/common/message.h"
#include "tools/common/rendezvous.h"
#include "tools/common/status.h"

#define COMMAND_SECONDS 60
#define SUCCESSOR_NS (2 * NS_PER_SEC)
/* A mount is in the table a moment before anything listens for it. */
#define NEWBORN_NS (200 * NS_PER_MS)
#define PAUSE_NS (20 * NS_PER_MS)

static int call(const struct mount_entry *mount, const char *command,
		const char *options, int seconds, struct json_object **answer)
{
	int rc, fd = rendezvous_connect(RENDEZVOUS_KEEPER, mount->device,
					mount->owner);
	struct json_object *request;
	const char *text;

	*answer = NULL;
	if (fd < 0)
		return fd;
	request = json_object_new_object();
	json_add_text(request, "command", command);
	if (options)
		json_add_text(request, "options", options);
	text = json_object_to_json_string_ext(request, JSON_C_TO_STRING_PLAIN);
	/* If it fails, so does the receiving. */
	send(fd, text, strlen(text), MSG_NOSIGNAL);
	shutdown(fd, SHUT_WR);
	json_object_put(request);
	rc = rendezvous_receive(fd, mount->owner, seconds, answer);
	close(fd);
	return rc;
}

static bool is_absent(int error)
{
	return error == -ESRCH || error == -ECONNRESET;
}

int keeper_await_report(const struct mount_entry *mount,
			struct json_object **report)
{
	uint64_t start = now_ns();

	for (;; sleep_until(now_ns() + PAUSE_NS)) {
		int rc = status_fetch(mount->device, mount->owner, report);
		int keeper;

		if (!is_absent(rc) && rc != -ETIMEDOUT)
			return rc;
		keeper = call(mount, "status", NULL, STATUS_SECONDS, report);
		if (rc == -ETIMEDOUT)
			return rc;
		if (is_absent(keeper)) {
			if (now_ns() - start >= NEWBORN_NS)
				return -ESRCH;
		} else if (keeper && keeper != -EACCES) {
			return keeper;
		} else if (now_ns() - start >= SUCCESSOR_NS) {
			return -EAGAIN;
		}
		json_object_put(*report);
	}
}

const char *keeper_explain(int error)
{
	switch (-error) {
	case EACCES:
		return "only the mount's owner or root may ask its daemon";
	case EAGAIN:
		return "the mount's keeper is starting a new daemon";
	case ESRCH:
		return "the mount is dead: its daemon has ended";
	case ETIMEDOUT:
		return "the mount's daemon does not answer";
	case EXDEV:
		return "the mount's daemon is in another network namespace, which only root may enter";
	default:
		return strerror(-error);
	}
}

bool keeper_is_in(const struct json_object *report)
{
	return json_object_object_get(report, "mount_id");
}

/* A daemon replaces a keeper that has been killed. */
static const char *await_keeper(const struct mount_entry *mount)
{
	struct json_object *report;
	int rc = keeper_await_report(mount, &report);
	bool expected = keeper_is_in(report);
	uint64_t deadline = now_ns() + SUCCESSOR_NS;

	json_object_put(report);
	if (rc && !expected)
		return keeper_explain(rc);
	if (!expected)
		return "the mount has no keeper, since an older release made it: unmount it and mount it again";
	while (call(mount, "status", NULL, STATUS_SECONDS, &report)) {
		if (now_ns() >= deadline)
			return "the mount's keeper has ended";
		sleep_until(now_ns() + PAUSE_NS);
	}
	json_object_put(report);
	return NULL;
}

int keeper_command(const struct mount_entry *mount, const char *command,
		   const char *options, struct json_object **answer)
{
	int rc = call(mount, command, options, COMMAND_SECONDS, answer);
	const char *why = rc == -ESRCH ? await_keeper(mount) : NULL;

	if (rc == -ESRCH && !why)
		rc = call(mount, command, options, COMMAND_SECONDS, answer);
	if (!rc && !json_object_object_get(*answer, "error"))
		return 0;
	if (!rc)
		why = json_get_text(*answer, "error");
	else if (rc == -ETIMEDOUT || rc == -ECONNRESET)
		why = "the mount's keeper gave no answer, and may yet act";
	return fail(rc ?: -EIO, "%s: %s", mount->directory,
		    why ?: keeper_explain(rc));
}
