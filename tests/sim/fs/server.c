// SPDX-License-Identifier: BSD-3-Clause
/* Each procedure writes its whole reply and returns 0, or returns a failure. */
#include "tests/sim/fs/server.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>
#include <urcu/compiler.h>

#include "tests/sim/server/export.h"

/* Apart from its name, with attributes and a handle. */
#define ENTRY_BYTES (28 + NFS3_POST_OP_BYTES + 12)

struct failure {
	uint32_t status;
	unsigned int after;
	unsigned int times;
};

/* A directory, as it was before the call, and a name in it. */
struct place {
	struct tree_node *dir;
	struct tree_node before;
	struct tree_node *node;
	char name[NAME_MAX + 1];
};

struct server server;

/* Under the tree's lock */
static struct failure failures[NFS3_PROCEDURES];
static struct sim_call *call;
static struct rpcrdma_cred caller;
static unsigned int served;

/* Arguments and results */

static uint32_t get(void)
{
	uint32_t word = 0;

	if (!xdr_uint32_t(&call->args, &word))
		sim_violation("a call ends early");
	return word;
}

/* Offsets and cookies are small here. */
static uint32_t get64(void)
{
	if (get())
		sim_violation("an offset or a cookie that is too large");
	return get();
}

/* libtirpc would put the padding in a static buffer that the client reads. */
static void get_bytes(XDR *xdrs, char *bytes, uint32_t count)
{
	char padding[BYTES_PER_XDR_UNIT];

	XDR_GETBYTES(xdrs, bytes, count);
	XDR_GETBYTES(xdrs, padding, -count % sizeof(padding));
}

static void get_text(XDR *xdrs, char *text, uint32_t most)
{
	uint32_t length = 0;

	xdr_uint32_t(xdrs, &length);
	length = MIN(length, most);
	get_bytes(xdrs, text, length);
	text[length] = '\0';
}

static void get_caller(const struct opaque_auth *cred)
{
	char machine[MAX_MACHINE_NAME + 1];
	uint32_t stamp, *groups = caller.groups;
	XDR xdrs;

	xdrmem_create(&xdrs, cred->oa_base, cred->oa_length, XDR_DECODE);
	xdr_uint32_t(&xdrs, &stamp);
	get_text(&xdrs, machine, MAX_MACHINE_NAME);
	xdr_uint32_t(&xdrs, &caller.uid);
	xdr_uint32_t(&xdrs, &caller.gid);
	xdr_array(&xdrs, (char **)&groups, &caller.ngroups, RPCRDMA_MAX_GROUPS,
		  sizeof(*groups), (xdrproc_t)xdr_uint32_t);
}

static struct tree_node *get_node(void)
{
	get();
	return node_numbered(get() - SIM_EXPORT_ROOT);
}

static uint32_t get_place(struct place *place)
{
	place->dir = get_node();
	get_text(&call->args, place->name, NAME_MAX);
	if (!place->dir)
		return NFS3ERR_STALE;
	place->before = *place->dir;
	place->node = node_find(place->dir, place->name);
	return S_ISDIR(place->dir->mode) ? NFS3_OK : ENOTDIR;
}

static void put(const uint32_t *words, size_t count)
{
	for (size_t i = 0; i < count; i++)
		xdr_uint32_t(&call->results, &(uint32_t){ words[i] });
}

#define PUT(...)                                                               \
	put((const uint32_t[]){ __VA_ARGS__ },                                 \
	    sizeof((const uint32_t[]){ __VA_ARGS__ }) / sizeof(uint32_t))

static void put_attr(const struct tree_node *node)
{
	uint32_t type = S_ISLNK(node->mode) ? NF3LNK : NF3REG;

	PUT(S_ISDIR(node->mode) ? NF3DIR : type, node->mode & ALLPERMS,
	    node->nlink, node->uid, node->gid, 0, node->size);
	PUT(0, 0, 0, 0, 0, 1); /* used, rdev and fsid */
	PUT(0, node->number + 1, 0, 0, node->mtime, 0, node->ctime, 0);
}

static void put_post_op(const struct tree_node *node)
{
	PUT(TRUE);
	put_attr(node);
}

static void put_wcc(const struct tree_node *before)
{
	PUT(TRUE, 0, before->size, before->mtime, 0, before->ctime, 0);
	put_post_op(node_numbered(before->number));
}

static void put_handle(const struct tree_node *node)
{
	PUT(4, SIM_EXPORT_ROOT + node->number);
}

/* Attributes and rights */

static uint32_t rights_to(const struct tree_node *node)
{
	bool in_group = caller.gid == node->gid;
	uint32_t bits = node->mode;

	for (unsigned int i = 0; i < caller.ngroups; i++)
		in_group |= caller.groups[i] == node->gid;
	if (!caller.uid)
		return RDMANFS_ACCESS_ALL;
	if (caller.uid == node->uid)
		bits >>= 6;
	else if (in_group)
		bits >>= 3;
	return (bits & S_IROTH ? RDMANFS_ACCESS_READ : 0) |
	       (bits & S_IWOTH ? RDMANFS_ACCESS_MODIFY | RDMANFS_ACCESS_EXTEND |
					 RDMANFS_ACCESS_DELETE :
				 0) |
	       (bits & S_IXOTH ?
			RDMANFS_ACCESS_LOOKUP | RDMANFS_ACCESS_EXECUTE :
			0);
}

static uint32_t serve_getattr(struct tree_node *node)
{
	PUT(NFS3_OK);
	put_attr(node);
	return 0;
}

static void apply_sattr(struct tree_node *node)
{
	sattr3 set = { 0 };

	xdr_sattr3(&call->args, &set);
	if (set.mode.set_it)
		node->mode =
			(node->mode & S_IFMT) | set.mode.set_uint32_u.value;
	if (set.size.set_it)
		node_resize(node,
			    MIN(set.size.set_size3_u.value, TREE_FILE_BYTES));
}

static uint32_t serve_setattr(struct tree_node *node)
{
	const struct tree_node before = *node;

	apply_sattr(node);
	node_touch(node, false);
	PUT(NFS3_OK);
	put_wcc(&before);
	return 0;
}

static uint32_t serve_access(struct tree_node *node)
{
	PUT(NFS3_OK);
	put_post_op(node);
	PUT(get() & rights_to(node));
	return 0;
}

/* Data */

static uint32_t serve_readlink(struct tree_node *node)
{
	PUT(NFS3_OK);
	put_post_op(node);
	sim_call_place(call, node->data, node->size);
	return 0;
}

static uint32_t serve_read(struct tree_node *node)
{
	uint32_t offset = get64(), wanted = get();
	uint32_t start = MIN(offset, node->size);
	uint32_t count = MIN(wanted, node->size - start);

	PUT(NFS3_OK);
	put_post_op(node);
	PUT(count, start + count == node->size);
	sim_call_place(call, node->data + start, count);
	return 0;
}

static uint32_t serve_write(struct tree_node *node)
{
	const struct tree_node before = *node;
	uint32_t offset = get64(), count = get(), stable = get();

	if (get() != count || offset + count > TREE_FILE_BYTES)
		return EFBIG;
	get_bytes(&call->args, node->data + offset, count);
	node->size = MAX(node->size, offset + count);
	node_touch(node, true);
	if (stable != UNSTABLE)
		memcpy(node->stable + offset, node->data + offset, count);
	PUT(NFS3_OK);
	put_wcc(&before);
	PUT(count, stable, 0, 1);
	return 0;
}

static uint32_t serve_commit(struct tree_node *node)
{
	memcpy(node->stable, node->data, sizeof(node->stable));
	PUT(NFS3_OK);
	put_wcc(node);
	PUT(0, 1);
	return 0;
}

/* Names */

static uint32_t serve_lookup(struct place *place)
{
	if (!(rights_to(place->dir) & RDMANFS_ACCESS_LOOKUP))
		return EACCES;
	PUT(place->node ? NFS3_OK : ENOENT);
	if (place->node) {
		put_handle(place->node);
		put_post_op(place->node);
	}
	put_post_op(place->dir);
	return 0;
}

static void make(struct place *place, uint32_t type)
{
	place->node = node_create(type, caller.uid, caller.gid);
	node_link(place->dir, place->name, place->node);
}

static uint32_t put_made(const struct place *place)
{
	PUT(NFS3_OK, TRUE);
	put_handle(place->node);
	put_post_op(place->node);
	put_wcc(&place->before);
	return 0;
}

static uint32_t serve_create(struct place *place)
{
	uint32_t how = get();

	if (place->node)
		return how == UNCHECKED ? put_made(place) : EEXIST;
	make(place, S_IFREG);
	if (how != EXCLUSIVE)
		apply_sattr(place->node);
	return put_made(place);
}

static uint32_t serve_mkdir(struct place *place)
{
	if (place->node)
		return EEXIST;
	make(place, S_IFDIR);
	apply_sattr(place->node);
	return put_made(place);
}

static uint32_t serve_symlink(struct place *place)
{
	if (place->node)
		return EEXIST;
	make(place, S_IFLNK | ACCESSPERMS);
	apply_sattr(place->node);
	get_text(&call->args, place->node->data, TREE_FILE_BYTES);
	place->node->size = strlen(place->node->data);
	return put_made(place);
}

static uint32_t serve_remove(struct place *place)
{
	if (!place->node)
		return ENOENT;
	if (node_count(place->node, ""))
		return NFS3ERR_NOTEMPTY;
	node_unlink(place->dir, place->name);
	PUT(NFS3_OK);
	put_wcc(&place->before);
	return 0;
}

static uint32_t serve_rename(struct place *from)
{
	struct place to;
	uint32_t status = get_place(&to);

	if (status || !from->node)
		return status ?: ENOENT;
	if (to.node != from->node) {
		if (to.node)
			node_unlink(to.dir, to.name);
		node_link(to.dir, to.name, from->node);
		node_unlink(from->dir, from->name);
	}
	PUT(NFS3_OK);
	put_wcc(&from->before);
	put_wcc(&to.before);
	return 0;
}

static uint32_t serve_link(struct tree_node *node)
{
	struct place place;
	uint32_t status = get_place(&place);

	if (status || place.node)
		return status ?: EEXIST;
	node_link(place.dir, place.name, node);
	PUT(NFS3_OK);
	put_post_op(node);
	put_wcc(&place.before);
	return 0;
}

static void put_entry(struct tree_entry *entry, uint32_t cookie, bool plus)
{
	PUT(TRUE, 0, entry->node->number + 1);
	xdr_string(&call->results, &entry->name, NAME_MAX);
	PUT(0, cookie);
	if (plus) {
		put_post_op(entry->node);
		PUT(TRUE);
		put_handle(entry->node);
	}
}

static uint32_t serve_readdir(struct tree_node *dir)
{
	bool plus = call->rpc.rm_call.cb_proc == NFSPROC3_READDIRPLUS;
	uint32_t next = get64(), verifier = get64(), room = get();
	uint32_t left = server.batch ? server.batch : UINT32_MAX;

	if (next && verifier != dir->verifier)
		return NFS3ERR_BAD_COOKIE;
	room = plus ? get() : room;
	PUT(NFS3_OK);
	put_post_op(dir);
	PUT(0, dir->verifier);
	for (; next < dir->count; next++) {
		if (!dir->entries[next].name)
			continue;
		if (!left-- || room < 2 * (ENTRY_BYTES + NAME_MAX))
			break;
		room -= ENTRY_BYTES + strlen(dir->entries[next].name);
		put_entry(&dir->entries[next], next + 1, plus);
	}
	PUT(FALSE, next >= dir->count);
	return 0;
}

/* Dispatch */

static const struct procedure {
	unsigned int absent; /* attributes that a failure leaves out */
	uint32_t (*on_node)(struct tree_node *node);
	uint32_t (*on_place)(struct place *place);
} procedures[NFS3_PROCEDURES] = {
	[NFSPROC3_GETATTR] = { 0, serve_getattr, NULL },
	[NFSPROC3_SETATTR] = { 2, serve_setattr, NULL },
	[NFSPROC3_LOOKUP] = { 1, NULL, serve_lookup },
	[NFSPROC3_ACCESS] = { 1, serve_access, NULL },
	[NFSPROC3_READLINK] = { 1, serve_readlink, NULL },
	[NFSPROC3_READ] = { 1, serve_read, NULL },
	[NFSPROC3_WRITE] = { 2, serve_write, NULL },
	[NFSPROC3_CREATE] = { 2, NULL, serve_create },
	[NFSPROC3_MKDIR] = { 2, NULL, serve_mkdir },
	[NFSPROC3_SYMLINK] = { 2, NULL, serve_symlink },
	[NFSPROC3_REMOVE] = { 2, NULL, serve_remove },
	[NFSPROC3_RMDIR] = { 2, NULL, serve_remove },
	[NFSPROC3_RENAME] = { 4, NULL, serve_rename },
	[NFSPROC3_LINK] = { 3, serve_link, NULL },
	[NFSPROC3_READDIR] = { 1, serve_readdir, NULL },
	[NFSPROC3_READDIRPLUS] = { 1, serve_readdir, NULL },
	[NFSPROC3_COMMIT] = { 2, serve_commit, NULL },
};

static uint32_t planned(struct failure *failure)
{
	if (failure->after) {
		failure->after--;
		return 0;
	}
	if (!failure->times)
		return 0;
	failure->times--;
	return failure->status;
}

static uint32_t run(const struct procedure *procedure)
{
	struct tree_node *node;
	struct place place;

	if (procedure->on_place)
		return get_place(&place) ?: procedure->on_place(&place);
	node = get_node();
	return node ? procedure->on_node(node) : NFS3ERR_STALE;
}

static void serve(uint32_t number)
{
	uint32_t status;

	get_caller(&call->rpc.rm_call.cb_cred);
	server.calls[number]++;
	server.last_uid[number] = caller.uid;
	status = planned(&failures[number]) ?: run(&procedures[number]);
	if (status)
		put((const uint32_t[5]){ status },
		    1 + procedures[number].absent);
}

enum sim_verdict server_handle(struct sim_call *new_call, void *context)
{
	uint32_t number = new_call->rpc.rm_call.cb_proc;
	unsigned int every = server.hold_every;
	bool hold;

	if (number >= NFS3_PROCEDURES ||
	    (!procedures[number].on_node && !procedures[number].on_place))
		return sim_export_serve(new_call, context);
	tree_lock();
	call = new_call;
	serve(number);
	hold = atomic_exchange(&server.hold[number], false) ||
	       (every && ++served % every == 0);
	tree_unlock();
	return hold ? SIM_HOLD : SIM_REPLY;
}

void server_fail(enum nfsproc3 procedure, uint32_t status, unsigned int after,
		 unsigned int times)
{
	tree_lock();
	failures[procedure] = (struct failure){ status, after, times };
	tree_unlock();
}

void server_reset(void)
{
	memset(&server, 0, sizeof(server));
	memset(failures, 0, sizeof(failures));
}
