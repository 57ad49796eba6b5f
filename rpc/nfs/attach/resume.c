// SPDX-License-Identifier: BSD-3-Clause
#include "rpc/nfs/attach/resume.h"

#include <stdio.h>
#include <stdlib.h>

#include "rpc/nfs/attach/attachment.h"
#include "rpc/nfs/attach/plan.h"
#include "rpc/nfs/core/error.h"
#include "rpc/nfs/core/inode.h"
#include "rpc/nfs/options/options.h"
#include "rpc/nfs/write/budget.h"
#include "rpc/nfs/write/replay.h"

static struct ledger_attachment *record_in(const struct ledger *ledger)
{
	return ledger_at(ledger, ledger_root(ledger), LEDGER_ATTACHMENT,
			 sizeof(struct ledger_attachment));
}

struct ledger_attachment *nfs_attachment_record_of(const struct rdmanfs *fs)
{
	return fs->ledger ? record_in(fs->ledger) : NULL;
}

void nfs_attachment_note_server(struct rdmanfs *fs)
{
	struct ledger_attachment *record = nfs_attachment_record_of(fs);
	struct rpcrdma_connection_info info = { .size = sizeof(info) };
	uint8_t next = !record->current_address;

	for (unsigned int i = 0; !info.up; i++)
		if (rpcrdma_connection_info(fs->client, i, &info))
			return;
	memcpy(record->addresses[next], info.remote_address,
	       sizeof(record->addresses[next]));
	ledger_fence();
	record->current_address = next;
}

int nfs_attachment_record(struct rdmanfs *fs, const char *remoteports)
{
	size_t length = remoteports ? strlen(remoteports) : 0;
	struct ledger_attachment *record =
		ledger_add(fs->ledger, sizeof(*record) + length + 1);

	if (!record)
		return nfs_fail(-ENOMEM, "out of memory");
	record->version = (uint8_t)fs->version->number;
	record->minor_version = (uint8_t)fs->minor_version;
	record->rsize = fs->limits.rsize;
	record->wsize = fs->limits.wsize;
	record->readdir_size = fs->limits.readdir_size;
	record->name_max = fs->limits.name_max;
	record->link_max = fs->limits.link_max;
	record->max_file_size = fs->limits.max_file_size;
	record->root = fs->root;
	if (remoteports)
		memcpy(record->remoteports, remoteports, length + 1);
	ledger_publish(record, LEDGER_ATTACHMENT);
	ledger_set_root(fs->ledger, record);
	nfs_attachment_note_server(fs);
	return 0;
}

ledger_ref nfs_file_state_record(const struct rdmanfs_file *file)
{
	const struct nfs_version *version = file->fs->version;

	return version->state_record ? version->state_record(file) : 0;
}

static const char *address_in(const struct ledger_attachment *record)
{
	return record->addresses[!!record->current_address];
}

static bool is_whole(const struct ledger *ledger,
		     const struct ledger_attachment *record)
{
	return record && ledger_handle_is_whole(&record->root) &&
	       record->rsize && record->rsize <= NFS_MAX_IO && record->wsize &&
	       record->wsize <= NFS_MAX_IO &&
	       ledger_text_is_whole(ledger, record, address_in(record)) &&
	       ledger_text_is_whole(ledger, record, record->remoteports);
}

/* The options may give a name, which may have come to mean another server. */
static int plan_as_before(const struct rdmanfs_target *target,
			  const struct rdmanfs_options *options,
			  const struct ledger_attachment *record,
			  struct nfs_plan *plan)
{
	struct rdmanfs_options *pinned = NULL;
	char *list = NULL;
	int rc = rdmanfs_options_copy(options, &pinned);

	if (!rc && *record->remoteports)
		rc = asprintf(&list, "remoteports=%s", record->remoteports) <
				     0 ?
			     -ENOMEM :
			     rdmanfs_options_parse(pinned, list);
	rc = rc ?: nfs_plan_make(target, pinned, plan);
	rdmanfs_options_destroy(pinned);
	free(list);
	if (*address_in(record))
		plan->config.server = address_in(record);
	return rc;
}

static int take_limits(struct rdmanfs *fs,
		       const struct ledger_attachment *record)
{
	fs->minor_version = record->minor_version;
	fs->limits = (struct nfs_limits){
		.rsize = record->rsize,
		.wsize = record->wsize,
		.readdir_size = record->readdir_size,
		.name_max = record->name_max,
		.link_max = record->link_max,
		.max_file_size = record->max_file_size,
	};
	fs->root = record->root;
	fs->top = record->root;
	fs->top_path = strdup("");
	fs->subpath = strdup("");
	nfs_options_set_version(fs->options, record->version,
				record->minor_version);
	nfs_options_set_sizes(fs->options, record->rsize, record->wsize);
	if (!fs->top_path || !fs->subpath || nfs_budget_create(fs))
		return nfs_fail(-ENOMEM, "out of memory");
	return 0;
}

static int reconnect(const struct nfs_plan *plan,
		     const struct ledger_attachment *record,
		     struct rdmanfs **attached)
{
	const struct nfs_version *version =
		record->version == 3 ? &nfs3_version : &nfs4_version;
	struct rdmanfs *fs = nfs_attachment_create(version, plan->options);
	int rc;

	if (!fs)
		return nfs_fail(-ENOMEM, "out of memory");
	fs->ledger = plan->ledger;
	fs->hard = plan->config.recovery == RPCRDMA_HARD;
	fs->resvport = plan->config.resvport;
	rc = nfs_plan_open(plan, version->number, version->client_flags, &fs->client) ?:
		     take_limits(fs, record);
	if (rc)
		return nfs_attachment_discard(fs, rc);
	*attached = fs;
	return 0;
}

int nfs_reconnect(const struct rdmanfs_target *target,
		  const struct rdmanfs_options *options, struct ledger *ledger,
		  unsigned int patience_ms, struct rdmanfs **fs)
{
	const struct ledger_attachment *record = record_in(ledger);
	struct nfs_plan plan = { 0 };
	int rc;

	if (!is_whole(ledger, record))
		return nfs_fail(-EBADMSG, "the ledger has no attachment");
	rc = plan_as_before(target, options, record, &plan);
	plan.ledger = ledger;
	plan.config.open_timeout_ms = patience_ms;
	if (patience_ms)
		plan.config.flags |= RPCRDMA_OPEN_UNCONNECTED;
	rc = rc ?: reconnect(&plan, record, fs);
	rdmanfs_options_destroy(plan.options);
	return rc;
}

int nfs_resume_begin(struct rdmanfs *fs)
{
	return fs->version->inherit(fs);
}

struct rdmanfs_file *nfs_file_adopt(struct rdmanfs *fs,
				    const struct rdmanfs_fh *fh, int access,
				    const struct rpcrdma_cred *cred,
				    ledger_ref record, ledger_ref state_record)
{
	struct rdmanfs_file *file = nfs_file_create(fs, access, cred);

	if (!file)
		return NULL;
	file->cached = true;
	file->record = record;
	if (nfs_file_bind(file, fh) ||
	    (fs->version->adopt && fs->version->adopt(file, state_record))) {
		nfs_file_destroy(file);
		return NULL;
	}
	nfs_file_publish(file);
	return file;
}

int nfs_resume_end(struct rdmanfs *fs, const struct nfs_heirs *files,
		   nfs_locked_fn locked, void *context)
{
	const struct nfs_version *version = fs->version;
	int rc = version->resume ? version->resume(fs, files, locked, context) :
				   0;

	fs->version_attached = !rc;
	return rc ?: nfs_writes_replay(fs, files);
}
