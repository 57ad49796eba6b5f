/* SPDX-License-Identifier: BSD-3-Clause */
#ifndef TESTS_LAB_ANSWERS_H
#define TESTS_LAB_ANSWERS_H

#include <stddef.h>
#include <sys/types.h>

#define KIB 1024L
#define MIB (KIB * KIB)
#define PUNCH (FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE)
#define POSIX_ACL "system.posix_acl_access"
#define DEFAULT_ACL "system.posix_acl_default"
#define NFS4_ACL "system.nfs4_acl"
#define ALICE 1001
#define BOB 1002

extern char buffer[6 * MIB];

/* Prints a call as it is written, with its result or the name of its error. */
#define ASK(call) answer(#call, call)
long answer(const char *question, long result);
/* The same, with a sum of the bytes that the call put in the buffer. */
#define ASK_DATA(call) answer_data(#call, call)
void answer_data(const char *question, long length);
/* The names of a file's extended attributes, sorted. */
void ask_names(const char *path);
void ask_mode(const char *path);
void heading(const char *text);

/* A step that only prepares a question, and must succeed. */
#define MUST(call) must(#call, call)
long must(const char *step, long result);

/* The same name on the server's own file system, until the next call. */
const char *on_server(const char *name);
/* Makes a file there, and returns "name". */
const char *put(const char *name, size_t size, mode_t mode);
/* Gives one more user these rights there, and the group all that he has. */
void put_acl(const char *name, const char *key, uid_t user, int rights);
/* Fills the buffer with such an ACL, and returns its length. */
size_t make_acl(uid_t user, int rights);
/* Fills the buffer with bytes that are not zero, and differ from the last. */
const char *fresh_data(size_t length);
/* The next change on the server gets a later time than the last. */
void await_tick(void);
/* After this the mount must know of all that happened on the server. */
void reopen(const char *name);
void become(uid_t user);

void ask_about_xattrs(void);
void ask_about_acls(void);
void ask_about_ranges(void);
void ask_about_costs(void);

#endif
