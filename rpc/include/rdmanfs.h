/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * librdmanfs: files on an NFSv3 or NFSv4.1/4.2 server, over librpcrdma.
 *
 * The conventions of <rpcrdma.h> hold. Progress, buffers, batching, events and
 * connection statistics are those of the client that rdmanfs_client() returns.
 * Nothing is cached but the data of uncommitted writes.
 *
 * Structures that begin with "size" can grow, and so can rdmanfs_entry, which
 * only the library makes. The others never change.
 */
#ifndef RDMANFS_H
#define RDMANFS_H

#include <fcntl.h>
#include <rpcrdma.h>
#include <stdint.h>
#include <sys/stat.h>

#ifdef __cplusplus
extern "C" {
#endif

/* In bytes, without a NUL. */
#define RDMANFS_MAX_HANDLE 128
#define RDMANFS_MAX_NAME 255
#define RDMANFS_MAX_PATH 4095
#define RDMANFS_MAX_XATTR 65536 /* of a value, and of a list of names */

struct rdmanfs; /* an attached export */
struct rdmanfs_file;
struct rdmanfs_listing;
struct rdmanfs_options;
struct rdmanfs_target;

/* Why this thread's last parse, attach, connect or resolve failed; one line. */
const char *rdmanfs_last_error(void); /* NOLINT: in both headers */

/* Options */

enum {
	/* Also take what only a mounted file system can honour. */
	RDMANFS_OPTIONS_MOUNT = 1 << 0,
	RDMANFS_OPTIONS_SLOPPY = 1 << 1, /* as if "sloppy" was given */
	/* Also take those of the caches, as <rdmanfs_fs.h> does. */
	RDMANFS_OPTIONS_CACHES = 1 << 2,
};

int rdmanfs_options_create(unsigned int flags,
			   struct rdmanfs_options **options);
int rdmanfs_options_copy(const struct rdmanfs_options *options,
			 struct rdmanfs_options **copy);
void rdmanfs_options_destroy(struct rdmanfs_options *options);

/*
 * Adds a comma-separated list, as in mount.rdmanfs(8), or on failure nothing.
 * The last word on a matter wins.
 */
int rdmanfs_options_parse(struct rdmanfs_options *options, const char *list);

/*
 * An option's value or default: a number in nfs(5)'s unit ("timeo"), or whether
 * a keyword holds ("soft", "nocto", "tcp"). -EINVAL if the value is text, and
 * -ENOENT for an unknown name or one that only sets others ("actimeo").
 */
int64_t rdmanfs_options_number(const struct rdmanfs_options *options,
			       const char *name);
/* The same for text ("vers", "proto"); NULL if there is none. It is lent. */
const char *rdmanfs_options_text(const struct rdmanfs_options *options,
				 const char *name);
/* Whether it was set, to any value: "dev" and "nodev" are one option. */
int rdmanfs_options_given(const struct rdmanfs_options *options,
			  const char *name);

/* The options in effect, as a list that parses back. Returns as snprintf. */
int rdmanfs_options_format(const struct rdmanfs_options *options, char *text,
			   size_t size);

/* Targets */

/* SERVER, SERVER:/PATH, [V6]:/PATH or nfs://SERVER[:PORT]/PATH */
int rdmanfs_target_parse(const char *text, struct rdmanfs_target **target);
void rdmanfs_target_destroy(struct rdmanfs_target *target);
/* Whether the text is meant as SERVER:/PATH or a URL, and not a local path. */
int rdmanfs_target_is_remote(const char *text);
const char *rdmanfs_target_server(const struct rdmanfs_target *target);
/* A URL's port, or 0. */
unsigned int rdmanfs_target_port(const struct rdmanfs_target *target);
/* Absolute, unescaped, with single slashes and none at the end; or NULL. */
const char *rdmanfs_target_path(const struct rdmanfs_target *target);

/* Handles and attributes */

struct rdmanfs_fh {
	uint32_t len;
	uint8_t data[RDMANFS_MAX_HANDLE];
};

struct rdmanfs_time {
	int64_t sec;
	uint32_t nsec;
};

struct rdmanfs_attr {
	uint32_t mode; /* with the S_IFMT bits; 0 if the server sent none */
	uint32_t nlink;
	uint32_t uid;
	uint32_t gid;
	uint32_t rdev_major;
	uint32_t rdev_minor;
	uint64_t size;
	uint64_t used; /* bytes */
	uint64_t fsid;
	uint64_t fileid;
	uint64_t change; /* differs after any change; ctime in ns on v3 */
	struct rdmanfs_time atime;
	struct rdmanfs_time mtime;
	struct rdmanfs_time ctime;
};

/* An object after an operation, and whether only that operation changed it. */
struct rdmanfs_change {
	struct rdmanfs_attr attr;
	uint64_t change_before;
	int atomic; /* change_before was read just before the operation */
};

/* What an operation found. A part that it does not have is zero. */
struct rdmanfs_result {
	size_t size;
	struct rdmanfs_fh fh; /* looked up or created; always with attributes */
	struct rdmanfs_change object;
	struct rdmanfs_change dir; /* where the name is; a rename's source */
	struct rdmanfs_change to_dir; /* a rename's destination */
	uint32_t access; /* granted RDMANFS_ACCESS_* */
	int eof; /* a read reached the end of the file */
};

enum {
	RDMANFS_SET_MODE = 1 << 0,
	RDMANFS_SET_UID = 1 << 1,
	RDMANFS_SET_GID = 1 << 2,
	RDMANFS_SET_SIZE = 1 << 3,
	RDMANFS_SET_ATIME = 1 << 4,
	RDMANFS_SET_MTIME = 1 << 5,
	RDMANFS_SET_ATIME_NOW = 1 << 6, /* by the server's clock */
	RDMANFS_SET_MTIME_NOW = 1 << 7,
};

enum {
	RDMANFS_ACCESS_READ = 0x01,
	RDMANFS_ACCESS_LOOKUP = 0x02,
	RDMANFS_ACCESS_MODIFY = 0x04,
	RDMANFS_ACCESS_EXTEND = 0x08,
	RDMANFS_ACCESS_DELETE = 0x10,
	RDMANFS_ACCESS_EXECUTE = 0x20,
	RDMANFS_ACCESS_ALL = 0x3f,
};

/* Attaching */

enum {
	/*
	 * The target may be a file, or a new name in a directory. Unless it is
	 * a directory, attach its parent and leave its name to
	 * rdmanfs_subpath().
	 */
	RDMANFS_ATTACH_ABOVE = 1 << 0,
};

/* Connects, agrees on a version and finds the root. Options may be NULL. */
int rdmanfs_attach(const struct rdmanfs_target *target,
		   const struct rdmanfs_options *options, unsigned int flags,
		   struct rdmanfs **fs);
/* The same, with a client that joins the context; NULL gives it its own. */
int rdmanfs_attach_in(struct rpcrdma_context *context,
		      const struct rdmanfs_target *target,
		      const struct rdmanfs_options *options, unsigned int flags,
		      struct rdmanfs **fs);

/*
 * Commits and closes what is still open, leaves the server and frees all.
 * Returns an error if data was lost. With unwritten data it waits as any call
 * does; rpcrdma_shutdown(), before or from another thread, cuts that short.
 */
int rdmanfs_detach(struct rdmanfs *fs);

/* Only connects to the server's NFS program; rpcrdma_close() the client. */
int rdmanfs_connect(const struct rdmanfs_target *target,
		    const struct rdmanfs_options *options,
		    struct rpcrdma_client **client);

struct rdmanfs_info {
	size_t size;
	uint32_t version; /* 3 or 4 */
	uint32_t minor_version;
	uint32_t rsize;
	uint32_t wsize;
	uint32_t name_max;
	uint32_t link_max;
	uint64_t max_file_size;
	uint64_t uncommitted_bytes;
	uint64_t rewrites; /* WRITEs repeated because the server lost them */
	uint64_t state_recoveries;
	uint64_t lost_locks;
	uint64_t lock_notices; /* by which the server woke a lock that waited */
	uint64_t delegations_held;
	uint64_t delegations_granted;
	uint64_t delegations_recalled;
};

int rdmanfs_info(struct rdmanfs *fs, struct rdmanfs_info *info);

/* What these five point to is the attachment's, and lasts as long. */
struct rpcrdma_client *rdmanfs_client(const struct rdmanfs *fs);
const struct rdmanfs_fh *rdmanfs_root(const struct rdmanfs *fs);
/* The target's path from the root; "" if it is the root. */
const char *rdmanfs_subpath(const struct rdmanfs *fs);
/* With the version and sizes that were agreed. */
const struct rdmanfs_options *rdmanfs_options_of(const struct rdmanfs *fs);
/* Names a stat_index of rpcrdma_op_stats(), as "READ"; NULL if unused. */
const char *rdmanfs_stat_name(const struct rdmanfs *fs, unsigned int index);

/* Operations */

/* The status is what the blocking form would have returned. */
typedef void (*rdmanfs_done_fn)(void *context, int status);

/*
 * How to run an operation; NULL is all defaults. Without "done" it blocks.
 * With it, 0 means that "done" will run exactly once, never from within the
 * submitting function; an error means that it will not. Arguments are copied.
 * Data buffers and outputs are lent until completion, and a result may be NULL.
 */
struct rdmanfs_call {
	size_t size;
	/* By default the process's; an open file keeps those of its open. */
	const struct rpcrdma_cred *cred;
	rdmanfs_done_fn done;
	void *context;
	/* Only for RDMANFS_WRITE_UNSTABLE, which needs it. */
	void (*release)(void *context);
};

/*
 * Asks the operations that have this context, unless it is NULL, to stop early.
 * Each still completes once, with -ECANCELED or with its outcome. Writes and
 * closes go on. A change of size still waits for earlier writes, and goes on
 * if some are uncommitted.
 */
void rdmanfs_cancel(struct rdmanfs *fs, const void *context);

/*
 * Walks a path from the root, following symbolic links. It always blocks, and
 * uses the process's credentials.
 */
int rdmanfs_resolve(struct rdmanfs *fs, const char *path,
		    struct rdmanfs_result *result);

int rdmanfs_getattr(struct rdmanfs *fs, const struct rdmanfs_fh *fh,
		    struct rdmanfs_result *result,
		    const struct rdmanfs_call *call);
/*
 * "which" is RDMANFS_SET_*. It waits for the file's earlier writes, and its
 * result spans the buffered ones.
 */
int rdmanfs_setattr(struct rdmanfs *fs, const struct rdmanfs_fh *fh,
		    const struct rdmanfs_attr *attr, unsigned int which,
		    struct rdmanfs_result *result,
		    const struct rdmanfs_call *call);
int rdmanfs_access(struct rdmanfs *fs, const struct rdmanfs_fh *fh,
		   uint32_t wanted, struct rdmanfs_result *result,
		   const struct rdmanfs_call *call);
/*
 * Returns 1 if the object's access ACL says more than its mode, or is too long
 * to fetch, and 0 if not. Entries that are only inherited by new objects do not
 * count. -EOPNOTSUPP if the server cannot tell.
 */
int rdmanfs_has_acl(struct rdmanfs *fs, const struct rdmanfs_fh *fh,
		    const struct rdmanfs_call *call);
int rdmanfs_lookup(struct rdmanfs *fs, const struct rdmanfs_fh *dir,
		   const char *name, struct rdmanfs_result *result,
		   const struct rdmanfs_call *call);
/* Returns the length and ends the text with NUL; -ERANGE if it has no room. */
int rdmanfs_readlink(struct rdmanfs *fs, const struct rdmanfs_fh *fh,
		     char *text, size_t size, const struct rdmanfs_call *call);

int rdmanfs_mkdir(struct rdmanfs *fs, const struct rdmanfs_fh *dir,
		  const char *name, uint32_t mode,
		  struct rdmanfs_result *result,
		  const struct rdmanfs_call *call);
int rdmanfs_symlink(struct rdmanfs *fs, const struct rdmanfs_fh *dir,
		    const char *name, const char *text,
		    struct rdmanfs_result *result,
		    const struct rdmanfs_call *call);
/* A device, FIFO or socket, by the S_IFMT bits of the mode. */
int rdmanfs_mknod(struct rdmanfs *fs, const struct rdmanfs_fh *dir,
		  const char *name, uint32_t mode, uint32_t rdev_major,
		  uint32_t rdev_minor, struct rdmanfs_result *result,
		  const struct rdmanfs_call *call);
int rdmanfs_link(struct rdmanfs *fs, const struct rdmanfs_fh *fh,
		 const struct rdmanfs_fh *dir, const char *name,
		 struct rdmanfs_result *result,
		 const struct rdmanfs_call *call);
int rdmanfs_remove(struct rdmanfs *fs, const struct rdmanfs_fh *dir,
		   const char *name, struct rdmanfs_result *result,
		   const struct rdmanfs_call *call);
int rdmanfs_rmdir(struct rdmanfs *fs, const struct rdmanfs_fh *dir,
		  const char *name, struct rdmanfs_result *result,
		  const struct rdmanfs_call *call);
int rdmanfs_rename(struct rdmanfs *fs, const struct rdmanfs_fh *dir,
		   const char *name, const struct rdmanfs_fh *to_dir,
		   const char *to_name, struct rdmanfs_result *result,
		   const struct rdmanfs_call *call);

struct rdmanfs_statfs {
	size_t size;
	uint64_t total_bytes;
	uint64_t free_bytes;
	uint64_t available_bytes;
	uint64_t total_files;
	uint64_t free_files;
	uint64_t available_files;
};

int rdmanfs_statfs(struct rdmanfs *fs, const struct rdmanfs_fh *fh,
		   struct rdmanfs_statfs *statfs,
		   const struct rdmanfs_call *call);

/*
 * Extended attributes, named and laid out as in xattr(7): "user.*" on NFSv4.2,
 * "system.nfs4_acl" on NFSv4, and "system.posix_acl_access" and
 * "system.posix_acl_default" on NFSv3. Any other name gives -EOPNOTSUPP.
 */

/* These two return the length, which is all that they do if "size" is 0. */
int rdmanfs_getxattr(struct rdmanfs *fs, const struct rdmanfs_fh *fh,
		     const char *name, void *value, size_t size,
		     struct rdmanfs_result *result,
		     const struct rdmanfs_call *call);
int rdmanfs_listxattr(struct rdmanfs *fs, const struct rdmanfs_fh *fh,
		      char *list, size_t size, struct rdmanfs_result *result,
		      const struct rdmanfs_call *call);
/*
 * These two wait for the file's earlier writes. "flags" is 0, XATTR_CREATE or
 * XATTR_REPLACE, and means nothing to an ACL.
 */
int rdmanfs_setxattr(struct rdmanfs *fs, const struct rdmanfs_fh *fh,
		     const char *name, const void *value, size_t size,
		     int flags, struct rdmanfs_result *result,
		     const struct rdmanfs_call *call);
int rdmanfs_removexattr(struct rdmanfs *fs, const struct rdmanfs_fh *fh,
			const char *name, struct rdmanfs_result *result,
			const struct rdmanfs_call *call);

/* Directories */

/* A place in a directory; all zero is the start. */
struct rdmanfs_cursor {
	uint64_t cookie;
	uint8_t verifier[8];
	uint64_t opaque[2]; /* notices loops; zero it when you set the cookie */
};

struct rdmanfs_entry {
	const char *name; /* never ".", ".." or empty, and has no '/' */
	uint64_t fileid;
	uint64_t cookie; /* continues after this entry */
	const struct rdmanfs_fh *fh; /* NULL if the server sent none */
	const struct rdmanfs_attr *attr; /* likewise */
};

enum {
	RDMANFS_READDIR_PLUS = 1 << 0, /* with handles and attributes */
};

/*
 * Reads one batch of entries and moves the cursor past it. -ESPIPE: the cookie
 * is no longer good; -ELOOP: the cookies go round in a circle.
 */
int rdmanfs_readdir(struct rdmanfs *fs, const struct rdmanfs_fh *dir,
		    struct rdmanfs_cursor *cursor, unsigned int flags,
		    struct rdmanfs_listing **listing,
		    struct rdmanfs_result *result,
		    const struct rdmanfs_call *call);
/* NULL past the last. Entries live as long as the listing. */
const struct rdmanfs_entry *
rdmanfs_listing_entry(const struct rdmanfs_listing *listing, size_t index);
int rdmanfs_listing_eof(const struct rdmanfs_listing *listing);
void rdmanfs_listing_destroy(struct rdmanfs_listing *listing);

/* Files */

/*
 * Flags are O_RDONLY, O_WRONLY or O_RDWR, and O_TRUNC. On v3 a plain open makes
 * no call: it checks no permission and brings no attributes.
 */
int rdmanfs_open(struct rdmanfs *fs, const struct rdmanfs_fh *fh, int flags,
		 struct rdmanfs_file **file, struct rdmanfs_result *result,
		 const struct rdmanfs_call *call);
/*
 * Creates the name if it is not there, and opens it. Also takes O_EXCL. Here
 * and elsewhere a mode is sent as it is, with no umask.
 */
int rdmanfs_create(struct rdmanfs *fs, const struct rdmanfs_fh *dir,
		   const char *name, int flags, uint32_t mode,
		   struct rdmanfs_file **file, struct rdmanfs_result *result,
		   const struct rdmanfs_call *call);
/*
 * Syncs, waits for the file's other operations, drops its locks, and frees it
 * even if that fails. Only a refusal to start (-EDEADLK, a bad "call", no
 * memory) leaves it open.
 */
int rdmanfs_close(struct rdmanfs_file *file, const struct rdmanfs_call *call);

/*
 * Returns the count, up to INT_MAX, which is short only at the end of the file.
 * It sees every write that has completed. Bytes past the count may be changed.
 */
int rdmanfs_read(struct rdmanfs_file *file, void *buffer, size_t count,
		 uint64_t offset, struct rdmanfs_result *result,
		 const struct rdmanfs_call *call);

enum rdmanfs_write_kind {
	/* No copy. On the server's stable storage when it completes. */
	RDMANFS_WRITE_STABLE,
	/*
	 * No copy. The server has it when it completes; the buffer is lent
	 * until "release", which follows once, when its bytes are committed,
	 * replaced or given up. A sync brings that about.
	 */
	RDMANFS_WRITE_UNSTABLE,
	/*
	 * Completes once copied or, while the library holds its limit, once
	 * stable. Its result is empty. An error comes from the next buffered
	 * write, and also from the next rdmanfs_sync() or rdmanfs_close().
	 */
	RDMANFS_WRITE_BUFFERED,
};

/*
 * Returns the count, up to INT_MAX: it writes all or fails. Overlapping writes
 * take effect in the order made.
 */
int rdmanfs_write(struct rdmanfs_file *file, const void *buffer, size_t count,
		  uint64_t offset, enum rdmanfs_write_kind kind,
		  struct rdmanfs_result *result,
		  const struct rdmanfs_call *call);

/*
 * Makes all earlier writes to the file stable, writing again what the server
 * lost. The result spans the buffered writes since the last sync or change of
 * attributes; it is empty if there were none.
 */
int rdmanfs_sync(struct rdmanfs_file *file, struct rdmanfs_result *result,
		 const struct rdmanfs_call *call);

/* Sets the size, and the mtime, with the rights of the open file. */
int rdmanfs_truncate(struct rdmanfs_file *file, uint64_t size,
		     struct rdmanfs_result *result,
		     const struct rdmanfs_call *call);

/*
 * Space, holes and copies: NFSv4.2, and -EOPNOTSUPP without it. Each comes
 * after the completed writes that it overlaps, and is stable when it completes.
 */

/* Reserves space, and makes the file longer if the range ends past it. */
int rdmanfs_allocate(struct rdmanfs_file *file, uint64_t offset,
		     uint64_t length, struct rdmanfs_result *result,
		     const struct rdmanfs_call *call);
/* Punches a hole; the size stays. */
int rdmanfs_deallocate(struct rdmanfs_file *file, uint64_t offset,
		       uint64_t length, struct rdmanfs_result *result,
		       const struct rdmanfs_call *call);
/* "whence" is SEEK_DATA or SEEK_HOLE; -ENXIO as in lseek(2). */
int rdmanfs_seek(struct rdmanfs_file *file, uint64_t offset, int whence,
		 uint64_t *found, const struct rdmanfs_call *call);
/*
 * Has the server clone or copy bytes that lie within "from". Returns how many,
 * which may be fewer. The result is about "to". -EXDEV: the server cannot copy
 * between these two, so read and write instead.
 */
int rdmanfs_copy(struct rdmanfs_file *from, uint64_t from_offset,
		 struct rdmanfs_file *to, uint64_t to_offset, size_t count,
		 struct rdmanfs_result *result,
		 const struct rdmanfs_call *call);

/* Locks. After -ENOLCK, rdmanfs_last_error() has the cause. */

struct rdmanfs_lock {
	uint64_t owner; /* any number; locks of one owner never conflict */
	uint64_t offset;
	uint64_t length; /* 0: to the end, however far */
	int type; /* F_RDLCK, F_WRLCK or F_UNLCK */
};

enum {
	RDMANFS_LOCK_WAIT = 1 << 0, /* until granted or cancelled */
};

/*
 * -EAGAIN on a conflict. Once a lock is lost, I/O through every open of the
 * file fails with -EIO, unsent writes included, until its owner unlocks it
 * through any of them, or the open that took it is closed.
 */
int rdmanfs_lock(struct rdmanfs_file *file, const struct rdmanfs_lock *lock,
		 unsigned int flags, const struct rdmanfs_call *call);
/* Replaces *lock with one that conflicts, or sets its type to F_UNLCK. */
int rdmanfs_test_lock(struct rdmanfs_file *file, struct rdmanfs_lock *lock,
		      const struct rdmanfs_call *call);

#ifdef __cplusplus
}
#endif

#endif
