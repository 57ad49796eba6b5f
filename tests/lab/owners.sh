# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# The kernel's server, when it is told to use names for owners.

versions 4.2

NUMBERS_ONLY=/sys/module/nfsd/parameters/nfs4_disable_idmapping

test_owners_go_both_ways_as_names() {
	local owner
	owner=$(id -u daemon):$(id -g daemon)
	printf '[General]\nDomain = example.test\n[Mapping]\nNobody-Group = nogroup\n' >idmapd.conf
	mount --bind idmapd.conf /etc/idmapd.conf
	defer umount -l /etc/idmapd.conf
	assert rpc.idmapd -S
	echo N >$NUMBERS_ONLY
	defer eval "echo Y >$NUMBERS_ONLY"

	echo a >"$TEST_SCRATCH/file"
	chown "$owner" "$TEST_SCRATCH/file"
	mount_ours
	assert_eq "$(stat -c %u:%g "$OURS/file")" "$owner"
	sed -i s/a/b/ "$OURS/file"
	assert_eq "$(stat -c %u:%g "$TEST_SCRATCH/file")" "$owner"
}
