// SPDX-License-Identifier: BSD-3-Clause
/* Owners as names, with a name service that stands in for libnfsidmap. */
#include <unistd.h>

/* It uses uid_t, and includes nothing. */
#include <nfsidmap.h>

#include "rpc/nfs/v4/idmap.h"
#include "tests/sim/nfs4/fixture.h"

#define NAME(a, b, c) ((uint32_t)(a) << 24 | (b) << 16 | (c) << 8)

static atomic_uint questions;
static atomic_bool service_hangs;

int nfs4_init_name_mapping(char *conffile)
{
	(void)conffile;
	return 0;
}

/* It knows the groups "g00" to "g99". */
int nfs4_name_to_gid(char *name, gid_t *gid)
{
	questions++;
	while (service_hangs)
		usleep(1000);
	if (name[0] != 'g')
		return -ENOENT;
	*gid = 10 * (name[1] - '0') + name[2] - '0';
	return 0;
}

/* The real ones may ask DNS, and a corrupted reply can lead to them. */
int nfs4_name_to_uid(char *name, uid_t *uid)
{
	return nfs4_name_to_gid(name, uid);
}

int nfs4_get_default_domain(char *server, char *domain, size_t len)
{
	(void)server;
	(void)domain;
	(void)len;
	return -ENOENT;
}

static struct rdmanfs_result result;

static int ask_for_group(uint32_t name, const struct rdmanfs_call *call)
{
	model.group = name;
	result.size = sizeof(result);
	return rdmanfs_getattr(fs, rdmanfs_root(fs), &result, call);
}

static int set_group(uint32_t gid)
{
	const struct rdmanfs_attr attr = { .gid = gid };

	return rdmanfs_setattr(fs, rdmanfs_root(fs), &attr, RDMANFS_SET_GID,
			       NULL, NULL);
}

static void hang_on(uint32_t name, struct pending *call)
{
	unsigned int before = questions;

	service_hangs = true;
	assert_int_equal(ask_for_group(name, later(call)), 0);
	PROGRESS_UNTIL(questions > before);
}

TEST(a_slow_name_service_holds_up_only_who_needs_it)
{
	struct rdmanfs_file *file;
	struct pending call;

	attach("");
	assert_int_equal(ask_for_group(NAME('g', '1', '0'), NULL), 0);
	hang_on(NAME('g', '1', '1'), &call);
	model.group = NAME('g', '1', '0');
	file = open_file(O_RDWR);
	assert_int_equal(write_file(file), 0);
	assert_int_equal(rdmanfs_close(file, NULL), 0);
	service_hangs = false;
	assert_int_equal(outcome(&call), 0);
	assert_int_equal(result.object.attr.gid, 11);
}

TEST(neither_a_cancel_nor_a_detach_waits_for_the_name_service)
{
	struct pending call, other;

	attach("");
	hang_on(NAME('g', '2', '0'), &call);
	rdmanfs_cancel(fs, &call);
	assert_int_equal(outcome(&call), -ECANCELED);
	assert_int_equal(ask_for_group(NAME('g', '2', '1'), later(&other)), 0);
	detach_cleanly();
	service_hangs = false;
}

TEST(a_name_that_nobody_can_have_is_not_looked_up)
{
	static const uint32_t names[] = { NAME('g', 0, '1'),
					  NAME('g', '\n', '1'),
					  NAME('g', '/', '1') };

	attach("");
	for (size_t i = 0; i < sizeof(names) / sizeof(*names); i++) {
		assert_int_equal(ask_for_group(names[i], NULL), 0);
		assert_int_equal(result.object.attr.gid, NFS4_UNKNOWN_ID);
	}
}

TEST(the_unknown_id_can_be_set_only_while_it_has_stood_for_no_name)
{
	model.group = NAME('4', '5', '6');
	attach("");
	assert_int_equal(set_group(NFS4_UNKNOWN_ID), 0);
	assert_int_equal(ask_for_group(NAME('w', 'h', 'o'), NULL), 0);
	assert_int_equal(result.object.attr.gid, NFS4_UNKNOWN_ID);
	assert_int_equal(set_group(NFS4_UNKNOWN_ID), -EINVAL);
	assert_int_equal(model.ran[OP_SETATTR], 1);
}

int run_owner_tests(void)
{
	const struct CMUnitTest tests[] = {
		CASE(a_slow_name_service_holds_up_only_who_needs_it),
		CASE(neither_a_cancel_nor_a_detach_waits_for_the_name_service),
		CASE(a_name_that_nobody_can_have_is_not_looked_up),
		CASE(the_unknown_id_can_be_set_only_while_it_has_stood_for_no_name),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
