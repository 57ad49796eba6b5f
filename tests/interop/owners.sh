# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# A server that sends owners as names, and refuses numbers.

versions 4.2

UNKNOWN=4294967294

# replace FILE: until the test ends, with the standard input.
replace() {
	local copy
	copy=$(mktemp -p "$TEST_TMP")
	cat >"$copy" && chmod 644 "$copy"
	mount --bind "$copy" "$1"
	defer umount -l "$1"
}

# know USER:ID...: each is also a group.
know() {
	local user
	for user in root:0 "$@"; do
		echo "${user%:*}:x:${user#*:}:${user#*:}::/:/bin/sh" >&3
		echo "${user%:*}:x:$((${user#*:} ? ${user#*:} + 1 : 0)):" >&4
	done 3>passwd 4>group
	replace /etc/passwd <passwd
	replace /etc/group <group
}

# The server keeps these users, whatever the client is told later.
serve_names() {
	replace /etc/idmapd.conf <<<$'[General]\nDomain = example.test'
	know ann:2000 bob:3000 stranger:4000
	mkdir server
	printf '#!/bin/sh\nexec unshare -m %s "$@"\n' "$(command -v ganesha.nfsd)" >server/ganesha.nfsd
	chmod +x server/ganesha.nfsd
	ganesha_stop
	PATH=$PWD/server:$PATH GANESHA_OWNERS='Allow_Numeric_Owners = false' ganesha_start
	defer ganesha_stop
	know ann:2500 bob:3500
}

# on_server NAME UID:GID
on_server() {
	echo a >"$TEST_SCRATCH/$1"
	chown "$2" "$TEST_SCRATCH/$1"
}

owner_of() { stat -c %u:%g "$1"; }

test_names_become_this_machines_ids() {
	serve_names
	on_server looked-up 2000:3001
	mkdir "$TEST_SCRATCH/dir"
	on_server dir/listed 3000:2001
	mount_ours
	assert_eq "$(owner_of "$OURS/looked-up")" 2500:3501
	assert_eq "$(find "$OURS/dir" -type f -printf %U:%G)" 3500:2501
	assert_eq "$(owner_of "$OURS")" 0:0
}

test_a_user_without_privilege_maps_names() {
	serve_names
	on_server file 2000:3001
	assert_match "$(as_user 5000 rdmanfs ls -l -o "$TEST_OPTIONS" "$TEST_TARGET")" ' (ann|2500) +(bob|3501) '
}

test_ids_are_sent_as_names_once_numbers_are_refused() {
	serve_names
	on_server file 0:0
	mount_ours
	chown 2500:3501 "$OURS/file"
	assert_eq "$(owner_of "$TEST_SCRATCH/file")" 2000:3001
	chgrp 2501 "$OURS/file"
	sed -i s/a/b/ "$OURS/file"
	assert_eq "$(owner_of "$TEST_SCRATCH/file")" 2000:2001
	assert_status 1 chown 7777 "$OURS/file"
	assert_match "$OUTPUT" 'Invalid argument'
	assert_eq "$(owner_of "$TEST_SCRATCH/file")" 2000:2001
}

test_an_owner_who_is_unknown_here_is_never_written_back() {
	serve_names
	on_server theirs 4000:4001
	on_server ours 2000:2001
	mount_ours
	assert_eq "$(owner_of "$OURS/theirs")" $UNKNOWN:$UNKNOWN
	assert_status 1 chown --reference "$OURS/theirs" "$OURS/ours"
	assert_match "$OUTPUT" 'Invalid argument'
	assert_eq "$(owner_of "$TEST_SCRATCH/ours")" 2000:2001
}
