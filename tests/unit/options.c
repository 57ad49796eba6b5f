// SPDX-License-Identifier: BSD-3-Clause
#include <errno.h>
#include <netdb.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

#include "rpc/nfs/options/options.h"
#include "tests/unit/unit.h"

#define MOUNT RDMANFS_OPTIONS_MOUNT
#define DEFAULTS "hard,proto=rdma,port=20049,timeo=600,retrans=2,sec=sys"

static struct rdmanfs_options *parsed(unsigned int flags, const char *list)
{
	struct rdmanfs_options *options;

	assert_int_equal(rdmanfs_options_create(flags, &options), 0);
	if (rdmanfs_options_parse(options, list))
		fail_msg("%s: %s", list, rdmanfs_last_error());
	return options;
}

static void expect_list(const struct rdmanfs_options *options,
			const char *expected)
{
	char list[512];

	assert_int_equal(rdmanfs_options_format(options, list, sizeof(list)),
			 strlen(expected));
	assert_string_equal(list, expected);
}

static void expect_effect(const char *list, const char *expected)
{
	struct rdmanfs_options *options = parsed(MOUNT, list);

	expect_list(options, expected);
	rdmanfs_options_destroy(options);
}

static void expect_number(const char *list, const char *name, int64_t expected)
{
	struct rdmanfs_options *options = parsed(MOUNT, list);

	assert_int_equal(rdmanfs_options_number(options, name), expected);
	rdmanfs_options_destroy(options);
}

static void expect_text(const char *list, const char *name,
			const char *expected)
{
	struct rdmanfs_options *options = parsed(MOUNT, list);

	assert_string_equal(rdmanfs_options_text(options, name), expected);
	rdmanfs_options_destroy(options);
}

/* A list that fails also leaves the options as they were. */
static void expect_refusal(unsigned int flags, const char *list,
			   const char *message)
{
	struct rdmanfs_options *options = parsed(flags, "");

	assert_int_equal(rdmanfs_options_parse(options, list), -EINVAL);
	if (!strstr(rdmanfs_last_error(), message))
		fail_msg("%s: %s", list, rdmanfs_last_error());
	expect_list(options, DEFAULTS);
	rdmanfs_options_destroy(options);
}

TEST(defaults_are_those_of_nfs5)
{
	expect_effect("", DEFAULTS);
	expect_number("", "acregmin", 3);
	expect_number("", "acregmax", 60);
	expect_number("", "acdirmin", 30);
	expect_number("", "acdirmax", 60);
	expect_number("", "cto", 1);
	expect_number("", "ro", 0);
	expect_number("", "retry", 2);
	expect_number("bg", "retry", 10000);
	expect_number("retry=0,bg", "retry", 0);
	expect_number("tcp", "port", 2049);
	expect_number("port=0", "port", 20049);
	expect_number("", "nonsense", -ENOENT);
	expect_text("", "lookupcache", "all");
}

TEST(lines_from_proc_mounts_work)
{
	expect_effect(
		"rw,relatime,vers=3,rsize=1048576,wsize=524288,namlen=255,hard,"
		"proto=rdma,port=20049,timeo=600,retrans=2,sec=sys,"
		"mountaddr=10.0.0.2,mountvers=3,mountport=20048,"
		"mountproto=udp,local_lock=none,addr=10.0.0.2",
		"rw,vers=3,rsize=1048576,wsize=524288," DEFAULTS
		",mountport=20048,mountproto=udp,local_lock=none");
	expect_effect(
		"ro,nosuid,relatime,vers=4.2,rsize=65536,wsize=65536,"
		"namlen=255,softerr,softreval,fatal_neterrors=none,proto=tcp6,"
		"nconnect=4,timeo=50,retrans=3,sec=sys,clientaddr=fd00::1,"
		"lookupcache=pos,local_lock=none,addr=fd00::2",
		"ro,nosuid,vers=4.2,rsize=65536,wsize=65536,softerr,"
		"proto=tcp6,nconnect=4,port=2049,timeo=50,retrans=3,sec=sys,"
		"lookupcache=positive,local_lock=none");
}

TEST(what_fstab_holds_for_others_is_passed_over)
{
	expect_effect(
		"defaults,_netdev,nofail,noauto,user,intr,x-systemd.automount,"
		"x-note=\"soft,ro\",comment=x",
		DEFAULTS);
}

TEST(sizes_are_rounded_as_nfs5_says)
{
	expect_number("rsize=1023", "rsize", 4096);
	expect_number("rsize=1024", "rsize", 1024);
	expect_number("rsize=5000", "rsize", 4096);
	expect_number("wsize=4194304", "wsize", 1048576);
	expect_number("wsize=64k", "wsize", 65536);
	expect_number("wsize=1MiB", "wsize", 1048576);
	expect_number("wsize=0", "wsize", 0);
	expect_number("timeo=99999", "timeo", 6000);
	expect_number("tos=0x68", "tos", 104);
	expect_number("timeo=010", "timeo", 10);
}

TEST(the_last_word_wins)
{
	expect_number("soft,hard", "soft", 0);
	expect_number("hard,softerr", "softerr", 1);
	expect_number("ro,rw", "ro", 0);
	expect_number("tcp,rdma", "tcp", 0);
	expect_number("actimeo=600,acregmin=1", "acregmin", 1);
	expect_number("acregmin=1,actimeo=600", "acregmin", 600);
	expect_number("actimeo=600", "acdirmax", 600);
	expect_number("noac,ac", "acregmax", 60);
}

TEST(noac_means_no_caching_and_sync)
{
	expect_number("noac,actimeo=600", "acdirmax", 0);
	expect_number("noac", "sync", 1);
}

TEST(every_spelling_of_a_version)
{
	expect_text("nfsvers=3", "vers", "3");
	expect_text("v4.1", "vers", "4.1");
	expect_text("vers=4", "vers", "4");
	expect_text("vers=4,minorversion=1", "vers", "4.1");
	expect_text("minorversion=2,vers=4", "vers", "4.2");
	expect_text("vers=4.1,vers=4", "vers", "4");
	expect_refusal(MOUNT, "vers=3,minorversion=1", "no minor version");
}

TEST(spaces_case_and_empty_items_do_not_matter)
{
	expect_effect(
		" Vers = 3 ,, PROTO=TCP,\tsoft,\n",
		"vers=3,soft,proto=tcp,port=2049,timeo=600,retrans=2,sec=sys");
}

TEST(what_we_lack_is_refused_by_name_even_if_sloppy)
{
	expect_refusal(MOUNT, "sloppy,sec=krb5p", "'sec=krb5p': Kerberos");
	expect_refusal(MOUNT, "sloppy,sec=sys:krb5", "Kerberos");
	expect_refusal(MOUNT, "sloppy,xprtsec=tls", "'xprtsec=tls': TLS");
	expect_refusal(MOUNT, "sloppy,vers=4.0", "NFSv4.0");
	expect_refusal(MOUNT, "nfsvers=4.0", "NFSv4.0");
	expect_refusal(MOUNT, "vers=4,minorversion=0", "NFSv4.0");
	expect_refusal(MOUNT, "udp", "'udp': NFS over UDP");
	expect_refusal(MOUNT, "fsc", "'fsc': it is not supported");
}

TEST(bad_options_are_shown_with_what_would_do)
{
	expect_refusal(MOUNT, "soft,hrad", "unknown option 'hrad'");
	expect_refusal(MOUNT, "nconnect=65", "from 1 to 64");
	expect_refusal(MOUNT, "timeo=0", "from 1 to");
	expect_refusal(MOUNT, "timeo=5s", "'timeo=5s'");
	expect_refusal(MOUNT, "port=-1", "from 0 to 65535");
	expect_refusal(MOUNT, "rsize=18446744073709551617", "whole number");
	expect_refusal(MOUNT, "rsize=17592186044416M", "whole number");
	expect_refusal(MOUNT, "rsize=", "needs a value");
	expect_refusal(MOUNT, "hard=1", "takes no value");
	expect_refusal(MOUNT, "memreg=x", "auto, window, call or pool");
	expect_refusal(MOUNT, "x-a=\"b", "quote");
	expect_refusal(MOUNT, "a\nb\033", "'a\\x0ab\\x1b'");
}

TEST(sloppy_forgives_only_what_is_unknown)
{
	expect_effect("acl,noacl,sloppy", "hard,noacl,proto=rdma,port=20049,"
					  "timeo=600,retrans=2,sec=sys,sloppy");
	expect_effect("fsc,nonsense=1,sloppy", DEFAULTS ",sloppy");
	expect_refusal(MOUNT | RDMANFS_OPTIONS_SLOPPY, "x,port=x", "port=x");
}

TEST(without_a_mount_only_what_holds_anyway_is_taken)
{
	rdmanfs_options_destroy(parsed(0, "rw,nolock,noac,actimeo=0,retry=0,"
					  "lookupcache=none,local_lock=none"));
	expect_refusal(0, "actimeo=600", "only a mount");
	expect_refusal(0, "ro", "only a mount");
	expect_refusal(0, "bg", "only a mount");
}

TEST(a_short_buffer_gets_what_fits)
{
	struct rdmanfs_options *options = parsed(0, "");
	char list[8];

	assert_int_equal(rdmanfs_options_format(options, NULL, 0),
			 strlen(DEFAULTS));
	rdmanfs_options_format(options, list, sizeof(list));
	assert_string_equal(list, "hard,pr");
	rdmanfs_options_destroy(options);
}

TEST(options_configure_the_client)
{
	struct rdmanfs_options *options =
		parsed(0, "proto=rdma6,softerr,timeo=15,retrans=0,noresvport,"
			  "memreg=pool,wait=spin,credits=32,inline=4k,tos=106,"
			  "ack_timeout=14,failover=any,remoteports=::1~::2");
	struct rdmanfs_target *target;
	struct rpcrdma_config config;

	assert_int_equal(rdmanfs_target_parse("nfs://s:99/x", &target), 0);
	assert_int_equal(nfs_options_config(options, target, &config), 0);
	assert_string_equal(config.server, "s");
	assert_string_equal(config.remoteports, "::1~::2");
	assert_null(config.localports);
	assert_int_equal(config.proto, RPCRDMA_PROTO_RDMA);
	assert_int_equal(config.family, AF_INET6);
	assert_int_equal(config.port, 99);
	assert_int_equal(config.nconnect, 0);
	assert_int_equal(config.recovery, RPCRDMA_SOFTERR);
	assert_int_equal(config.timeo_ms, 1500);
	assert_int_equal(config.tries, 1);
	assert_int_equal(config.resvport, RPCRDMA_RESVPORT_NEVER);
	assert_int_equal(config.memreg, RPCRDMA_MEMREG_POOL);
	assert_int_equal(config.wait, RPCRDMA_WAIT_SPIN);
	assert_int_equal(config.credits, 32);
	assert_int_equal(config.inline_size, 4096);
	assert_int_equal(config.tos, 106);
	assert_int_equal(config.ack_timeout, 14);
	assert_int_equal(config.flags, RPCRDMA_FAILOVER_UNSAFE);

	assert_int_equal(rdmanfs_options_parse(options, "port=98"), 0);
	assert_int_equal(nfs_options_config(options, target, &config), -EINVAL);
	assert_int_equal(rdmanfs_options_parse(options, "port=99,tcp"), 0);
	assert_int_equal(nfs_options_config(options, target, &config), -EINVAL);
	assert_string_equal(rdmanfs_last_error(),
			    "option 'memreg' needs proto=rdma");
	rdmanfs_target_destroy(target);
	rdmanfs_options_destroy(options);
}

TEST(lines_from_vendors_guides_work)
{
	expect_effect(
		"vers=3,nconnect=34,pconnect=4,mdconnect=2,spread_reads,"
		"spread_writes,noextend,lookupcache=pos,remoteports=dns",
		"vers=3,hard,nowriteback,proto=rdma,nconnect=34,port=20049,"
		"timeo=600,retrans=2,sec=sys,lookupcache=positive,"
		"remoteports=dns");
	expect_effect("noidlexprt,localports_failover,nospread_reads,"
		      "nospread_writes,nolocalports_failover,nosharetransport",
		      DEFAULTS);
	expect_number("vers=4.1,max_connect=16", "max_connect", 16);
	expect_number("nordirplus,forcerdirplus", "rdirplus", 1);
	expect_number("writeback,noextend", "writeback", 0);
	expect_refusal(MOUNT, "max_connect=0", "from 1 to 128");
	expect_refusal(MOUNT, "mdconnect=x", "mdconnect=x");
}

/* The name server: each question gets the next answer, and the last stays. */
static const char *const *answers;

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
int getaddrinfo(const char *host, const char *service,
		const struct addrinfo *hints, struct addrinfo **found)
{
	static struct sockaddr_in6 addresses[10];
	static struct addrinfo entries[10];
	struct addrinfo **link = found;
	size_t i = 0;

	assert_string_equal(host, "pool");
	assert_null(service);
	/* A digit stands for 192.0.2.N, and '6' for ::1. */
	for (const char *c = *answers; *c; c++, i++) {
		struct sockaddr_in ipv4 = {
			AF_INET, 0, { htonl(0xc0000200 + *c - '0') }, { 0 }
		};
		int family = *c == '6' ? AF_INET6 : AF_INET;

		if (hints->ai_family && hints->ai_family != family)
			continue;
		addresses[i] =
			(struct sockaddr_in6){ .sin6_family = AF_INET6,
					       .sin6_addr = in6addr_loopback };
		if (family == AF_INET)
			memcpy(&addresses[i], &ipv4, sizeof(ipv4));
		entries[i] = (struct addrinfo){
			.ai_family = family,
			.ai_addr = (struct sockaddr *)&addresses[i],
			.ai_addrlen = sizeof(addresses[i])
		};
		*link = &entries[i];
		link = &entries[i].ai_next;
	}
	answers += !!answers[1];
	return link == found ? EAI_NONAME : 0;
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
void freeaddrinfo(struct addrinfo *found)
{
	(void)found;
}

/* With NULL, the host must be unknown. */
static void expect_addresses(const char *list, const char *expected,
			     const char *const *script)
{
	struct rdmanfs_options *options = parsed(0, list);
	struct rdmanfs_target *target;
	struct rpcrdma_config config;

	answers = script;
	assert_int_equal(rdmanfs_options_parse(options, "remoteports=dns"), 0);
	assert_int_equal(rdmanfs_target_parse("pool:/x", &target), 0);
	assert_int_equal(nfs_options_config(options, target, &config),
			 expected ? 0 : -ENXIO);
	if (expected) {
		assert_string_equal(config.remoteports, expected);
		answers = NULL; /* it is not asked again */
		assert_int_equal(nfs_options_config(options, target, &config),
				 0);
		assert_string_equal(config.remoteports, expected);
	}
	rdmanfs_target_destroy(target);
	rdmanfs_options_destroy(options);
}

#define ANSWERS(...) ((const char *const[]){ __VA_ARGS__, NULL })

TEST(remoteports_dns_gathers_addresses_once)
{
	expect_addresses("", "192.0.2.1~192.0.2.2", ANSWERS("1612"));
	expect_addresses("", "192.0.2.3~192.0.2.1~192.0.2.2",
			 ANSWERS("3", "3", "1", "3", "2"));
	expect_addresses("nconnect=2", "192.0.2.1~192.0.2.2",
			 ANSWERS("1", "2", "3"));
	expect_addresses("nconnect=8,max_connect=2", "192.0.2.1~192.0.2.2",
			 ANSWERS("123"));
	expect_addresses("proto=tcp6", "::1", ANSWERS("16"));
	expect_addresses("localports=192.0.2.9", "192.0.2.1", ANSWERS("61"));
	expect_addresses("", "192.0.2.1", ANSWERS("1", ""));
	expect_addresses("", NULL, ANSWERS(""));
}

TEST(what_was_agreed_is_shown)
{
	struct rdmanfs_options *options = parsed(0, "");

	assert_null(rdmanfs_options_text(options, "vers"));
	nfs_options_set_version(options, 4, 1);
	nfs_options_set_sizes(options, 8192, 4096);
	expect_list(options, "vers=4.1,rsize=8192,wsize=4096," DEFAULTS);
	rdmanfs_options_destroy(options);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(defaults_are_those_of_nfs5),
		cmocka_unit_test(lines_from_proc_mounts_work),
		cmocka_unit_test(what_fstab_holds_for_others_is_passed_over),
		cmocka_unit_test(sizes_are_rounded_as_nfs5_says),
		cmocka_unit_test(the_last_word_wins),
		cmocka_unit_test(noac_means_no_caching_and_sync),
		cmocka_unit_test(every_spelling_of_a_version),
		cmocka_unit_test(spaces_case_and_empty_items_do_not_matter),
		cmocka_unit_test(
			what_we_lack_is_refused_by_name_even_if_sloppy),
		cmocka_unit_test(bad_options_are_shown_with_what_would_do),
		cmocka_unit_test(sloppy_forgives_only_what_is_unknown),
		cmocka_unit_test(
			without_a_mount_only_what_holds_anyway_is_taken),
		cmocka_unit_test(a_short_buffer_gets_what_fits),
		cmocka_unit_test(options_configure_the_client),
		cmocka_unit_test(lines_from_vendors_guides_work),
		cmocka_unit_test(remoteports_dns_gathers_addresses_once),
		cmocka_unit_test(what_was_agreed_is_shown),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
