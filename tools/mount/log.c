// SPDX-License-Identifier: BSD-3-Clause
#include "tools/mount/log.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "rpc/fs/file-lock.h"
#include "rpc/fs/lasting.h"
#include "tools/common/clock.h"
#include "tools/common/interface.h"
#include "tools/common/memreg.h"
#include "tools/common/message.h"
#include "tools/common/text.h"
#include "tools/common/units.h"
#include "tools/mount/stalls.h"

/* The losses come every few seconds, until someone mends the network. */
#define MTU_ADVICE_NS (600 * NS_PER_SEC)
#define LOCK_ADVICE_NS (60 * NS_PER_SEC)

static bool has_paths(const struct settings *settings)
{
	return rdmanfs_options_given(settings->options, "remoteports") ||
	       rdmanfs_options_given(settings->options, "localports");
}

static void log_event(const struct settings *settings, const char *what,
		      const struct rpcrdma_event *event, uint64_t outage_ns)
{
	if (event->up)
		message(LOG_NOTICE, "%s: %s is back after %s (%s)",
			settings->directory, what,
			format_duration((double)outage_ns).text, event->cause);
	else
		message(LOG_WARNING, "%s: %s is lost (%s); still trying",
			settings->directory, what, event->cause);
}

static void log_mtu(struct mount *mount, const struct rpcrdma_event *event)
{
	struct rpcrdma_connection_info info = { .size = sizeof(info) };
	uint64_t *advised_at = &mount->mtu_advised_at;
	struct interface interface;

	if (event->error != -E2BIG ||
	    (*advised_at && event->time_ns < *advised_at + MTU_ADVICE_NS) ||
	    rpcrdma_connection_info(mount->client, event->connection, &info))
		return;
	*advised_at = event->time_ns;
	interface = interface_with(info.local_address);
	message(LOG_WARNING,
		"%s: large packets between %s and %s seem to be lost; %s",
		mount->settings->directory, info.local_address,
		info.remote_address, advise_on_mtu(&interface).text);
}

void log_connection_event(void *context, const struct rpcrdma_event *event)
{
	struct mount *mount = context;
	const struct settings *settings = mount->settings;
	uint64_t was_lost_at;
	char what[320];

	pthread_mutex_lock(&mount->lock);
	was_lost_at = mount->lost_at;
	if (event->connections_up)
		mount->lost_at = 0;
	else if (!was_lost_at)
		mount->lost_at = event->time_ns;
	pthread_mutex_unlock(&mount->lock);
	stalls_review(mount);
	if (event->up)
		nfs_attachment_note_server(mount->cache->fs);

	if (!was_lost_at == !event->connections_up) {
		(void)snprintf(what, sizeof(what), "server %s",
			       rdmanfs_target_server(settings->target));
		log_event(settings, what, event, event->time_ns - was_lost_at);
	} else if (has_paths(settings)) {
		(void)snprintf(what, sizeof(what), "path %u",
			       event->connection);
		log_event(settings, what, event, event->outage_ns);
	}
	log_mtu(mount, event);
}

void log_memreg(const struct mount *mount)
{
	struct rpcrdma_connection_info info = { .size = sizeof(info) };

	if (memreg_is_chosen(mount->settings->options))
		return;
	for (unsigned int i = 0; info.memreg != RPCRDMA_MEMREG_CALL; i++)
		if (rpcrdma_connection_info(mount->client, i, &info))
			return;
	message(LOG_INFO,
		"%s: " NO_WINDOWS_COST ", which slows it; " NO_WINDOWS_CHOICE,
		mount->settings->directory, info.device);
}

void log_hangup(const char *directory)
{
	message(LOG_NOTICE, "%s: SIGHUP changes nothing; SIGTERM unmounts",
		directory);
}

void log_lost_writes(struct fs_inode *inode, int status)
{
	message(LOG_ERR, "%s: writes to inode %" PRIu64 " may be lost: %s",
		mount_of(inode)->settings->directory, (uint64_t)inode->number,
		strerror(-status));
}

void log_lock_refusal(const struct mount *mount, int status)
{
	static _Atomic uint64_t quiet_until;

	if (status != -ENOLCK || now_ns() < quiet_until)
		return;
	quiet_until = now_ns() + LOCK_ADVICE_NS;
	nfs_lock_explain(mount->cache->fs, status);
	message(LOG_ERR, "%s: %s", mount->settings->directory,
		rdmanfs_last_error());
}

static void log_notice(void *context, const char *text)
{
	const struct mount *mount = context;

	message(LOG_WARNING, "%s: %s", mount->settings->directory, text);
}

void log_lock_notices(struct mount *mount)
{
	nfs_lock_set_notices(mount->cache->fs, log_notice, mount);
}

__attribute__((format(printf, 2, 0))) static void
log_libfuse(enum fuse_log_level level, const char *format, va_list args)
{
	char text[TEXT_MAX];
	size_t length;

	(void)vsnprintf(text, sizeof(text), format, args);
	length = strlen(text);
	if (length && text[length - 1] == '\n')
		text[length - 1] = '\0';
	message((int)level, "%s", text);
}

void log_capture_libfuse(void)
{
	fuse_set_log_func(log_libfuse);
}
