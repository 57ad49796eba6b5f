# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# Extended attributes, ACLs and NFSv4.2's operations give what the kernel's client
# gives, also on the versions that lack them. See answers/main.c.

versions 3 4.1 4.2

# ask_both COMMAND...: adds a folder through a mount, and that folder on the server.
ask_both() {
	local name=$((++FOLDERS))
	mkdir -m 777 "$TEST_SCRATCH"/{kernel,ours}$name
	"$@" "$KERNEL/kernel$name" "$TEST_SCRATCH/kernel$name" >kernel.txt
	"$@" "$OURS/ours$name" "$TEST_SCRATCH/ours$name" >ours.txt
	assert test -s kernel.txt
}

# Goes on after a difference, so that one run shows all.
compare() {
	ask_both "$@"
	diff -aU2 -F '^#' kernel.txt ours.txt || DIFFERING+=" $*"
}

use_acl_tools() (
	cd "$1" || exit
	mkdir folder
	if [ "$TEST_VERS" = 3 ]; then
		setfacl -m u:1001:rwx,d:g:1002:rwx,d:o::- folder
		: >folder/file
		getfacl -Rn folder
	else
		nfs4_setfacl -a A::1001:rwaDx,A:fdg:1002:rwaDx folder
		: >folder/file
		nfs4_getfacl folder folder/file
	fi
	cd "$2" && getfacl -Rn folder
)

# No step may take more calls than it does with the kernel's client.
compare_costs() {
	local step calls bound
	ask_both answers costs
	while read -r step calls && read -r _ bound <&3; do
		echo "$step $calls calls, the kernel's client $bound"
		((calls <= bound)) || DIFFERING+=" ${step%:}"
	done <ours.txt 3<kernel.txt
	assert grep -qx 'get_all_again: 0' ours.txt
}

test_answers_are_the_kernel_clients() {
	local FOLDERS=0 DIFFERING='' topic
	mount_kernel actimeo=600
	mount_ours actimeo=600
	compare_costs
	for topic in xattrs acls ranges; do compare answers $topic; done
	compare use_acl_tools
	assert_eq "$DIFFERING" '' 'the list of what differs'
}

versions test_the_library_copies_punches_and_keeps_attributes 4.2
test_the_library_copies_punches_and_keeps_attributes() {
	library-test the_server_copies_a_large_file a_hole_is_punched_in_buffered_data
	# Before Linux 6.6 a tmpfs has none.
	! kernel_is_at_least 6.6 || library-test the_longest_attribute_goes_both_ways
}
