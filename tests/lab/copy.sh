# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# What rdmanfs cp needs the kernel's server for.

# shellcheck source=tests/lib/copy.sh
. "${BASH_SOURCE[0]%/*}/../lib/copy.sh"

versions 4.2

rights() (cd "$1" && getfacl . sub sub/{shared,plain})

make_shared_tree() {
	mkdir -p "$1/sub"
	echo 1 | tee "$1/sub/shared" >"$1/sub/plain"
	setfacl -m u:1234:rw "$1/sub/shared"
	setfacl -m g:1235:rx,d:u:1234:rwx "$1/sub"
}

versions test_cp_keeps_posix_acls 3
test_cp_keeps_posix_acls() {
	make_shared_tree tree
	# What a copy inherits must go.
	setfacl -m d:u:999:r . "$TEST_SCRATCH"
	copy -rp tree "$TEST_TARGET"
	copy -rp "$TEST_TARGET/tree" down
	assert_eq "$(rights "$TEST_SCRATCH/tree")" "$(rights tree)"
	assert_eq "$(rights down)" "$(rights tree)"
	assert_refuses 'cannot keep the ACL' copy -o vers=4.2 -p tree/sub/shared "$TEST_TARGET"
}

test_cp_within_a_server_moves_no_data_and_keeps_attributes() {
	local tree=$TEST_SCRATCH/tree copied=$TEST_SCRATCH/copied before
	make_shared_tree "$tree"
	setfattr -n user.origin -v here "$tree/sub/plain"
	random_file "$tree/large" 2M
	truncate -s 1G "$tree/large"
	before=$(grep ^io /proc/net/rpc/nfsd | cut -d' ' -f2)
	copy -a "$TEST_TARGET/tree" "$TEST_TARGET/copied"
	assert_le $(($(grep ^io /proc/net/rpc/nfsd | cut -d' ' -f2) - before)) 100000 'what was read'
	assert cmp -n 3M "$tree/large" "$copied/large"
	assert_eq "$(stat -c '%s %b' "$copied/large")" "$(stat -c '%s %b' "$tree/large")"
	assert_eq "$(rights "$copied")" "$(rights "$tree")"
	assert_eq "$(getfattr --only-values -n user.origin "$copied/sub/plain")" here
}
