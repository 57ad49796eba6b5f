// SPDX-License-Identifier: BSD-3-Clause
/* The cache of owners' names, with a clock and a name service of the test's. */
#include "rpc/nfs/v4/idmap.h"

#include <errno.h>
#include <nfsidmap.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "rpc/nfs/v4/client.h"
#include "tests/unit/unit.h"

static _Atomic uint64_t now_ms = 1;
static atomic_uint questions, offset;
static atomic_bool service_hangs;

uint64_t nfs4_now_ms(void)
{
	return now_ms;
}

int nfs4_init_name_mapping(char *conffile)
{
	(void)conffile;
	return 0;
}

/* It knows "uN" as N + offset, for every N but 0. */
int nfs4_name_to_uid(char *name, uid_t *uid)
{
	unsigned long number = strtoul(name + 1, NULL, 10);

	questions++;
	while (service_hangs)
		usleep(1000);
	*uid = number + offset;
	return number ? 0 : -ENOENT;
}

static enum nfs4_idmap_answer ask(unsigned int number, uint32_t *id)
{
	struct nfs4_owner owner = { .kind = NFS4_USER, .id = NFS4_UNKNOWN_ID };
	enum nfs4_idmap_answer answer;

	snprintf(owner.name, sizeof(owner.name), "u%u", number);
	answer = nfs4_idmap_find_id(&owner);
	*id = owner.id;
	return answer;
}

static uint32_t id_of(unsigned int number)
{
	uint32_t id;

	while (ask(number, &id) == NFS4_IDMAP_PENDING)
		sched_yield();
	return id;
}

static int expire_all(void **state)
{
	(void)state;
	now_ms += NFS4_IDMAP_KNOWN_MS;
	questions = offset = 0;
	return 0;
}

TEST(an_answer_is_kept_until_it_expires)
{
	assert_int_equal(id_of(1), 1);
	offset = 100;
	now_ms += NFS4_IDMAP_KNOWN_MS - 1;
	assert_int_equal(id_of(1), 1);
	now_ms++;
	assert_int_equal(id_of(1), 101);
	assert_int_equal(questions, 2);
}

TEST(an_unknown_name_is_asked_for_again_sooner)
{
	assert_int_equal(id_of(0), NFS4_UNKNOWN_ID);
	assert_int_equal(id_of(0), NFS4_UNKNOWN_ID);
	assert_int_equal(questions, 1);
	now_ms += NFS4_IDMAP_UNKNOWN_MS;
	assert_int_equal(id_of(0), NFS4_UNKNOWN_ID);
	assert_int_equal(questions, 2);
}

TEST(a_flood_of_names_pushes_out_the_least_recently_used)
{
	const unsigned int last = NFS4_IDMAP_ENTRIES + 1;

	for (unsigned int i = 2; i <= last; i++) {
		assert_int_equal(id_of(i), i);
		assert_int_equal(id_of(1), 1);
	}
	offset = 100;
	assert_int_equal(id_of(1), 1);
	assert_int_equal(id_of(last), last);
	assert_int_equal(id_of(2), 102);
}

TEST(nobody_waits_for_a_name_service_that_hangs)
{
	uint32_t id;

	assert_int_equal(id_of(1), 1);
	now_ms += NFS4_IDMAP_KNOWN_MS;
	service_hangs = true;
	assert_int_equal(ask(1, &id), NFS4_IDMAP_PENDING);
	now_ms += NFS4_IDMAP_PATIENCE_MS;
	assert_int_equal(id_of(1), 1);
	assert_int_equal(id_of(99999), NFS4_UNKNOWN_ID);
	service_hangs = false;
	while (id_of(99999) != 99999)
		sched_yield();
}

TEST(a_child_does_not_wait_for_its_parents_look_up)
{
	uint32_t id;
	pid_t child;
	int status;

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
	skip(); /* they cannot follow a fork with other threads at work */
#endif
	service_hangs = true;
	assert_int_equal(ask(7, &id), NFS4_IDMAP_PENDING);
	child = fork();
	service_hangs = false;
	if (!child) {
		alarm(60);
		_exit(id_of(7) == 7 ? EXIT_SUCCESS : EXIT_FAILURE);
	}
	assert_int_equal(waitpid(child, &status, 0), child);
	assert_int_equal(status, 0);
	assert_int_equal(id_of(7), 7);
}

#define CASE(name) cmocka_unit_test_setup(name, expire_all)

int main(void)
{
	const struct CMUnitTest tests[] = {
		CASE(an_answer_is_kept_until_it_expires),
		CASE(an_unknown_name_is_asked_for_again_sooner),
		CASE(a_flood_of_names_pushes_out_the_least_recently_used),
		CASE(nobody_waits_for_a_name_service_that_hangs),
		CASE(a_child_does_not_wait_for_its_parents_look_up),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
