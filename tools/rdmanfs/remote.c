// SPDX-License-Identifier: BSD-3-Clause
#include "tools/rdmanfs/remote.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "tools/common/message.h"
#include "tools/common/units.h"
#include "tools/common/util.h"

#define MAX_EXPORTS 16
#define EMPTY_DIR_BYTES 4096 /* at most */
/* Each connection locks memory. Below this, keep only what one copy needs. */
#define AMPLE_MEMLOCK ((size_t)1 << 30)

struct export_tree {
	struct export_tree *earlier;
	struct rdmanfs_fs *fs;
	struct rdmanfs_target *target; /* the one that it was made for */
	const char *_Atomic name; /* of the latest target in it */
	unsigned int users;
};

int fail_on(const char *name, int error)
{
	return fail(EXIT_FAILURE, "%s: %s", name, strerror(-error));
}

/* A hard call waits for ever, so say why nothing is moving. */
static void report_outage(void *context, const struct rpcrdma_event *event)
{
	const struct export_tree *tree = context;

	if (!event->connections_up)
		message(LOG_WARNING, "%s: server lost (%s), still trying",
			tree->name, event->cause);
	else if (event->up && event->connections_up == 1)
		message(LOG_NOTICE, "%s: server is back after %s", tree->name,
			format_duration((double)event->outage_ns).text);
}

static struct rpcrdma_client *client_of(const struct rdmanfs_fs *fs)
{
	return rdmanfs_client(rdmanfs_fs_attachment(fs));
}

void exports_init(struct exports *exports, const struct invocation *invocation)
{
	bool scarce = rdmanfs_options_number(invocation->options, "rdma") > 0 &&
		      rpcrdma_memlock_limit() < AMPLE_MEMLOCK;

	*exports = (struct exports){ .options = invocation->option_list,
				     .most = scarce ? 2 : MAX_EXPORTS };
}

/* Disconnects those that are not in use, but for the latest few. */
static int trim(struct exports *exports, unsigned int keep)
{
	struct export_tree **link = &exports->latest, *tree;
	int status = 0;

	for (tree = *link; tree; tree = tree->earlier)
		keep -= keep && tree->users;
	while ((tree = *link)) {
		int rc;

		if (tree->users || keep) {
			keep -= !tree->users;
			link = &tree->earlier;
			continue;
		}
		*link = tree->earlier;
		rpcrdma_set_event_callback(client_of(tree->fs), NULL, NULL);
		rc = rdmanfs_fs_disconnect(tree->fs);
		if (rc)
			status = fail_on(tree->name, rc);
		rdmanfs_target_destroy(tree->target);
		free(tree);
	}
	return status;
}

int exports_close(struct exports *exports)
{
	return trim(exports, 0);
}

/* The target's path from the export's root; NULL if it is not below that. */
static const char *path_in(const struct export_tree *tree,
			   const struct rdmanfs_target *target)
{
	const char *root = rdmanfs_fs_root_path(tree->fs);
	const char *path = rdmanfs_target_path(target);
	size_t length = strlen(root);

	if (strncmp(path, root, length) != 0)
		return NULL;
	if (!path[length])
		return "/";
	return path[length] == '/' ? path + length : NULL;
}

/*
 * The path may lead into another export, which NFSv3 does not enter: it shows
 * the empty mount point. So only finding something there counts.
 */
static bool holds(const struct export_tree *tree,
		  const struct rdmanfs_target *target)
{
	const char *path = path_in(tree, target);
	struct rdmanfs_fs_listing *listing = NULL;
	struct stat found;
	int count;

	if (!path || strstr(path, "/../") ||
	    rdmanfs_target_port(target) != rdmanfs_target_port(tree->target) ||
	    strcmp(rdmanfs_target_server(target),
		   rdmanfs_target_server(tree->target)) != 0 ||
	    !strcmp(basename(path), "..") ||
	    rdmanfs_fs_stat(tree->fs, path, &found, NULL))
		return false;
	if (!S_ISDIR(found.st_mode) || found.st_size > EMPTY_DIR_BYTES)
		return true;
	count = rdmanfs_fs_list(tree->fs, path, RDMANFS_FS_UNCACHED, &listing,
				NULL);
	rdmanfs_fs_listing_destroy(listing);
	return count > 0;
}

/* It keeps the target. NULL after an error, which it has reported. */
static struct export_tree *add_export(struct exports *exports, const char *name,
				      struct rdmanfs_target *target)
{
	struct export_tree *tree;

	if (trim(exports, exports->most - 1))
		return NULL;
	tree = calloc(1, sizeof(*tree));
	if (!tree || rdmanfs_fs_connect(name, exports->options,
					RDMANFS_FS_ABOVE, &tree->fs)) {
		fail(EXIT_FAILURE, "%s",
		     tree ? rdmanfs_last_error() : "out of memory");
		free(tree);
		return NULL;
	}
	tree->target = target;
	tree->earlier = exports->latest;
	exports->latest = tree;
	rpcrdma_set_event_callback(client_of(tree->fs), report_outage, tree);
	return tree;
}

static int join(struct remote *remote, struct export_tree *tree,
		const struct rdmanfs_target *target)
{
	const char *path = path_in(tree, target);

	tree->users++;
	tree->name = remote->name;
	remote->tree = tree;
	remote->fs = tree->fs;
	remote->path = path ? strdup(path) : NULL;
	return remote->path ? 0 : fail_on(remote->name, -ENOMEM);
}

int remote_open(struct remote *remote, const char *name,
		struct exports *exports)
{
	struct export_tree *tree = exports->latest;
	struct rdmanfs_target *target;
	int status;

	*remote = (struct remote){ .name = name };
	if (rdmanfs_target_parse(name, &target))
		return fail(EXIT_USAGE, "%s", rdmanfs_last_error());
	if (!rdmanfs_target_path(target)) {
		rdmanfs_target_destroy(target);
		return fail(EXIT_USAGE, "'%s' has no path; write SERVER:/PATH",
			    name);
	}
	while (tree && !holds(tree, target))
		tree = tree->earlier;
	tree = tree ?: add_export(exports, name, target);
	status = tree ? join(remote, tree, target) : EXIT_FAILURE;
	if (!tree || tree->target != target)
		rdmanfs_target_destroy(target);
	return status;
}

int remote_find(struct remote *remote, const char *name,
		struct exports *exports, struct stat *found)
{
	int status = remote_open(remote, name, exports);
	int rc;

	if (status)
		return status;
	rc = rdmanfs_fs_stat(remote->fs, remote->path, found, NULL);
	return rc ? fail_on(name, rc) : 0;
}

char *remote_path_beside(const struct remote *remote, const char *name)
{
	struct rdmanfs_target *target;
	char *path = NULL;

	if (rdmanfs_target_parse(name, &target))
		return NULL;
	if (rdmanfs_target_path(target) && holds(remote->tree, target)) {
		remote->tree->name = name;
		path = strdup(path_in(remote->tree, target));
	}
	rdmanfs_target_destroy(target);
	return path;
}

void remote_close(struct remote *remote)
{
	if (remote->tree)
		remote->tree->users--;
	free(remote->path);
}

static void pending_complete(void *context, int status)
{
	struct pending *pending = context;

	pending->status = status;
	rpcrdma_wake(client_of(pending->fs), &pending->done);
}

const struct rdmanfs_fs_call *pending_prepare(struct pending *pending,
					      struct rdmanfs_fs *fs)
{
	*pending = (struct pending){
		.call = { .size = sizeof(pending->call),
			  .done = pending_complete,
			  .context = pending },
		.fs = fs,
	};
	return &pending->call;
}

void pending_submitted(struct pending *pending, int rc)
{
	if (rc)
		pending_complete(pending, rc);
}

int pending_wait(struct pending *pending)
{
	rpcrdma_wait(client_of(pending->fs), &pending->done, -1);
	return pending->status;
}
