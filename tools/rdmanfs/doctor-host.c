// SPDX-License-Identifier: BSD-3-Clause
/* The settings of this machine that RDMA depends on: bonds and locked memory.
 */
#include <stdio.h>
#include <string.h>

#include "tools/common/units.h"
#include "tools/rdmanfs/doctor.h"

/* One call of 1 MiB, without the connection that carries it. */
#define MIN_MEMLOCK (1U << 20)
/* Keeps 64 calls of 1 MiB in flight, beside the connections' own buffers. */
#define AMPLE_MEMLOCK (128U << 20)

struct setting {
	char text[256];
};

/* The first one; empty if there is none. */
static struct setting read_line(const char *path)
{
	struct setting setting = { "" };
	FILE *file = fopen(path, "re");

	if (!file)
		return setting;
	if (fgets(setting.text, sizeof(setting.text), file))
		setting.text[strcspn(setting.text, "\n")] = '\0';
	fclose(file);
	return setting;
}

static struct setting read_setting(const char *interface, const char *name)
{
	char path[128];

	snprintf(path, sizeof(path), "/sys/class/net/%s/%s", interface, name);
	return read_line(path);
}

static bool setting_is(const char *interface, const char *name,
		       const char *value)
{
	return !strcmp(read_setting(interface, name).text, value);
}

static unsigned int count_ports(const char *bond, unsigned int *up)
{
	struct setting ports = read_setting(bond, "bonding/slaves");
	unsigned int count = 0;
	char *rest;

	*up = 0;
	for (const char *port = strtok_r(ports.text, " ", &rest); port;
	     port = strtok_r(NULL, " ", &rest)) {
		count++;
		*up += setting_is(port, "bonding_slave/mii_status", "up");
	}
	return count;
}

/* The modes that keep a connection on one port, with one MAC address. */
static bool mode_suits_rdma(const char *mode)
{
	return !strcmp(mode, "active-backup") || !strcmp(mode, "802.3ad") ||
	       !strcmp(mode, "balance-xor");
}

bool check_bond(struct doctor *doctor, const char *interface)
{
	struct setting mode = read_setting(interface, "bonding/mode");
	unsigned int up, ports = count_ports(interface, &up);
	const char *remedy = NULL, *problem = "";

	if (!mode.text[0])
		return false;
	mode.text[strcspn(mode.text, " ")] = '\0';
	if (!mode_suits_rdma(mode.text)) {
		problem = "; this mode does not suit RDMA";
		remedy = "make the bond active-backup, 802.3ad or balance-xor";
	} else if (setting_is(interface, "bonding/miimon", "0") &&
		   setting_is(interface, "bonding/arp_interval", "0")) {
		problem = "; nothing watches the links, so it never fails over";
		remedy = "run 'ip link set BOND type bond miimon 100'";
	} else if (up < ports) {
		remedy =
			"check the cables of the ports that 'ip link show master BOND' gives as down";
	} else if (ports < 2) {
		problem = "; there is none to fail over to";
		remedy = "add a second port to the bond";
	}
	conclude(doctor, "bond", remedy ? VERDICT_WARN : VERDICT_OK, remedy,
		 "%s is %s, with %u of %u ports up%s", interface, mode.text, up,
		 ports, problem);
	return true;
}

/* The first namespace maps every id to itself, in one line. */
static bool in_user_namespace(void)
{
	struct setting map = read_line("/proc/self/uid_map");

	return map.text[0] && !strstr(map.text, " 4294967295");
}

void check_memlock(struct doctor *doctor)
{
	size_t limit = rpcrdma_memlock_limit();
	struct formatted size = format_size((double)limit);
	const char *remedy =
		"raise 'ulimit -l' to 131072 or more: memlock in /etc/security/limits.conf, or LimitMEMLOCK= for a systemd unit";
	const char *where = "";

	if (in_user_namespace()) {
		where = " in this user namespace, even by root";
		remedy =
			"on the host, raise memlock in /etc/security/limits.conf to 131072 or more for the user who starts the container, and start it with '--ulimit memlock=134217728'; CAP_IPC_LOCK does not help here";
	}
	if (limit == SIZE_MAX)
		conclude(doctor, "memlock", VERDICT_OK, NULL,
			 "locked memory is unlimited");
	else if (limit >= AMPLE_MEMLOCK)
		conclude(doctor, "memlock", VERDICT_OK, NULL,
			 "%s of memory may be locked", size.text);
	else if (limit >= MIN_MEMLOCK)
		conclude(
			doctor, "memlock", VERDICT_WARN, remedy,
			"only %s of memory may be locked%s, so fewer calls are in flight",
			size.text, where);
	else
		conclude(
			doctor, "memlock", VERDICT_FAIL, remedy,
			"only %s of memory may be locked%s, too little for one full-sized call",
			size.text, where);
}
