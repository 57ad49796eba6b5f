# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# rdmanfs(1) against any server. tests/interop has its cases of bad input.

# shellcheck source=tests/lib/copy.sh
. "${BASH_SOURCE[0]%/*}/../lib/copy.sh"

versions 3 4.2

test_cp_cat_and_ls_agree_with_the_server() {
	random_file data 2500001
	rdmanfs cp -o "$TEST_OPTIONS" data "$TEST_TARGET"
	assert_same data "$TEST_SCRATCH/data"
	rdmanfs cat -o "$TEST_OPTIONS" "$TEST_TARGET/data" | assert_same data -
	assert_match "$(rdmanfs ls -l -o "$TEST_OPTIONS" "$TEST_TARGET")" '^-rw.* 2500001 .* data$'
}

# details DIR: what assert_same_tree leaves out.
details() (
	cd "$1" || exit
	find . ! -type l -printf '%p %M %U:%G %T@\n' | sort
	# Ganesha ignores the times of a link.
	[ "$TEST_FIXTURE" = ganesha ] || stat -c %y relative
	stat -c '%t:%T' null
	find holes only-hole -printf '%p %k\n' | awk '{ print $1, $2 < 512 ? "sparse" : "filled" }'
)

test_cp_keeps_a_tree_in_every_direction() {
	local copied
	make_odd_tree tree
	copy -rp tree "$TEST_TARGET/up"
	copy -rp "$TEST_TARGET/up" "$TEST_TARGET/across"
	copy -rp "$TEST_TARGET/across" down
	details tree >expected
	for copied in "$TEST_SCRATCH"/{up,across} down; do
		assert_same_tree tree "$copied"
		details "$copied" | assert diff -a expected -
	done
}
