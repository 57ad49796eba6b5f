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

versions test_cp_keeps_a_tree_in_every_direction 4.2
test_cp_keeps_a_tree_in_every_direction() { assert_keeps_a_tree; }
