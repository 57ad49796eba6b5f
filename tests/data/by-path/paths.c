// SPDX-License-Identifier: BSD-3-Clause
/*
 * Paths, good and bad. The judge is the kernel: each call is also made as a
 * system call on a local twin of the tree, and the two trees must stay alike.
 */
#include <pthread.h>
#include <sys/fsuid.h>

#include "tests/data/by-path/fixture.h"

#define X16 "xxxxxxxxxxxxxxxx"
#define X64 X16 X16 X16 X16
#define TOO_LONG X64 X64 X64 X64

/* Parents come first. */
static const struct {
	const char *name;
	mode_t mode;
	const char *text;
} tree[] = {
	{ "", S_IFDIR | 0755, NULL },
	{ "dir", S_IFDIR | 0755, NULL },
	{ "dir/sub", S_IFDIR | 0755, NULL },
	{ "dir/file", S_IFREG | 0644, "inner" },
	{ "empty", S_IFDIR | 0755, NULL },
	{ "shut", S_IFDIR | 0600, NULL },
	{ "fixed", S_IFDIR | 0555, NULL },
	{ "file", S_IFREG | 0644, "outer text" },
	{ "secret", S_IFREG, "secret" },
	{ "to-file", S_IFLNK, "dir/file" },
	{ "to-sub", S_IFLNK, "dir/sub/" },
	{ "to-none", S_IFLNK, "dir/none" },
	{ "to-slash", S_IFLNK, "none/" },
	{ "loop", S_IFLNK, "loop" },
};

static const char *const paths[] = {
	"file",		"file/",       "file/.",
	"file/..",	"file/x",      "dir",
	"dir//",	"dir/.",       "dir/sub/..",
	"dir/sub",	"./dir//file", "dir/../file",
	"empty",	"empty/",      "none",
	"none/",	"none/.",      "none/x",
	"none/../file", "shut/x",      "shut/.",
	"shut/../file", "fixed/x",     "secret",
	"to-file",	"to-file/",    "to-sub",
	"to-sub/",	"to-sub/new",  "to-sub/../file",
	"to-none",	"to-none/",    "to-slash",
	"loop",		"loop/x",      TOO_LONG,
	TOO_LONG "/x",
};

static unsigned int generation;

/* Each pair of trees has a folder of its own. */
static void locate(const char *name, char *served, char *local)
{
	snprintf(served, PATH_MAX, "%u/%s", generation, name);
	snprintf(local, PATH_MAX, "%s/%u/%s", getenv("TEST_TMP"), generation,
		 name);
}

struct job {
	int (*run)(const void *argument);
	const void *argument;
	int result;
};

static void *change_user_and_run(void *context)
{
	struct job *job = context;

	setfsuid(USER);
	setfsgid(USER);
	job->result = job->run(job->argument);
	return NULL;
}

/* On a thread of its own: the kernel refuses verbs to one that changed user. */
static int run_as_user(int (*run)(const void *argument), const void *argument)
{
	struct job job = { run, argument, 0 };
	pthread_t thread;

	assert_ok(pthread_create(&thread, NULL, change_user_and_run, &job));
	assert_ok(pthread_join(thread, NULL));
	return job.result;
}

static int errno_of(long rc)
{
	return rc < 0 ? -errno : (int)rc;
}

static int write_local(const char *path, const char *text, int flags,
		       mode_t mode)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | flags, mode);
	int rc = errno_of(fd < 0 ? fd : write(fd, text, strlen(text)));

	if (fd >= 0)
		close(fd);
	return rc;
}

static int plant_twin(const void *unused)
{
	char served[PATH_MAX], local[PATH_MAX];
	int rc = 0;

	(void)unused;
	for (size_t i = 0; rc >= 0 && i < CAA_ARRAY_SIZE(tree); i++) {
		locate(tree[i].name, served, local);
		if (S_ISDIR(tree[i].mode))
			rc = mkdir(local, tree[i].mode);
		else if (S_ISLNK(tree[i].mode))
			rc = symlink(tree[i].text, local);
		else
			rc = write_local(local, tree[i].text, 0, tree[i].mode);
	}
	return MIN(rc, 0);
}

static void plant_trees(void)
{
	char served[PATH_MAX], local[PATH_MAX];

	generation++;
	assert_ok(run_as_user(plant_twin, NULL));
	for (size_t i = 0; i < CAA_ARRAY_SIZE(tree); i++) {
		const char *text = tree[i].text;
		mode_t mode = tree[i].mode;

		locate(tree[i].name, served, local);
		if (S_ISDIR(mode))
			assert_ok(
				rdmanfs_fs_mkdir(nfs, served, mode, &as_user));
		else if (S_ISLNK(mode))
			assert_ok(rdmanfs_fs_symlink(nfs, text, served,
						     &as_user));
		else
			assert_int_equal(rdmanfs_fs_write_file(nfs, served,
							       text,
							       strlen(text), 0,
							       mode, &as_user),
					 strlen(text));
	}
}

static int summary(const struct stat *st)
{
	return (int)(st->st_mode +
		     (S_ISREG(st->st_mode) ?
			      st->st_size << 16 | st->st_nlink << 24 :
			      0));
}

static void assert_trees_alike(void)
{
	static const char *const made[] = { "none", "dir/none", "dir/sub/new",
					    "empty/file", "empty/sub" };
	char served[PATH_MAX], local[PATH_MAX];
	struct stat st;

	for (size_t i = 0; i < CAA_ARRAY_SIZE(tree) + CAA_ARRAY_SIZE(made);
	     i++) {
		int expected;

		locate(i < CAA_ARRAY_SIZE(tree) ?
			       tree[i].name :
			       made[i - CAA_ARRAY_SIZE(tree)],
		       served, local);
		expected = errno_of(lstat(local, &st)) ?: summary(&st);
		assert_int_equal(errno_of(lstat(served, &st)) ?: summary(&st),
				 expected);
		assert_int_equal(rdmanfs_fs_lstat(nfs, served, &st, NULL) ?:
					 summary(&st),
				 expected);
	}
}

/* The calls that change nothing come first, and those with two paths last. */
enum action {
	STAT,
	LSTAT,
	READLINK,
	READ_FILE,
	LIST,
	OPEN,
	WRITE_FILE,
	TRUNCATE,
	CHMOD,
	MKDIR,
	SYMLINK,
	UNLINK,
	RMDIR,
	LINK,
	RENAME,
};

static int read_local(const char *path, int flags, char *data, size_t size)
{
	int fd = open(path, flags, 0640), rc = errno_of(fd);
	struct stat st;

	if (fd < 0)
		return rc;
	if (!fstat(fd, &st) && S_ISDIR(st.st_mode))
		rc = flags & O_DIRECTORY ? 0 : -EISDIR;
	else
		rc = size ? errno_of(read(fd, data, size)) : 0;
	close(fd);
	return rc;
}

struct question {
	enum action action;
	int flags;
	char paths[2][PATH_MAX];
};

static int ask_kernel(const void *argument)
{
	const struct question *question = argument;
	const char *path = question->paths[0], *second = question->paths[1];
	int flags = question->flags;
	struct stat st;
	char data[64];

	switch (question->action) {
	case STAT:
		return errno_of(stat(path, &st)) ?: summary(&st);
	case LSTAT:
		return errno_of(lstat(path, &st)) ?: summary(&st);
	case READLINK:
		return errno_of(readlink(path, data, sizeof(data)));
	case READ_FILE:
		return read_local(path, O_RDONLY, data, sizeof(data));
	case LIST:
		return read_local(path, O_DIRECTORY, NULL, 0);
	case OPEN:
		return read_local(path, flags, NULL, 0);
	case WRITE_FILE:
		return write_local(path, "new", flags, 0640);
	case TRUNCATE:
		return errno_of(truncate(path, 2));
	case CHMOD:
		return errno_of(chmod(path, 0711));
	case MKDIR:
		return errno_of(mkdir(path, 0750));
	case SYMLINK:
		return errno_of(symlink("text", path));
	case UNLINK:
		return errno_of(unlink(path));
	case RMDIR:
		return errno_of(rmdir(path));
	case LINK:
		return errno_of(link(path, second));
	default:
		return errno_of(rename(path, second));
	}
}

static int ask_us(enum action action, int flags, const char *path,
		  const char *second)
{
	const struct rdmanfs_fs_call *call = &as_user;
	struct rdmanfs_fs_listing *listing = NULL;
	struct rdmanfs_fs_file *file;
	struct stat st;
	char data[64];
	int rc;

	switch (action) {
	case STAT:
		return rdmanfs_fs_stat(nfs, path, &st, call) ?: summary(&st);
	case LSTAT:
		return rdmanfs_fs_lstat(nfs, path, &st, call) ?: summary(&st);
	case READLINK:
		return rdmanfs_fs_readlink(nfs, path, data, sizeof(data), call);
	case READ_FILE:
		return rdmanfs_fs_read_file(nfs, path, data, sizeof(data), NULL,
					    call);
	case LIST:
		rc = rdmanfs_fs_list(nfs, path, 0, &listing, call);
		rdmanfs_fs_listing_destroy(listing);
		return MIN(rc, 0);
	case OPEN:
		return rdmanfs_fs_open(nfs, path, flags, 0640, &file, call) ?:
			       rdmanfs_fs_close(file, NULL);
	case WRITE_FILE:
		return rdmanfs_fs_write_file(nfs, path, "new", 3, flags, 0640,
					     call);
	case TRUNCATE:
		return rdmanfs_fs_truncate(nfs, path, 2, call);
	case CHMOD:
		return rdmanfs_fs_chmod(nfs, path, 0711, call);
	case MKDIR:
		return rdmanfs_fs_mkdir(nfs, path, 0750, call);
	case SYMLINK:
		return rdmanfs_fs_symlink(nfs, "text", path, call);
	case UNLINK:
		return rdmanfs_fs_unlink(nfs, path, call);
	case RMDIR:
		return rdmanfs_fs_rmdir(nfs, path, call);
	case LINK:
		return rdmanfs_fs_link(nfs, path, second, call);
	default:
		return rdmanfs_fs_rename(nfs, path, second, call);
	}
}

/* Returns whether the answers differ. */
static bool compare(enum action action, int flags, const char *path,
		    const char *second)
{
	struct question local = { .action = action, .flags = flags };
	char served[2][PATH_MAX];
	int expected, got;

	locate(path, served[0], local.paths[0]);
	locate(second, served[1], local.paths[1]);
	expected = run_as_user(ask_kernel, &local);
	got = ask_us(action, flags, served[0], served[1]);
	if (got != expected)
		print_error("action %d, flags %#o, %.20s %.20s: %d, not %d\n",
			    action, flags, path, second, got, expected);
	if (action >= OPEN && got >= 0 && got == expected)
		assert_trees_alike();
	if (action >= OPEN && (got >= 0 || expected >= 0))
		plant_trees();
	return got != expected;
}

CASE(every_path_gets_the_kernels_answer)
{
	static const int open_flags[] = { O_RDONLY, O_RDONLY | O_NOFOLLOW,
					  O_RDWR | O_TRUNC, O_WRONLY | O_CREAT,
					  O_WRONLY | O_CREAT | O_EXCL };
	static const char *const others[] = { "file", "dir", "none" };
	size_t stride = strtoul(getenv("PATHS_STRIDE") ?: "1", NULL, 10);
	int differences = 0;

	assert_ok(chmod(getenv("TEST_TMP") ?: "", 0777));
	assert_ok(rdmanfs_fs_chmod(nfs, "/", 0777, NULL));
	plant_trees();
	for (size_t i = 0; i < CAA_ARRAY_SIZE(paths); i += stride) {
		const char *path = paths[i];

		for (enum action action = STAT; action < LINK; action++)
			differences += compare(action, 0, path, "");
		for (size_t j = 1; j < CAA_ARRAY_SIZE(open_flags); j++)
			differences += compare(OPEN, open_flags[j], path, "");
		differences += compare(WRITE_FILE, O_EXCL, path, "");
		for (size_t j = 0; j < CAA_ARRAY_SIZE(others); j++)
			differences += compare(LINK, 0, path, others[j]) +
				       compare(LINK, 0, others[j], path) +
				       compare(RENAME, 0, path, others[j]) +
				       compare(RENAME, 0, others[j], path);
	}
	assert_int_equal(differences, 0);
}

static void assert_blamed(const char *path, int error, const char *message)
{
	struct stat st;
	char byte;

	assert_int_equal(rdmanfs_fs_stat(nfs, path, &st, &as_user), error);
	assert_string_equal(rdmanfs_last_error(), message);
	assert_int_equal(rdmanfs_fs_close(NULL, NULL), -EBADF);
	assert_int_equal(
		rdmanfs_fs_read_file(nfs, path, &byte, 1, NULL, &as_user),
		error);
	assert_string_equal(rdmanfs_last_error(), message);
}

CASE(errors_name_the_part)
{
	char path[PATH_MAX + 1] = "";

	assert_ok(mkdir("a", 0755) | mkdir("a/shut", 0700));
	put_file("a/file", "", 0);
	assert_ok(symlink("gone/x", "a/link"));
	assert_blamed("/a/b/c/d", -ENOENT, "/a/b: No such file or directory");
	assert_blamed("a/file/c/d", -ENOTDIR, "a/file: Not a directory");
	assert_blamed("a/shut/c/d", -EACCES, "a/shut: Permission denied");
	assert_blamed("a/link/c", -ENOENT,
		      "a/link -> gone: No such file or directory");
	assert_blamed("", -ENOENT, "an empty path: No such file or directory");
	assert_int_equal(rdmanfs_fs_rename(nfs, "a/file", "a/b/c", NULL),
			 -ENOENT);
	assert_string_equal(rdmanfs_last_error(),
			    "a/b: No such file or directory");

	memset(path, '/', PATH_MAX - 1);
	assert_int_equal(rdmanfs_fs_rmdir(nfs, path, NULL), -EBUSY);
	path[PATH_MAX - 1] = 'a';
	assert_int_equal(rdmanfs_fs_rmdir(nfs, path, NULL), -ENAMETOOLONG);
	assert_non_null(strstr(rdmanfs_last_error(), "/a: File name too long"));
}

static int read_byte(const char *path)
{
	char byte;
	int rc = rdmanfs_fs_read_file(nfs, path, &byte, 1, NULL, NULL);

	return rc == 1 ? byte : rc;
}

CASE(links_stay_below_the_root)
{
	char text[PATH_MAX], name[16];

	put_file("0", "x", 1);
	assert_ok(mkdir("dir", 0755));
	snprintf(text, sizeof(text), "%s//0", rdmanfs_fs_root_path(nfs));
	assert_ok(symlink(text, "dir/absolute"));
	assert_ok(symlink("/0", "elsewhere") | symlink("../0", "up"));
	for (int i = 1; i <= 41; i++) {
		snprintf(text, sizeof(text), "%d", i - 1);
		snprintf(name, sizeof(name), "%d", i);
		assert_ok(symlink(text, name));
	}
	assert_int_equal(read_byte("dir/absolute"), 'x');
	assert_int_equal(read_byte("/../dir/../../0"), 'x');
	assert_int_equal(read_byte("40"), 'x');
	assert_int_equal(read_byte("41"), -ELOOP);
	assert_int_equal(read_byte("elsewhere"), -EXDEV);
	assert_int_equal(read_byte("up"), -EXDEV);
	assert_string_equal(rdmanfs_last_error(),
			    "up: a symbolic link leads above the root");
	assert_int_equal(rdmanfs_fs_readlink(nfs, "up", text, 4, NULL),
			 -ERANGE);
	assert_int_equal(rdmanfs_fs_readlink(nfs, "up", text, 5, NULL), 4);
	assert_string_equal(text, "../0");
}

static void *read_deep(void *path)
{
	return read_byte(path) == 'x' ? path : NULL;
}

/* Over 60,000 names, all from the caches. */
CASE(a_deep_path_needs_no_deep_stack)
{
	char text[PATH_MAX] = "", path[PATH_MAX], *end = text;
	pthread_attr_t attr;
	pthread_t thread;
	void *result;

	put_file("file", "x", 1);
	assert_ok(mkdir("d", 0755));
	for (int i = 0; i < 800; i++)
		end = stpcpy(end, "d/../");
	assert_ok(symlink(text, "far"));
	end = path;
	for (int i = 0; i < 39; i++)
		end = stpcpy(end, "far/");
	stpcpy(end, "file");
	assert_ok(pthread_attr_init(&attr));
	assert_ok(pthread_attr_setstacksize(&attr, 256 << 10));
	assert_ok(pthread_create(&thread, &attr, read_deep, path));
	assert_ok(pthread_join(thread, &result));
	assert_non_null(result);
	pthread_attr_destroy(&attr);
}

CASE(connecting_takes_cache_options_and_files)
{
	const char *options = getenv("TEST_OPTIONS");
	char target[PATH_MAX], byte;
	struct rdmanfs_fs *above;
	const char *rest;

	reconnect("nocto,lookupcache=positive,acregmin=1,acdirmax=90");
	assert_int_equal(read_byte("./file"), -ENOENT);
	put_file("file", "x", 1);
	assert_int_equal(read_byte("./file"), 'x');
	snprintf(target, sizeof(target), "%s/file", getenv("TEST_TARGET"));
	assert_int_equal(rdmanfs_fs_connect(target, "ro", 0, &above), -EINVAL);
	assert_non_null(strstr(rdmanfs_last_error(), "only a mount"));
	assert_true(rdmanfs_fs_connect(target, options, 0, &above) < 0);

	assert_ok(
		rdmanfs_fs_connect(target, options, RDMANFS_FS_ABOVE, &above));
	assert_true(strlen(rdmanfs_fs_root_path(above)) <=
		    strlen(getenv("TEST_EXPORT") ?: ""));
	rest = rdmanfs_subpath(rdmanfs_fs_attachment(above));
	assert_int_equal(
		rdmanfs_fs_read_file(above, rest, &byte, 1, NULL, NULL), 1);
	assert_int_equal(byte, 'x');
	assert_ok(rdmanfs_fs_disconnect(above));
}
