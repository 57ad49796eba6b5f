// SPDX-License-Identifier: BSD-3-Clause
/* ACLs of both kinds, each also on the version that lacks it. */
#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "tests/lab/answers/answers.h"

#define GET(path, key) ASK_DATA(lgetxattr(path, key, buffer, XATTR_SIZE_MAX))
#define READ_WRITE (ACL_READ | ACL_WRITE)
#define ALL (READ_WRITE | ACL_EXECUTE)

static char *add_entry(char *to, int tag, int rights, uid_t id)
{
	const struct posix_acl_xattr_entry entry = { htole16(tag),
						     htole16(rights),
						     htole32(id) };

	return mempcpy(to, &entry, sizeof(entry));
}

/* Without users it says no more than a mode. */
static size_t make_long_acl(uid_t first, unsigned int users, int rights)
{
	const struct posix_acl_xattr_header header = { htole32(
		POSIX_ACL_XATTR_VERSION) };
	char *end = mempcpy(buffer, &header, sizeof(header));

	end = add_entry(end, ACL_USER_OBJ, rights | READ_WRITE, -1);
	for (unsigned int i = 0; i < users; i++)
		end = add_entry(end, ACL_USER, rights, first + i);
	end = add_entry(end, ACL_GROUP_OBJ, rights, -1);
	if (users)
		end = add_entry(end, ACL_MASK, rights, -1);
	return add_entry(end, ACL_OTHER, 0, -1) - buffer;
}

size_t make_acl(uid_t user, int rights)
{
	return make_long_acl(user, 1, rights);
}

static void ask_all(const char *name)
{
	printf("all about %s\n", name);
	ask_mode(name);
	GET(name, POSIX_ACL);
	GET(name, DEFAULT_ACL);
	GET(name, NFS4_ACL);
	ask_names(name);
	ask_mode(on_server(name));
	GET(on_server(name), POSIX_ACL);
	GET(on_server(name), DEFAULT_ACL);
}

/* On FUSE the kernel refuses a change before it learns that there are none. */
static bool has_posix_acls(void)
{
	return getxattr(".", POSIX_ACL, NULL, 0) >= 0 || errno != EOPNOTSUPP;
}

static void posix_acls(void)
{
	const char *file = put("posix", 0, 0644);

	heading("POSIX ACLs");
	ask_all(file);
	ASK(removexattr(file, POSIX_ACL));
	ASK(setxattr(file, POSIX_ACL, buffer, make_acl(ALICE, READ_WRITE), 0));
	ask_all(file);
	ASK(getxattr(file, POSIX_ACL, NULL, 0));
	ASK(getxattr(file, POSIX_ACL, buffer, 8));
	MUST(chmod(file, 0640));
	ask_all(file);
	if (has_posix_acls())
		ASK(setxattr(file, DEFAULT_ACL, buffer, make_acl(ALICE, ALL),
			     0));
	ASK(setxattr(file, POSIX_ACL, buffer, make_long_acl(0, 0, ALL), 0));
	ask_all(file);
	ASK(setxattr(file, POSIX_ACL, buffer, make_long_acl(1, 300, ALL), 0));
	ask_all(file);
	ASK(removexattr(file, POSIX_ACL));
	ask_all(file);
}

static void folders(void)
{
	const char *folder = "folder";

	heading("one of a folder's two ACLs leaves the other alone");
	MUST(mkdir(folder, 0755));
	ASK(setxattr(folder, DEFAULT_ACL, buffer, make_acl(ALICE, ALL), 0));
	ask_all(folder);
	ASK(setxattr(folder, POSIX_ACL, buffer, make_acl(BOB, ALL), 0));
	ask_all(folder);
	ASK(removexattr(folder, DEFAULT_ACL));
	ask_all(folder);
	ASK(setxattr(folder, DEFAULT_ACL, buffer, make_acl(BOB, ALL), 0));
	ASK(removexattr(folder, POSIX_ACL));
	ask_all(folder);
}

/* Gives a file the NFSv4 ACL of another. */
static void copy_nfs4_acl(const char *from, const char *to)
{
	long length = ASK(getxattr(from, NFS4_ACL, buffer, XATTR_SIZE_MAX));

	ASK(setxattr(to, NFS4_ACL, buffer, length < 0 ? 4 : length, 0));
}

static void nfs4_acls(void)
{
	const char *file = put("nfs4", 0, 0644);

	heading("NFSv4 ACLs");
	put_acl(put("short", 0, 0600), POSIX_ACL, ALICE, READ_WRITE);
	MUST(setxattr(on_server(put("long", 0, 0600)), POSIX_ACL, buffer,
		      make_long_acl(1, 500, ALL), 0));
	ask_all(file);
	ASK(getxattr(file, NFS4_ACL, NULL, 0));
	ASK(getxattr(file, NFS4_ACL, buffer, 8));
	copy_nfs4_acl("short", file);
	ask_all(file);
	copy_nfs4_acl("long", file);
	ask_all(file);
	ASK(removexattr(file, NFS4_ACL));
	MUST(symlink(file, "link"));
	GET("link", POSIX_ACL);
}

static void make_each_type(const char *folder)
{
	char name[32];

	sprintf(name, "%s/file", folder);
	MUST(close(MUST(open(name, O_WRONLY | O_CREAT, 0666))));
	ask_all(name);
	sprintf(name, "%s/exclusive", folder);
	MUST(close(MUST(open(name, O_WRONLY | O_CREAT | O_EXCL, 0666))));
	ask_all(name);
	sprintf(name, "%s/private", folder);
	MUST(close(MUST(open(name, O_WRONLY | O_CREAT | O_EXCL, 0600))));
	ask_all(name);
	sprintf(name, "%s/folder", folder);
	MUST(mkdir(name, 0777));
	ask_all(name);
	sprintf(name, "%s/fifo", folder);
	MUST(mkfifo(name, 0666));
	ask_mode(name);
	ask_mode(on_server(name));
}

static void inheritance(void)
{
	heading("a default ACL takes the place of the umask");
	MUST(mkdir(on_server("plain"), 0755));
	MUST(mkdir(on_server("team"), 0755));
	put_acl("team", DEFAULT_ACL, ALICE, ALL);
	make_each_type("plain");
	make_each_type("team");

	heading("one that another client has removed does not");
	await_tick();
	MUST(removexattr(on_server("team"), DEFAULT_ACL));
	reopen("team");
	MUST(mkdir("team/later", 0777));
	ask_mode(on_server("team/later"));
}

static void rights(void)
{
	const char *file = put("guarded", 1, 0600);

	heading("an ACL gives rights at once, and only its owner changes it");
	put_acl(put("model", 0, 0600), POSIX_ACL, ALICE, READ_WRITE);
	become(ALICE);
	ASK(faccessat(AT_FDCWD, file, R_OK, AT_EACCESS));
	if (has_posix_acls())
		ASK(setxattr(file, POSIX_ACL, buffer, make_acl(ALICE, ALL), 0));
	copy_nfs4_acl("model", file);
	become(0);
	ASK(setxattr(file, POSIX_ACL, buffer, make_acl(ALICE, READ_WRITE), 0));
	copy_nfs4_acl("model", file);
	become(ALICE);
	ASK(faccessat(AT_FDCWD, file, R_OK | W_OK, AT_EACCESS));
	become(BOB);
	ASK(faccessat(AT_FDCWD, file, R_OK, AT_EACCESS));
	GET(file, POSIX_ACL);
	GET(file, NFS4_ACL);
	become(0);

	heading("another client's change");
	await_tick();
	put_acl(file, POSIX_ACL, BOB, ACL_READ);
	reopen(file);
	ask_all(file);
	become(ALICE);
	ASK(faccessat(AT_FDCWD, file, R_OK, AT_EACCESS));
	become(0);
}

void ask_about_acls(void)
{
	umask(022);
	posix_acls();
	folders();
	nfs4_acls();
	inheritance();
	rights();
}
