// SPDX-License-Identifier: BSD-3-Clause
#include "xprt/background.h"

#include <errno.h>
#include <linux/rtnetlink.h>
#include <pthread.h>
#include <string.h>

#include "xprt/conn.h"
#include "xprt/fork.h"
#include "xprt/netlink.h"
#include "xprt/worker.h"

static pthread_mutex_t users_lock = PTHREAD_MUTEX_INITIALIZER;
static unsigned int users;

static void recheck(struct conn *conn, void *unused)
{
	(void)unused;
	conn_recheck(conn);
}

static void links_changed(void)
{
	conn_for_each(recheck, NULL);
}

static struct netlink_listener links = {
	.bus = NETLINK_ROUTE,
	.groups = RTMGRP_LINK,
	.notify = links_changed,
};

static int start_threads(void)
{
	int rc = loop_start();

	if (rc)
		return rc;
	rc = workers_start();
	if (rc)
		loop_stop();
	return rc;
}

static void stop_threads(void)
{
	workers_stop();
	loop_stop();
}

static int background_start(struct cause *cause)
{
	int rc = start_threads();

	if (rc)
		return cause_set(cause, rc,
				 "cannot start the library's threads: %s",
				 strerror(-rc));
	rc = netlink_listen(&links, cause);
	if (rc)
		stop_threads();
	return rc;
}

int background_get(struct cause *cause)
{
	int rc;

	fork_handle_rcu();
	pthread_mutex_lock(&users_lock);
	rc = users ? 0 : background_start(cause);
	if (!rc)
		users++;
	pthread_mutex_unlock(&users_lock);
	return rc;
}

void background_keep(void)
{
	pthread_mutex_lock(&users_lock);
	users++;
	pthread_mutex_unlock(&users_lock);
}

void background_put(void)
{
	pthread_mutex_lock(&users_lock);
	if (!--users) {
		netlink_close(&links);
		stop_threads();
	}
	pthread_mutex_unlock(&users_lock);
}

static void forget_users(void)
{
	pthread_mutex_init(&users_lock, NULL);
	users = 0;
}
AFTER_FORK_IN_CHILD(forget_users)
