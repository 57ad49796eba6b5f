// SPDX-License-Identifier: BSD-3-Clause
#include "tools/mount/attach.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "rpc/fs/lasting.h"
#include "tools/common/clock.h"
#include "tools/common/message.h"

#define MAX_RETRY_PAUSE_NS (10 * NS_PER_SEC)
/* After a crash, callers are better off waiting in a daemon than for one. */
#define RESTART_PATIENCE_MS 400

/* nfs(5): "retry" is for a server that is not there yet. */
static bool worth_retrying(const struct settings *settings, int rc)
{
	bool background = settings_flag(settings, "bg");

	switch (-rc) {
	case ECONNREFUSED:
	case ECONNRESET:
	case EHOSTUNREACH:
	case ENETUNREACH:
	case ETIMEDOUT:
		return true;
	case ENODEV: /* an adapter may come later, but hardly without its
			drivers */
		return background ||
		       rdmanfs_options_given(settings->options, "retry") ||
		       !access("/sys/class/infiniband", F_OK);
	case ENXIO: /* at boot, the resolver may come later */
		return background;
	default:
		return false;
	}
}

static int keep_trying(const struct mount *mount,
		       void (*go_to_background)(const struct mount *mount),
		       struct rdmanfs **fs)
{
	const struct settings *settings = mount->settings;
	int64_t minutes = rdmanfs_options_number(settings->options, "retry");
	bool background = settings_flag(settings, "bg");
	uint64_t start = now_ns(), pause = NS_PER_SEC / 2;

	for (bool first = true;; first = false) {
		int rc = nfs_attach_recorded(
			settings->target, settings->options, mount->ledger, fs);

		if (!rc)
			return 0;
		if (!worth_retrying(settings, rc) ||
		    (now_ns() - start) / NS_PER_SEC / 60 >= (uint64_t)minutes)
			return fail(rc, "%s", rdmanfs_last_error());
		if (first)
			message(LOG_WARNING, "%s; retrying%s for %lld min",
				rdmanfs_last_error(),
				background ? " in the background" : "",
				(long long)minutes);
		if (background)
			go_to_background(mount);
		sleep_until(now_ns() + pause);
		pause = MIN(2 * pause, MAX_RETRY_PAUSE_NS);
	}
}

/* Until there is a mount, the keeper's end or a signal is simply ours. */
int attach_first(const struct mount *mount,
		 void (*go_to_background)(const struct mount *mount),
		 struct rdmanfs **fs)
{
	sigset_t stop;
	int rc = ledger_take_over(mount->ledger);

	if (rc)
		return fail(rc, "cannot use shared memory: %s", strerror(-rc));
	sigemptyset(&stop);
	sigaddset(&stop, SIGTERM);
	sigaddset(&stop, SIGINT);
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	pthread_sigmask(SIG_UNBLOCK, &stop, NULL);
	rc = keep_trying(mount, go_to_background, fs);
	pthread_sigmask(SIG_BLOCK, &stop, NULL);
	prctl(PR_SET_PDEATHSIG, 0);
	return rc;
}

int attach_again(const struct mount *mount, bool is_heir, struct rdmanfs **fs)
{
	const struct settings *settings = mount->settings;
	int rc = nfs_reconnect(settings->target, settings->options,
			       mount->ledger, is_heir ? 0 : RESTART_PATIENCE_MS,
			       fs);

	return rc ? fail(rc, "%s", rdmanfs_last_error()) : 0;
}
