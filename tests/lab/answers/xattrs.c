// SPDX-License-Identifier: BSD-3-Clause
/* Extended attributes (RFC 8276). */
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "tests/lab/answers/answers.h"

#define GET(path, key) ASK_DATA(lgetxattr(path, key, buffer, XATTR_SIZE_MAX))

static void flags_and_sizes(void)
{
	const char *file = put("flags", 0, 0644);

	heading("flags and sizes");
	ask_names(file);
	GET(file, "user.a");
	ASK(removexattr(file, "user.a"));
	ASK(setxattr(file, "user.a", "one", 3, XATTR_REPLACE));
	ASK(setxattr(file, "user.a", "one", 3, XATTR_CREATE));
	ASK(setxattr(file, "user.a", "two", 3, XATTR_CREATE));
	GET(file, "user.a");
	ASK(setxattr(file, "user.a", "t\0ree", 5, XATTR_REPLACE));
	ASK(getxattr(file, "user.a", NULL, 0));
	ASK(getxattr(file, "user.a", buffer, 4));
	ASK_DATA(getxattr(file, "user.a", buffer, 5));
	GET(on_server(file), "user.a");
	ASK(setxattr(file, "user.empty", "", 0, 0));
	GET(file, "user.empty");
	ask_names(file);
	ASK(listxattr(file, NULL, 0));
	ASK(removexattr(file, "user.a"));
	GET(file, "user.a");
	ask_names(file);
	ask_names(on_server(file));
}

static void names(void)
{
	const char *file = put("names", 0, 0644);
	char longest[XATTR_NAME_MAX + 1] = "user.";

	heading("names");
	memset(longest + 5, 'n', XATTR_NAME_MAX - 5);
	ASK(setxattr(file, longest, "v", 1, 0));
	GET(file, longest);
	ASK(setxattr(file, "user.a/b c\xff", "v", 1, 0));
	if (!ASK(setxattr(file, "user.user.a", "v", 1, 0))) {
		ASK(setxattr(file, "user.", "v", 1, 0));
		GET(file, "user.");
	}
	ASK(setxattr(file, "trusted.a", "v", 1, 0));
	GET(file, "trusted.a");
	ASK(removexattr(file, "trusted.a"));
	ASK(setxattr(file, "security.a", "v", 1, 0));
	GET(file, "security.a");
	GET(file, "security.capability");
	ASK(setxattr(file, "system.a", "v", 1, 0));
	ASK(setxattr(file, "other.a", "v", 1, 0));
	GET(file, "other.a");
	ask_names(file);
	ask_names(on_server(file));
}

static void other_types(void)
{
	heading("other types of file");
	MUST(mkdir("folder", 0755));
	MUST(symlink("folder", "link"));
	MUST(mkfifo("fifo", 0644));
	ASK(setxattr("folder", "user.a", "v", 1, 0));
	GET(on_server("folder"), "user.a");
	ask_names("folder");
	ASK(lsetxattr("link", "user.a", "v", 1, 0));
	GET("link", "user.a");
	ask_names("link");
	ASK(setxattr("fifo", "user.a", "v", 1, 0));
	ask_names("fifo");
}

/* On either side of what fits in a message, and up to Linux's limit. */
static void long_values(void)
{
	static const size_t sizes[] = { 901, 3999, 4097, 33001,
					XATTR_SIZE_MAX };
	const char *theirs = put("theirs", 0, 0644);
	const char *own = put("own", 0, 0644);
	char key[XATTR_NAME_MAX];

	heading("long values, and a long list");
	for (size_t i = 0; i < sizeof(sizes) / sizeof(*sizes); i++) {
		sprintf(key, "user.%zu", sizes[i]);
		ASK(setxattr(on_server(theirs), key, fresh_data(sizes[i]),
			     sizes[i], 0));
		ASK(getxattr(theirs, key, buffer, 100));
		ASK(getxattr(theirs, key, NULL, 0));
		GET(theirs, key);
		ASK(setxattr(own, key, fresh_data(sizes[i]), sizes[i], 0));
		GET(on_server(own), key);
	}
	put("many", 0, 0644);
	for (int i = 0; i < 300; i++) {
		sprintf(key, "user.%0200d", i);
		setxattr(on_server("many"), key, "", 0, 0);
	}
	ASK(listxattr("many", NULL, 0));
	ask_names("many");
}

static void rights(void)
{
	const char *file = put("private", 0, 0640);

	heading("each user's own rights to what is cached");
	MUST(chown(on_server(file), ALICE, ALICE));
	become(ALICE);
	/* Where there are none, FUSE does not look at the rights first. */
	if (ASK(setxattr(file, "user.a", "secret", 6, 0))) {
		become(0);
		return;
	}
	GET(file, "user.a");
	GET(file, "user.none");
	ask_names(file);
	become(BOB);
	GET(file, "user.a");
	GET(file, "user.none");
	ASK(setxattr(file, "user.a", "mine", 4, 0));
	ASK(removexattr(file, "user.a"));
	become(ALICE);
	GET(file, "user.a");
	MUST(chmod(file, 0644));
	become(BOB);
	GET(file, "user.a");
	ASK(setxattr(file, "user.a", "mine", 4, 0));
	become(ALICE);
	MUST(chmod(file, 0600));
	become(BOB);
	GET(file, "user.a");
	become(0);
}

static void changes_from_afar(void)
{
	const char *file = put("shared", 0, 0644);

	heading("another client's changes");
	ASK(setxattr(file, "user.changes", "old", 3, 0));
	ASK(setxattr(file, "user.goes", "old", 3, 0));
	GET(file, "user.changes");
	GET(file, "user.goes");
	GET(file, "user.comes");
	ask_names(file);
	await_tick();
	ASK(setxattr(on_server(file), "user.changes", "newer", 5, 0));
	ASK(removexattr(on_server(file), "user.goes"));
	ASK(setxattr(on_server(file), "user.comes", "new", 3, 0));
	ASK(setxattr(file, "user.comes", "own", 3, XATTR_CREATE));
	await_tick();
	ASK(setxattr(file, "user.own", "own", 3, 0));
	reopen(file);
	GET(file, "user.changes");
	GET(file, "user.goes");
	GET(file, "user.comes");
	ask_names(file);
}

static void without_a_name(void)
{
	int fd = MUST(open("doomed", O_RDWR | O_CREAT, 0644));

	heading("a second name, and none");
	MUST(link("doomed", "second"));
	GET("second", "user.a");
	ASK(fsetxattr(fd, "user.a", "v", 1, 0));
	GET("second", "user.a");
	MUST(unlink("second"));
	MUST(unlink("doomed"));
	ASK(fsetxattr(fd, "user.a", "later", 5, 0));
	ASK_DATA(fgetxattr(fd, "user.a", buffer, 100));
	MUST(close(fd));
}

void ask_about_xattrs(void)
{
	flags_and_sizes();
	names();
	other_types();
	long_values();
	rights();
	changes_from_afar();
	without_a_name();
}
