// SPDX-License-Identifier: BSD-3-Clause
/*
 * The least that a FUSE file system can do, to show what FUSE itself allows. It
 * keeps names and sizes in memory and lets the kernel cache everything. Writes
 * are dropped, and files read as zeros.
 *
 *   bare-fuse [-n] [-s] [-w] DIR
 *
 *   -n  the kernel opens and closes files without asking
 *   -s  one thread, not libfuse's pool
 *   -w  with the kernel's write-back cache
 */
#define FUSE_USE_VERSION 312

#include <err.h>
#include <errno.h>
#include <fuse_lowlevel.h>
#include <pthread.h>
#include <search.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#define TIMEOUT 3600.0
#define MAX_IO (1U << 20)
#define MAX_BACKGROUND 1024
#define FIRST_ROOM 16

/* None is ever freed, so a node id is always good. */
struct node {
	struct node *parent;
	const char *name;
	struct stat attr;
	bool unlinked;
	struct node **children; /* in the order made, the unlinked too */
	size_t nr_children;
	size_t room;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct node root = { .attr = { .st_ino = FUSE_ROOT_ID,
				      .st_mode = S_IFDIR | 0755,
				      .st_nlink = 1 } };
static void *names;
static char zeros[MAX_IO];
static bool no_opens, write_back;

static struct node *node_of(fuse_ino_t id)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	return id == FUSE_ROOT_ID ? &root : (struct node *)(uintptr_t)id;
}

static int by_name(const void *left, const void *right)
{
	const struct node *a = left, *b = right;

	if (a->parent != b->parent)
		return (uintptr_t)a->parent < (uintptr_t)b->parent ? -1 : 1;
	return strcmp(a->name, b->name);
}

static struct node *find_locked(fuse_ino_t dir, const char *name)
{
	struct node key = { .parent = node_of(dir), .name = name };
	struct node **found = tfind(&key, &names, by_name);

	return found ? *found : NULL;
}

static struct fuse_entry_param entry_locked(const struct node *node)
{
	return (struct fuse_entry_param){
		.ino = (uintptr_t)node,
		.attr = node ? node->attr : (struct stat){ 0 },
		.attr_timeout = TIMEOUT,
		.entry_timeout = TIMEOUT,
	};
}

static void *or_die(void *memory)
{
	if (!memory)
		errx(1, "out of memory");
	return memory;
}

static struct fuse_entry_param make(fuse_ino_t dir, const char *name,
				    mode_t mode)
{
	struct node *node = or_die(calloc(1, sizeof(*node)));
	struct node *parent = node_of(dir);
	struct fuse_entry_param entry;

	node->parent = parent;
	node->name = or_die(strdup(name));
	node->attr.st_ino = (uintptr_t)node;
	node->attr.st_mode = mode;
	node->attr.st_nlink = 1;
	pthread_mutex_lock(&lock);
	or_die(tsearch(node, &names, by_name));
	if (parent->nr_children == parent->room) {
		parent->room = MAX(2 * parent->room, FIRST_ROOM);
		parent->children = or_die(reallocarray(
			parent->children, parent->room, sizeof(struct node *)));
	}
	parent->children[parent->nr_children++] = node;
	entry = entry_locked(node);
	pthread_mutex_unlock(&lock);
	return entry;
}

static void op_init(void *context, struct fuse_conn_info *conn)
{
	(void)context;
	conn->want = conn->capable &
		     (FUSE_CAP_ASYNC_READ | FUSE_CAP_ASYNC_DIO |
		      FUSE_CAP_READDIRPLUS | FUSE_CAP_EXPLICIT_INVAL_DATA |
		      (write_back ? FUSE_CAP_WRITEBACK_CACHE : 0));
	conn->max_write = MAX_IO;
	conn->max_background = conn->congestion_threshold = MAX_BACKGROUND;
}

static void op_lookup(fuse_req_t req, fuse_ino_t dir, const char *name)
{
	struct fuse_entry_param entry;

	pthread_mutex_lock(&lock);
	entry = entry_locked(find_locked(dir, name));
	pthread_mutex_unlock(&lock);
	fuse_reply_entry(req, &entry);
}

static void op_setattr(fuse_req_t req, fuse_ino_t id, struct stat *wanted,
		       int which, struct fuse_file_info *fi)
{
	struct stat attr;

	(void)fi;
	pthread_mutex_lock(&lock);
	if (which & FUSE_SET_ATTR_SIZE)
		node_of(id)->attr.st_size = wanted->st_size;
	attr = node_of(id)->attr;
	pthread_mutex_unlock(&lock);
	fuse_reply_attr(req, &attr, TIMEOUT);
}

static void op_getattr(fuse_req_t req, fuse_ino_t id, struct fuse_file_info *fi)
{
	op_setattr(req, id, &(struct stat){ 0 }, 0, fi);
}

static void op_mkdir(fuse_req_t req, fuse_ino_t dir, const char *name,
		     mode_t mode)
{
	struct fuse_entry_param entry = make(dir, name, S_IFDIR | mode);

	fuse_reply_entry(req, &entry);
}

static void op_create(fuse_req_t req, fuse_ino_t dir, const char *name,
		      mode_t mode, struct fuse_file_info *fi)
{
	struct fuse_entry_param entry = make(dir, name, mode);

	fi->keep_cache = 1;
	fuse_reply_create(req, &entry, fi);
}

static void op_remove(fuse_req_t req, fuse_ino_t dir, const char *name)
{
	struct node *node;

	pthread_mutex_lock(&lock);
	node = find_locked(dir, name);
	if (node) {
		node->unlinked = true;
		tdelete(node, &names, by_name);
	}
	pthread_mutex_unlock(&lock);
	fuse_reply_err(req, node ? 0 : ENOENT);
}

static void op_open(fuse_req_t req, fuse_ino_t id, struct fuse_file_info *fi)
{
	fi->keep_cache = 1;
	fi->cache_readdir = S_ISDIR(node_of(id)->attr.st_mode);
	if (no_opens && !fi->cache_readdir)
		fuse_reply_err(req, ENOSYS);
	else
		fuse_reply_open(req, fi);
}

/* Without it the kernel would stop asking, which locks do not allow. */
static void op_flush(fuse_req_t req, fuse_ino_t id, struct fuse_file_info *fi)
{
	(void)id;
	(void)fi;
	fuse_reply_err(req, no_opens ? ENOSYS : 0);
}

static void op_read(fuse_req_t req, fuse_ino_t id, size_t size, off_t offset,
		    struct fuse_file_info *fi)
{
	off_t left;

	(void)fi;
	pthread_mutex_lock(&lock);
	left = MAX(node_of(id)->attr.st_size - offset, 0);
	pthread_mutex_unlock(&lock);
	fuse_reply_buf(req, zeros, MIN(MIN(size, MAX_IO), (size_t)left));
}

static void op_write(fuse_req_t req, fuse_ino_t id, const char *data,
		     size_t size, off_t offset, struct fuse_file_info *fi)
{
	struct stat *attr = &node_of(id)->attr;

	(void)data;
	(void)fi;
	pthread_mutex_lock(&lock);
	attr->st_size = MAX(attr->st_size, offset + (off_t)size);
	pthread_mutex_unlock(&lock);
	fuse_reply_write(req, size);
}

static void op_readdirplus(fuse_req_t req, fuse_ino_t id, size_t size,
			   off_t offset, struct fuse_file_info *fi)
{
	const struct node *dir = node_of(id);
	char *buffer = or_die(malloc(size));
	size_t used = 0;

	(void)fi;
	pthread_mutex_lock(&lock);
	for (size_t i = (size_t)offset; i < dir->nr_children; i++) {
		const struct node *node = dir->children[i];
		struct fuse_entry_param entry = entry_locked(node);
		size_t needed;

		if (node->unlinked)
			continue;
		needed = fuse_add_direntry_plus(req, buffer + used, size - used,
						node->name, &entry,
						(off_t)i + 1);
		if (needed > size - used)
			break;
		used += needed;
	}
	pthread_mutex_unlock(&lock);
	fuse_reply_buf(req, buffer, used);
	free(buffer);
}

static const struct fuse_lowlevel_ops ops = {
	.init = op_init,
	.lookup = op_lookup,
	.getattr = op_getattr,
	.setattr = op_setattr,
	.mkdir = op_mkdir,
	.create = op_create,
	.unlink = op_remove,
	.rmdir = op_remove,
	.open = op_open,
	.opendir = op_open,
	.flush = op_flush,
	.read = op_read,
	.write = op_write,
	.readdirplus = op_readdirplus,
};

int main(int argc, char **argv)
{
	struct fuse_args args = FUSE_ARGS_INIT(1, argv);
	struct fuse_session *session;
	bool one_thread = false;
	int flag, rc;

	while ((flag = getopt(argc, argv, "nsw")) != -1 && flag != '?') {
		no_opens |= flag == 'n';
		one_thread |= flag == 's';
		write_back |= flag == 'w';
	}
	if (flag == '?' || optind != argc - 1)
		errx(2, "usage: bare-fuse [-n] [-s] [-w] DIR");
	memset(zeros, 0, sizeof(zeros)); /* else all its pages are one */
	session = fuse_session_new(&args, &ops, sizeof(ops), NULL);
	if (!session || fuse_set_signal_handlers(session) ||
	    fuse_session_mount(session, argv[optind]))
		return 1;
	rc = one_thread ? fuse_session_loop(session) :
			  fuse_session_loop_mt(session, NULL);
	fuse_session_unmount(session);
	fuse_session_destroy(session);
	return rc < 0;
}
