// SPDX-License-Identifier: BSD-3-Clause
/*
 * Attaching blocks, and goes by steps: open a client, let the version attach at
 * the highest minor version that the server takes, walk from the root that it
 * gives to the target, and agree on limits. If NFSv4 fails in a way that NFSv3
 * might not, all is undone and tried again. Each call has a time limit until
 * the last step is over, even with the option "hard".
 */
#include <errno.h>
#include <netinet/in.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "rpc/nfs/attach/attachment.h"
#include "rpc/nfs/attach/plan.h"
#include "rpc/nfs/attach/resume.h"
#include "rpc/nfs/core/error.h"
#include "rpc/nfs/options/options.h"
#include "rpc/nfs/core/request.h"
#include "rpc/nfs/core/support.h"
#include "rpc/nfs/attach/resolve.h"
#include "rpc/nfs/write/budget.h"

#define CALL_TIMEOUT_MS 6000
#define MIN_IO 1024U
#define READDIR_BYTES (64U << 10)

int rdmanfs_connect(const struct rdmanfs_target *target,
		    const struct rdmanfs_options *options,
		    struct rpcrdma_client **client)
{
	struct nfs_plan plan;
	int rc = nfs_plan_make(target, options, &plan);

	if (!rc)
		rc = nfs_plan_open(&plan, plan.choices[0].version->number, 0,
				   client);
	if (rc == -EPROTONOSUPPORT && plan.count > 1)
		rc = nfs_plan_open(&plan, plan.choices[1].version->number, 0,
				   client);
	rdmanfs_options_destroy(plan.options);
	return rc;
}

static int negotiate_minor_version(struct rdmanfs *fs,
				   const struct nfs_choice *choice,
				   struct nfs_attach *attach)
{
	int rc;

	fs->minor_version = choice->highest;
	while ((rc = fs->version->attach(fs, attach)) == -EPROTONOSUPPORT &&
	       fs->minor_version > choice->lowest)
		fs->minor_version--;
	fs->version_attached = !rc;
	return rc;
}

/* Goes from the parent into the target itself, if that is a directory. */
static const char *enter(struct rdmanfs *fs, const char *name)
{
	struct rdmanfs_result found = { .size = sizeof(found) };

	if (!*name || rdmanfs_lookup(fs, &fs->root, name, &found, NULL) ||
	    !S_ISDIR(found.object.attr.mode))
		return name;
	fs->root = found.fh;
	return "";
}

static bool uses_high_port(struct rdmanfs *fs)
{
	struct rpcrdma_connection_info info = { .size = sizeof(info) };

	return !rpcrdma_connection_info(fs->client, 0, &info) &&
	       info.proto == RPCRDMA_PROTO_TCP &&
	       info.local_port >= IPPORT_RESERVED;
}

static int explain(int rc, struct rdmanfs *fs, const struct nfs_attach *attach)
{
	const char *server = attach->config->server, *path = attach->path;
	const char *hint = uses_high_port(fs) ? NFS_HIGH_PORT_HINT : "";

	/* An NFSv4 server may hide an export from a port that it refuses. */
	if (rc == -ENOENT)
		return nfs_fail(rc, "%s has no export or directory %s%s",
				server, path, attach->covered ? "" : hint);
	if (rc == -EACCES || rc == -EPERM)
		return nfs_fail(rc, "access to %s denied by %s%s", path, server,
				hint);
	return nfs_fail(rc, "cannot attach %s on %s: %s", path, server,
			strerror(-rc));
}

static int find_root(struct rdmanfs *fs, const struct nfs_attach *attach)
{
	const char *rest = attach->path + attach->covered;
	const char *slash = strrchr(rest, '/');
	const char *last = slash ? slash + 1 : rest;
	struct rdmanfs_result found;
	int rc;

	fs->top = fs->root;
	fs->top_path = strndup(attach->path, attach->covered);
	if (!fs->top_path)
		return nfs_fail(-ENOMEM, "out of memory");
	rc = nfs_walk(fs, &fs->top, rest,
		      attach->above ? (size_t)(last - rest) : strlen(rest),
		      &found);
	if (!rc && !S_ISDIR(found.object.attr.mode))
		rc = -ENOTDIR;
	if (rc)
		return explain(rc, fs, attach);
	fs->root = found.fh;
	fs->subpath = strdup(attach->above ? enter(fs, last) : "");
	return fs->subpath ? 0 : nfs_fail(-ENOMEM, "out of memory");
}

static void lower(uint32_t *limit, uint32_t value)
{
	if (value && value < *limit)
		*limit = value;
}

static void got_limits(struct nfs_op *op, int status)
{
	*nfs_request_of(op)->limits = op->limits;
	nfs_request_finish(op, status);
}

static int ask_limits(struct rdmanfs *fs, struct nfs_limits *limits)
{
	struct nfs_request *request;
	int rc;

	rc = nfs_request_on_handle(fs, NFS_LIMITS, &fs->root, NULL, NULL,
				   &request);
	if (rc)
		return rc;
	request->op.limits = (struct nfs_limits){ 0 };
	request->op.done = got_limits;
	request->limits = limits;
	return nfs_request_run(request, nfs_request_start);
}

/* Whole pages keep large transfers aligned. */
static uint32_t whole_pages(uint32_t size)
{
	return size < 4096 ? size : size & ~4095U;
}

/* Calls can take turns at locked memory, but each must fit by itself. */
static void fit_locked_memory(struct rdmanfs *fs)
{
	size_t share = MAX(rpcrdma_memlock_for_calls(fs->client), MIN_IO);
	struct nfs_limits *limits = &fs->limits;

	limits->rsize = MIN(limits->rsize, share);
	limits->wsize = MIN(limits->wsize, share);
}

static int agree_limits(struct rdmanfs *fs, const char *server)
{
	struct nfs_limits *ours = &fs->limits, theirs;
	int rc = ask_limits(fs, &theirs);

	if (rc)
		return nfs_fail(rc, "%s does not tell the export's limits: %s",
				server, strerror(-rc));
	lower(&ours->rsize, theirs.rsize);
	lower(&ours->wsize, theirs.wsize);
	if (MIN(ours->rsize, ours->wsize) < MIN_IO)
		return nfs_fail(
			-EPROTO,
			"%s reads or writes only %u bytes at a time; the least we take is %u",
			server, MIN(ours->rsize, ours->wsize), MIN_IO);
	lower(&ours->rsize, rdmanfs_options_number(fs->options, "rsize"));
	lower(&ours->wsize, rdmanfs_options_number(fs->options, "wsize"));
	if (rdmanfs_options_number(fs->options, "rdma") > 0)
		fit_locked_memory(fs);
	ours->rsize = whole_pages(ours->rsize);
	ours->wsize = whole_pages(ours->wsize);
	lower(&ours->readdir_size, theirs.readdir_size);
	lower(&ours->name_max, theirs.name_max);
	lower(&ours->link_max, theirs.link_max);
	if (theirs.max_file_size)
		ours->max_file_size =
			MIN(ours->max_file_size, theirs.max_file_size);
	nfs_options_set_version(fs->options, fs->version->number,
				fs->minor_version);
	nfs_options_set_sizes(fs->options, ours->rsize, ours->wsize);
	return 0;
}

static int attach_version(const struct nfs_plan *plan,
			  const struct nfs_choice *choice,
			  struct nfs_attach *attach, struct rdmanfs **attached)
{
	const struct nfs_version *version = choice->version;
	struct rdmanfs *fs = nfs_attachment_create(version, plan->options);
	int rc;

	if (!fs)
		return nfs_fail(-ENOMEM, "out of memory");
	fs->limits = (struct nfs_limits){
		.rsize = NFS_MAX_IO,
		.wsize = NFS_MAX_IO,
		.readdir_size = READDIR_BYTES,
		.name_max = RDMANFS_MAX_NAME,
		.link_max = UINT32_MAX,
		.max_file_size = INT64_MAX,
	};
	fs->timeout_ms = CALL_TIMEOUT_MS;
	fs->ledger = plan->ledger;
	fs->hard = plan->config.recovery == RPCRDMA_HARD;
	fs->resvport = plan->config.resvport;
	attach->covered = 0;
	rc = nfs_plan_open(plan, version->number, version->client_flags,
			   &fs->client);
	if (!rc && nfs_budget_create(fs))
		rc = nfs_fail(-ENOMEM, "out of memory");
	rc = rc ?: negotiate_minor_version(fs, choice, attach);
	rc = rc ?: find_root(fs, attach);
	nfs_support_forget_objects(fs);
	rc = rc ?: agree_limits(fs, plan->config.server);
	if (!rc && fs->ledger)
		rc = nfs_attachment_record(fs, plan->config.remoteports);
	if (rc)
		return nfs_attachment_discard(fs, rc);
	fs->timeout_ms = 0;
	*attached = fs;
	return 0;
}

/*
 * A server may speak NFSv4 and yet export a path only by NFSv3. If both fail,
 * the first answer stands, unless it was only about the version, or mountd
 * denies access: NFSv4 hides the exports that are not for us.
 */
static int attach_any(const struct nfs_plan *plan, struct nfs_attach *attach,
		      struct rdmanfs **fs)
{
	int first = attach_version(plan, &plan->choices[0], attach, fs);
	char *why;
	int rc;

	if (plan->count == 1 ||
	    (first != -EPROTONOSUPPORT && first != -ENOENT &&
	     first != -EACCES && first != -EPERM))
		return first;
	why = strdup(rdmanfs_last_error());
	rc = attach_version(plan, &plan->choices[1], attach, fs);
	if (rc && rc != -EACCES && why && first != -EPROTONOSUPPORT)
		rc = nfs_fail(first, "%s", why);
	free(why);
	return rc;
}

static int attach_with(struct rpcrdma_context *context, struct ledger *ledger,
		       const struct rdmanfs_target *target,
		       const struct rdmanfs_options *options,
		       unsigned int flags, struct rdmanfs **fs)
{
	struct nfs_plan plan;
	struct nfs_attach attach = {
		.config = &plan.config,
		.path = rdmanfs_target_path(target),
		.above = flags & RDMANFS_ATTACH_ABOVE,
	};
	int rc;

	if (flags & ~RDMANFS_ATTACH_ABOVE)
		return nfs_fail(-EINVAL, "unknown attach flags %#x", flags);
	if (!attach.path)
		return nfs_fail(-EINVAL,
				"%s names no export: write SERVER:/EXPORT",
				rdmanfs_target_server(target));
	rc = nfs_plan_make(target, options, &plan);
	plan.config.context = context;
	plan.ledger = ledger;
	rc = rc ?: attach_any(&plan, &attach, fs);
	rdmanfs_options_destroy(plan.options);
	return rc;
}

int nfs_attach_recorded(const struct rdmanfs_target *target,
			const struct rdmanfs_options *options,
			struct ledger *ledger, struct rdmanfs **fs)
{
	return attach_with(NULL, ledger, target, options, 0, fs);
}

int rdmanfs_attach_in(struct rpcrdma_context *context,
		      const struct rdmanfs_target *target,
		      const struct rdmanfs_options *options, unsigned int flags,
		      struct rdmanfs **fs)
{
	return attach_with(context, NULL, target, options, flags, fs);
}

int rdmanfs_attach(const struct rdmanfs_target *target,
		   const struct rdmanfs_options *options, unsigned int flags,
		   struct rdmanfs **fs)
{
	return rdmanfs_attach_in(NULL, target, options, flags, fs);
}
