// SPDX-License-Identifier: BSD-3-Clause
/* NFSACL replies that no server at hand gives. */
#include "rpc/nfs/v3/acl.h"
#include "tests/sim/nfs/filer.h"
#include "tests/unit/unit.h"

/* Success without attributes, and the list's count and length */
#define LIST(count, length) NFS3_OK, FALSE, NFSACL_ACCESS_ACL, count, length
#define OWNER 0x01, 0, 7
#define USER 0x02, 1000, 5
#define DEFAULT_USER 0x1002, 1000, 5
#define GROUP(rights) 0x04, 0, rights
#define MASK(rights) 0x10, 0, rights
#define OTHER 0x20, 0, 5

static struct {
	enum accept_stat accepted;
	unsigned int delays;
	const uint32_t *words;
	size_t count;
	unsigned int calls;
	const uint32_t *set_words; /* SETACL's reply */
	size_t set_count;
	unsigned int sets;
} script;

static bool answers_getacl(struct sim_call *call, enum nfsproc3 procedure)
{
	if (call->rpc.rm_call.cb_prog != 100227)
		return false;
	if (procedure == 2 && script.set_words) {
		script.sets++;
		put_words(call, script.set_words, script.set_count);
		return true;
	}
	if (call->rpc.rm_call.cb_vers != 3 || procedure != 1)
		sim_violation("not a GETACL of version 3");
	script.calls++;
	if (script.accepted) {
		call->reply.acpted_rply.ar_stat = script.accepted;
	} else if (script.delays) {
		script.delays--;
		PUT(call, NFS3ERR_JUKEBOX, FALSE);
	} else {
		put_words(call, script.words, script.count);
	}
	return true;
}

static void begin(enum accept_stat accepted)
{
	memset(&script, 0, sizeof(script));
	script.accepted = accepted;
	filer_begin("");
	filer.quirk = answers_getacl;
}

static int verdict(const uint32_t *words, size_t count)
{
	script.words = words;
	script.count = count;
	return rdmanfs_has_acl(filer.fs, &filer.fh, NULL);
}

#define VERDICT(...)                                                           \
	verdict((const uint32_t[]){ __VA_ARGS__ },                             \
		sizeof((const uint32_t[]){ __VA_ARGS__ }) / sizeof(uint32_t))

TEST(only_the_entries_of_a_mode_are_no_acl)
{
	begin(SUCCESS);
	script.delays = 1;
	assert_int_equal(VERDICT(LIST(3, 3), OWNER, GROUP(5), OTHER), 0);
	assert_int_equal(VERDICT(LIST(4, 4), OWNER, GROUP(5), MASK(5), OTHER),
			 0);
	assert_int_equal(
		VERDICT(LIST(4, 4), OWNER, GROUP(5), OTHER, DEFAULT_USER), 0);
	assert_int_equal(VERDICT(LIST(4, 4), OWNER, GROUP(4), MASK(5), OTHER),
			 1);
	assert_int_equal(VERDICT(LIST(4, 4), OWNER, USER, GROUP(5), OTHER), 1);
	assert_int_equal(VERDICT(LIST(4, 4), OWNER, GROUP(0), GROUP(5), OTHER),
			 1);
	filer_end();
}

TEST(a_list_that_is_incomplete_never_passes_for_a_mode)
{
	begin(SUCCESS);
	assert_int_equal(VERDICT(LIST(5, 3), OWNER, GROUP(5), OTHER), 1);
	assert_int_equal(VERDICT(LIST(UINT32_MAX, UINT32_MAX)), 1);
	assert_int_equal(VERDICT(LIST(4, 4), OWNER, GROUP(5), OTHER), -EBADMSG);
	assert_int_equal(VERDICT(LIST(0, 0)), -EOPNOTSUPP);
	assert_int_equal(VERDICT(NFS3ERR_NOTSUPP, FALSE), -EOPNOTSUPP);
	script.accepted = SYSTEM_ERR;
	assert_int_equal(verdict(NULL, 0), 1);
	assert_int_equal(script.calls, 6);
	filer_end();
}

TEST(a_server_without_getacl_is_asked_once)
{
	static const enum accept_stat refusals[] = { PROG_UNAVAIL,
						     PROG_MISMATCH,
						     PROC_UNAVAIL };
	struct outcome outcome;

	for (size_t i = 0; i < sizeof(refusals) / sizeof(*refusals); i++) {
		begin(refusals[i]);
		assert_int_equal(verdict(NULL, 0), -EOPNOTSUPP);
		assert_int_equal(rdmanfs_has_acl(filer.fs, &filer.fh,
						 outcome_call(&outcome)),
				 0);
		assert_int_equal(outcome.completions, 0);
		while (!outcome.completions)
			rpcrdma_progress(world.client, -1);
		assert_int_equal(outcome.status, -EOPNOTSUPP);
		assert_int_equal(script.calls, 1);
		assert_int_equal(
			rdmanfs_getattr(filer.fs, &filer.fh, NULL, NULL), 0);
		filer_end();
	}
}

TEST(a_question_can_be_cancelled)
{
	struct outcome outcome;

	begin(SUCCESS);
	sim_server_pause(SIM_PAUSE_CALLS);
	assert_int_equal(
		rdmanfs_has_acl(filer.fs, &filer.fh, outcome_call(&outcome)),
		0);
	rdmanfs_cancel(filer.fs, &outcome);
	sim_server_resume();
	while (!outcome.completions)
		rpcrdma_progress(world.client, -1);
	assert_int_equal(outcome.status, -ECANCELED);
	filer_end();
}

#define ACCESS_NAME "system.posix_acl_access"
#define DEFAULT_NAME "system.posix_acl_default"
#define BOTH NFS3_OK, FALSE, 0xf
#define COUNTED(count) count, count
#define DEFAULTS                                                               \
	COUNTED(5), 0x1001, 0, 7, DEFAULT_USER, 0x1004, 0, 5, 0x1010, 0, 5,    \
		0x1020, 0, 0
#define VALUE_OF(entries) (4 + 8 * (entries))

static char value[RDMANFS_MAX_XATTR];

static int get(const char *name, const uint32_t *words, size_t count)
{
	script.words = words;
	script.count = count;
	return rdmanfs_getxattr(filer.fs, &filer.fh, name, value, sizeof(value),
				NULL, NULL);
}

#define GET(name, ...)                                                         \
	get(name, (const uint32_t[]){ __VA_ARGS__ },                           \
	    sizeof((const uint32_t[]){ __VA_ARGS__ }) / sizeof(uint32_t))

TEST(entries_may_come_in_any_order_but_must_make_an_acl)
{
	char sorted[VALUE_OF(5)];

	begin(SUCCESS);
	assert_int_equal(GET(ACCESS_NAME, BOTH, COUNTED(5), OWNER, USER,
			     GROUP(5), MASK(5), OTHER, COUNTED(0)),
			 sizeof(sorted));
	memcpy(sorted, value, sizeof(sorted));
	assert_int_equal(GET(ACCESS_NAME, BOTH, COUNTED(5), OTHER, MASK(5),
			     USER, GROUP(5), OWNER, DEFAULTS),
			 sizeof(sorted));
	assert_memory_equal(value, sorted, sizeof(sorted));
	assert_int_equal(GET(ACCESS_NAME, BOTH, COUNTED(4), OWNER, GROUP(5),
			     MASK(5), OTHER, COUNTED(0)),
			 -ENODATA);

	assert_int_equal(GET(ACCESS_NAME, BOTH, COUNTED(4), OWNER, USER,
			     GROUP(5), OTHER, COUNTED(0)),
			 -EBADMSG);
	assert_int_equal(GET(ACCESS_NAME, BOTH, COUNTED(4), OWNER, OWNER,
			     GROUP(5), OTHER, COUNTED(0)),
			 -EBADMSG);
	assert_int_equal(GET(ACCESS_NAME, BOTH, COUNTED(1025)), -EBADMSG);
	assert_int_equal(GET(ACCESS_NAME, EACCES, FALSE), -EACCES);
	filer_end();
}

TEST(every_word_of_both_acls_may_be_wrong_or_missing)
{
	static const uint32_t good[] = {
		BOTH,	  COUNTED(5), OWNER, USER,
		GROUP(5), MASK(5),    OTHER, DEFAULTS
	};
	static const uint32_t lies[] = { 0, 1, 1025, UINT32_MAX };
	const size_t count = sizeof(good) / sizeof(*good);
	uint32_t words[sizeof(good) / sizeof(*good)];

	begin(SUCCESS);
	for (size_t word = 0; word < count; word++) {
		assert_int_equal(get(DEFAULT_NAME, good, word), -EBADMSG);
		for (size_t i = 0; i < sizeof(lies) / sizeof(*lies); i++) {
			int rc;

			memcpy(words, good, sizeof(good));
			words[word] = lies[i];
			rc = get(DEFAULT_NAME, words, count);
			assert_true(rc < 0 || rc == VALUE_OF(5));
		}
	}
	assert_int_equal(get(DEFAULT_NAME, good, count), VALUE_OF(5));
	filer_end();
}

static int set_again(const uint32_t *reply, size_t count)
{
	script.set_words = reply;
	script.set_count = count;
	return rdmanfs_setxattr(filer.fs, &filer.fh, ACCESS_NAME, value,
				VALUE_OF(5), 0, NULL, NULL);
}

TEST(a_change_fails_with_either_of_its_replies)
{
	static const uint32_t acls[] = {
		BOTH,	  COUNTED(5), OWNER, USER,
		GROUP(5), MASK(5),    OTHER, COUNTED(0)
	};
	static const uint32_t done[] = { NFS3_OK, FALSE };
	static const uint32_t cut[] = { NFS3_OK, TRUE, 1 };
	static const uint32_t refused[] = { EPERM, FALSE };

	begin(SUCCESS);
	assert_int_equal(get(ACCESS_NAME, acls, sizeof(acls) / sizeof(*acls)),
			 VALUE_OF(5));
	assert_int_equal(set_again(done, 2), 0);
	assert_int_equal(set_again(done, 1), -EBADMSG);
	assert_int_equal(set_again(cut, 3), -EBADMSG);
	assert_int_equal(set_again(refused, 2), -EPERM);
	/* It could be a folder, whose other ACL would be lost. */
	script.count--;
	assert_int_equal(set_again(done, 2), -EBADMSG);
	assert_int_equal(script.sets, 4);
	filer_end();
}

TEST(a_server_without_acls_is_asked_once_for_them)
{
	begin(PROG_UNAVAIL);
	assert_int_equal(get(ACCESS_NAME, NULL, 0), -EOPNOTSUPP);
	assert_int_equal(get(DEFAULT_NAME, NULL, 0), -EOPNOTSUPP);
	assert_int_equal(rdmanfs_removexattr(filer.fs, &filer.fh, ACCESS_NAME,
					     NULL, NULL),
			 -EOPNOTSUPP);
	assert_int_equal(rdmanfs_listxattr(filer.fs, &filer.fh, value,
					   sizeof(value), NULL, NULL),
			 0);
	assert_int_equal(script.calls, 1);
	filer_end();
}

int main(int argc, char **argv)
{
	static const struct CMUnitTest tests[] = {
		WORLD_TEST(only_the_entries_of_a_mode_are_no_acl),
		WORLD_TEST(a_list_that_is_incomplete_never_passes_for_a_mode),
		WORLD_TEST(a_server_without_getacl_is_asked_once),
		WORLD_TEST(a_question_can_be_cancelled),
		WORLD_TEST(entries_may_come_in_any_order_but_must_make_an_acl),
		WORLD_TEST(every_word_of_both_acls_may_be_wrong_or_missing),
		WORLD_TEST(a_change_fails_with_either_of_its_replies),
		WORLD_TEST(a_server_without_acls_is_asked_once_for_them),
	};

	return RUN_TESTS(tests, argc, argv);
}
