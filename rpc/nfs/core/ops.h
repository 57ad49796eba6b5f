/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * What an NFS version supplies, and what it may use.
 *
 * A version carries out primitives, each about one RPC. The common code checks
 * and copies arguments, splits and finishes reads and writes, orders writes,
 * keeps uncommitted data, walks paths, polls for locks and blocks.
 */
#ifndef RPC_NFS_OPS_H
#define RPC_NFS_OPS_H

#include <errno.h>
#include <pthread.h>
#include <rdmanfs.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <string.h>
#include <urcu/list.h>

#include "rpc/nfs/core/support.h"
#include "rpc/nfs/core/table.h"
#include "rpc/nfs/ledger/ledger.h"

#define NFS_VERIFIER_BYTES 8
#define NFS_BUDGET_BYTES                                                       \
	(64U << 20) /* the option "uncommitted", by default                    \
		     */
#define NFS_MAX_IO (1U << 20) /* the largest rsize and wsize */

/*
 * The primitives, with the fields of struct nfs_op that each reads -> writes.
 * All have "fh". "object", "dir", "to_dir" and "new" (fh and object.attr, both
 * required) are parts of op->result. The status is 0 where no other is named.
 */
enum nfs_proc {
	NFS_GETATTR, /* -> object */
	NFS_SETATTR, /* set; file, if there is one -> object */
	NFS_ACCESS, /* access -> result->access, object */
	NFS_HAS_ACL, /* -> 0, 1, or -EOPNOTSUPP */
	NFS_LOOKUP, /* name, which may be ".." but not "." -> new, dir */
	NFS_READLINK, /* io.buffer, io.count -> the length; adds no NUL */
	NFS_MKDIR, /* name, make.mode -> new, dir */
	NFS_SYMLINK, /* name, make.text -> new, dir */
	NFS_MKNOD, /* name, make.mode with S_IFMT, make.rdev_* -> new, dir */
	NFS_LINK, /* to_dir, to_name -> object, dir */
	NFS_REMOVE, /* name, named -> dir */
	NFS_RMDIR, /* name -> dir */
	NFS_RENAME, /* name, to_dir, to_name, named -> dir, to_dir */
	NFS_STATFS, /* -> statfs */
	NFS_LIMITS, /* -> limits */
	NFS_READDIR, /* readdir -> readdir.listing, object */
	NFS_OPEN, /* file, extras -> object, extras; may be missing */
	NFS_OPEN_NAME, /* file, name, extras -> new, dir, extras; likewise */
	NFS_CREATE, /* file, name, make -> new, dir */
	NFS_CLOSE, /* file, whose locks it drops; may be missing */
	NFS_READ, /* file, io -> the count, io.eof, object */
	NFS_WRITE, /* file, io -> the count, io.stable, io.verifier, object */
	NFS_COMMIT, /* file, all of it -> io.verifier, object */
	NFS_LOCK, /* file, lock -> 0 or -EAGAIN */
	NFS_TEST_LOCK, /* file, lock -> lock */
	NFS_READ_WHOLE, /* name, whole -> the count, new, eof; may be missing */
	NFS_WRITE_WHOLE, /* name, whole -> new, dir; may be missing */
	/* A version has either the next two or the two after them. */
	NFS_GET_XATTR, /* name, xattr -> the length, object */
	NFS_SET_XATTR, /* name, xattr -> object */
	NFS_GET_POSIX_ACLS, /* -> xattr.buffer, its length, object */
	NFS_SET_POSIX_ACLS, /* xattr.buffer, xattr.object -> object */
	/* These four may be missing, and each has a file and a range. */
	NFS_ALLOCATE, /* -> object */
	NFS_DEALLOCATE, /* -> object */
	NFS_SEEK, /* -> range.offset */
	NFS_COPY, /* -> the count, object */
	NFS_PROC_COUNT
};

/* What the server allows; 0 where it does not say. */
struct nfs_limits {
	uint32_t rsize;
	uint32_t wsize;
	uint32_t readdir_size;
	uint32_t name_max;
	uint32_t link_max;
	uint64_t max_file_size;
};

struct nfs_io {
	void *buffer; /* only read by a WRITE */
	uint64_t offset;
	uint32_t count; /* 1 to rsize or wsize; the reply's may not be more */
	bool eof;
	bool stable; /* FILE_SYNC: asked for, and on success achieved */
	bool wants_before; /* change_before, though it be not atomic */
	uint8_t verifier[NFS_VERIFIER_BYTES];
};

/* A whole file by its path; see calls/whole-file.h. */
struct nfs_whole {
	void *buffer;
	size_t size;
	unsigned int folders; /* strings at "name" before the file's own */
	uint32_t mode;
	bool exclusive;
	bool brief; /* of a read: see nfs_read_whole_briefly() */
	/* Out, as in struct nfs_whole_walk */
	size_t blamed;
	struct rdmanfs_fh parent;
};

/* What an OPEN can do besides, in the same call, for a layer with caches. */
struct nfs_open_extras {
	uint32_t access; /* to ask about, as NFS_ACCESS does */
	uint32_t size; /* to read from the start; may be 0 */
	void *data;
	/* Out; zeroed */
	bool has_access; /* in result->access */
	bool has_data; /* all of the file */
	uint32_t count;
};

#define NFS4_ACL_XATTR "system.nfs4_acl"

enum nfs_xattr_kind {
	NFS_XATTR_NAMES, /* the list of them all */
	NFS_XATTR_USER,
	NFS_XATTR_NFS4_ACL,
	NFS_XATTR_ACCESS_ACL,
	NFS_XATTR_DEFAULT_ACL,
};

struct nfs_xattr {
	enum nfs_xattr_kind kind;
	void *buffer; /* to get, it has room for RDMANFS_MAX_XATTR */
	uint32_t size;
	int flags; /* of setxattr(2) */
	bool removes;
	struct {
		uint32_t uid;
		uint32_t gid;
		uint32_t mode;
	} object;
};

/* What the names of a REMOVE or a RENAME lead to. */
struct nfs_named {
	bool known; /* if so, NULL is no file that matters */
	const struct nfs_inode *source;
	const struct nfs_inode *victim;
};

struct nfs_range {
	uint64_t offset;
	uint64_t length; /* never 0 */
	int whence; /* of a SEEK, which has no length */
	uint64_t source_offset;
};

struct nfs_op;
typedef void (*nfs_done_fn)(struct nfs_op *op, int status);

/* One primitive in progress. A version leaves its inputs as they are. */
struct nfs_op {
	struct rdmanfs *fs;
	enum nfs_proc proc;
	const struct rpcrdma_cred *cred;
	const struct rdmanfs_fh *fh; /* the object, or the name's directory */
	struct rdmanfs_file *file;
	/*
	 * Zeroed. NULL, so that work can be spared, only for a READ, WRITE,
	 * COMMIT or OPEN whose caller wants no attributes.
	 */
	struct rdmanfs_result *result;
	atomic_bool cancelled;
	/*
	 * It must go on while the application is idle, so its calls and tasks
	 * are internal work, and "done" may run on a thread of the library.
	 */
	bool internal;
	bool waits; /* a LOCK that waits, rather than fail with -EAGAIN */
	unsigned int retries; /* by nfs_op_retry() */

	union {
		struct nfs_io io;
		struct nfs_whole whole;
		struct {
			struct rdmanfs_attr attr;
			unsigned int which;
		} set;
		struct {
			uint32_t mode;
			uint32_t umask; /* see calls/cached.h */
			uint32_t rdev_major;
			uint32_t rdev_minor;
			bool exclusive;
			bool truncate; /* a file that is there already */
			const char *text;
		} make;
		struct {
			uint64_t cookie;
			uint8_t verifier[NFS_VERIFIER_BYTES];
			uint32_t size; /* the most bytes to ask for */
			bool plus;
			struct rdmanfs_listing *listing; /* see listing.h */
		} readdir;
		struct nfs_xattr xattr;
		struct nfs_range range;
		struct nfs_named named;
		struct nfs_open_extras *extras; /* or NULL */
		uint32_t access;
		struct rdmanfs_statfs statfs;
		struct nfs_limits limits;
		struct rdmanfs_lock lock;
	};
	const char *name;
	const char *to_name;
	const struct rdmanfs_fh *to_dir;
	struct rdmanfs_file *source; /* of a COPY */

	nfs_done_fn done;
	struct rpcrdma_task task; /* for the nfs_op_*() functions below */
	int deferred_status;
	/* op_size bytes for the version; not cleared between operations. */
	void *state;
};

/*
 * What a file handle stands for; see inode.h. Every cached file has one, so
 * fields for open files go in struct nfs_writeback or in the version's state.
 */
struct nfs_inode {
	struct cds_lfht_node node; /* under fs->lock */
	struct rdmanfs *fs;
	struct nfs_writeback *writeback; /* only while it is open */

	/* These two reach and leave 0 only under fs->lock. */
	atomic_uint pins;
	atomic_uint refs;
	atomic_uint_least64_t errors;
	atomic_uint unstable_writes;
	atomic_ushort delegation; /* odd while it has one; see inode.h */
	bool hashed; /* under fs->lock */
	uint8_t handle_length;
	/* inode_class->size zeroed bytes for the layer above; the handle */
	uint64_t upper[];
};

_Static_assert(sizeof(struct nfs_inode) <= 56, "a name may take 400 bytes");

/* While it is open: inode_size bytes for the version, zeroed. */
void *nfs_inode_state(const struct nfs_inode *inode);

struct rdmanfs_file {
	struct rdmanfs *fs;
	struct nfs_inode *inode; /* NULL in a CREATE until nfs_file_bind() */
	const struct rdmanfs_fh *fh; /* the inode's, from then on */
	int access; /* O_RDONLY, O_WRONLY or O_RDWR */
	struct rpcrdma_cred cred;
	void *state; /* file_size bytes for the version, zeroed */
	bool cached; /* opened by a layer with caches */
	unsigned int delegation; /* the one that its OPEN won, or 0 */
	ledger_ref record; /* that layer's, before any write or lock; or 0 */

	/* The common code's */
	struct cds_list_head link; /* in fs->files, under fs->lock */
	atomic_uint users; /* 1 until closed, and more while in use */
	atomic_bool has_locked;
	struct nfs_op *closer; /* goes on when no user is left */
	/* The inode's count of errors, as last reported; under its lock */
	unsigned int errors_by_write;
	unsigned int errors_by_sync;
	bool upper_reports_errors; /* so a buffered write does not */
	max_align_t room[];
};

/* A task that is scheduled at most once at a time. */
struct nfs_single_task {
	struct rpcrdma_task task;
	atomic_bool scheduled;
};

struct rdmanfs {
	struct rpcrdma_client *client;
	unsigned int generation; /* of the process that attached it */
	const struct nfs_version *version;
	void *state; /* the version's, from attach to destroy */
	struct rdmanfs_options *options;
	struct rpcrdma_cred cred; /* the process's */
	struct rdmanfs_fh root;
	uint32_t minor_version;
	struct ledger *ledger; /* or NULL; see attach/resume.h */
	bool hard; /* these two: as its client was opened */
	enum rpcrdma_resvport resvport;
	/* Attach may lower these; NFS_LIMITS at the root then lowers them. */
	struct nfs_limits limits;
	/* Not 0 while attaching and detaching: every call's timeout_ms. */
	atomic_uint timeout_ms;
	atomic_uint_least64_t state_recoveries;
	atomic_uint_least64_t lost_locks;
	atomic_uint_least64_t lock_notices;
	struct {
		atomic_uint_least64_t trusted_until; /* nfs_lease_clock_ms() */
		atomic_uint_least64_t held;
		atomic_uint_least64_t granted;
		atomic_uint_least64_t recalled;
	} delegations;

	/* The layer above sets these once, before any open or pin. */
	const struct nfs_inode_class *inode_class;
	void *upper;

	/* The common code's */
	bool version_attached; /* its attach() succeeded */
	struct rdmanfs_fh top; /* the root that it gave */
	char *top_path; /* on the server */
	char *subpath;
	struct nfs_pool *pool;
	atomic_bool stopped; /* by nfs_pool_stop() */
	struct nfs_budget *budget;
	struct nfs_write_freelists *freelists;
	atomic_uint_least64_t rewrites;
	/* Writes that complete before they are stable, and are not yet */
	atomic_uint early_writes;
	atomic_uint_least64_t early_bytes;
	struct nfs_single_task sweep;
	struct nfs_single_task urgent_sweep;
	struct nfs_support support;

	pthread_mutex_t lock; /* over the rest */
	struct cds_list_head files;
	struct cds_list_head open_inodes;
	struct nfs_table inode_table;
};

struct nfs_attach {
	const struct rpcrdma_config *config; /* that opened fs->client */
	const char *path; /* absolute */
	bool above; /* a directory above the path will do */
	size_t covered; /* out: how much of the path fs->root stands for */
};

/* For a refusal of a call that came over TCP or UDP from such a port. */
#define NFS_HIGH_PORT_HINT                                                     \
	"; we asked from a port above 1023, which some exports refuse unless they have the option \"insecure\""

struct nfs_heirs;
typedef int (*nfs_locked_fn)(void *context, ledger_ref file, uint64_t owner);

struct nfs_version {
	uint32_t number;
	uint32_t client_flags; /* for rpcrdma_config */
	size_t op_size;
	size_t inode_size;
	size_t file_size;
	const char *const *stat_names; /* by stat_index; gaps are NULL */
	unsigned int stat_count;

	/*
	 * Blocks, and sets fs->root to the server's root or an export's; the
	 * common code walks the rest. It fails through nfs_fail() and leaves
	 * the client as it was. After -EPROTONOSUPPORT the next lower
	 * fs->minor_version is tried on the same client.
	 */
	int (*attach)(struct rdmanfs *fs, struct nfs_attach *attach);
	/* Blocks to leave the server. All files are closed. */
	void (*detach)(struct rdmanfs *fs);
	/* Frees fs->state, if there is one, after rpcrdma_close(). */
	void (*destroy)(struct rdmanfs *fs);

	/*
	 * Called with no lock held, on any thread, perhaps in a callback; never
	 * blocks. After 0, which may mean that the operation waits in the
	 * version's own queue, it is completed once. After an error it is not.
	 */
	int (*start[NFS_PROC_COUNT])(struct nfs_op *op);
	/*
	 * Optional. op->cancelled has been set: hurry, if that is safe. The
	 * operation may be unstarted, waiting to retry, or just completed, and
	 * its state stale, so look for it by address. A lock is held that keeps
	 * it from being reused: use only nfs_op_complete_later().
	 */
	void (*cancel)(struct nfs_op *op);
	/* Optional. The file is about to be freed, also if it never opened. */
	void (*forget)(struct rdmanfs_file *file);
	/*
	 * Optional. Whether a cached file has been opened, or may be forgotten,
	 * with no NFS_OPEN or NFS_CLOSE. It has no locks.
	 */
	bool (*open_at_once)(struct rdmanfs_file *file);
	bool (*close_at_once)(struct rdmanfs_file *file);

	/*
	 * In the place of attach(), the steps of attach/resume.h. All but the
	 * first are optional.
	 */
	int (*inherit)(struct rdmanfs *fs);
	int (*adopt)(struct rdmanfs_file *file, ledger_ref state_record);
	int (*resume)(struct rdmanfs *fs, const struct nfs_heirs *files,
		      nfs_locked_fn locked, void *context);
	ledger_ref (*state_record)(const struct rdmanfs_file *file);
};

extern const struct nfs_version nfs3_version;
extern const struct nfs_version nfs4_version;

/*
 * Keeps the size. The length is hidden from the compiler, which would put a
 * slower loop in the place of memset().
 */
static inline void nfs_result_clear(struct rdmanfs_result *result)
{
	size_t length = sizeof(*result) - sizeof(result->size);

	__asm__("" : "+r"(length));
	memset((char *)result + sizeof(result->size), 0, length);
}

static inline void nfs_op_set_file(struct nfs_op *op, struct rdmanfs_file *file)
{
	op->file = file;
	op->fh = file->fh;
	op->cred = &file->cred;
}

static inline void nfs_op_set_mode(struct nfs_op *op, uint32_t mode,
				   uint32_t umask)
{
	umask &= ACCESSPERMS;
	op->make.umask =
		nfs_worth_asking(op->fs, NFS_FEATURE_UMASK) ? umask : 0;
	op->make.mode = op->make.umask ? mode : mode & ~umask;
}

/* What every call that is made for the operation has among its flags. */
static inline uint32_t nfs_op_call_flags(const struct nfs_op *op)
{
	return op->internal ? RPCRDMA_CALL_INTERNAL : 0;
}

/* rpcrdma_defer(), for any task that the operation waits for. */
void nfs_op_defer(const struct nfs_op *op, struct rpcrdma_task *task,
		  unsigned int delay_ms);

/*
 * Ends the operation. Only from an ordinary callback of the client, with no
 * lock held: not from start() or a background call's callback.
 */
static inline void nfs_op_complete(struct nfs_op *op, int status)
{
	op->done(op, status);
}

/* The same from anywhere. */
void nfs_op_complete_later(struct nfs_op *op, int status);
/*
 * The same from internal work, for an operation that is not: at once on a
 * thread of the application's, and otherwise when one comes.
 */
void nfs_op_hand_back(struct nfs_op *op, int status);

static inline void nfs_op_resume(struct nfs_op *op)
{
	int rc = -ECANCELED;

	if (!op->cancelled)
		rc = op->fs->version->start[op->proc](op);
	if (rc)
		nfs_op_complete_later(op, rc);
}

/* Hands a primitive to the version; a refusal reaches op->done later. */
static inline void nfs_op_start(struct nfs_op *op)
{
	op->retries = 0;
	nfs_op_resume(op);
}

/*
 * From anywhere: clears the result and calls start() again after a delay that
 * grows with op->retries to a second, or completes with -ECANCELED.
 */
void nfs_op_retry(struct nfs_op *op);

/* Gives a file its inode. Done after a CREATE, unless the version has. */
int nfs_file_bind(struct rdmanfs_file *file, const struct rdmanfs_fh *fh);

/*
 * 0 or -errno for the statuses that v3 and v4 share, which are those up to
 * 10008; -EREMOTEIO for any other. JUKEBOX, alias DELAY, is for the caller.
 */
int nfs_status_errno(uint32_t status);

#endif
