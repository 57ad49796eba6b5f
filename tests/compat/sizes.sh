# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# Runs sizes.c as it was built against the headers of each release.

versions 3 4.2

# for_each_release SUFFIX
for_each_release() {
	local header release
	for header in "$TEST_SRCDIR"/tests/compat/*/rdmanfs.h; do
		release=${header%/*}
		assert "sizes-${release##*/}$1"
	done
}

test_released_programs_run_on_these_libraries() { for_each_release ''; }

test_released_programs_run_after_every_structure_has_grown() { for_each_release -grown; }

versions test_the_program_uses_every_sized_structure 3
test_the_program_uses_every_sized_structure() {
	local name
	grep -h -B1 -P '^\tsize_t size;' "$TEST_SRCDIR"/tests/compat/*/*.h |
		grep -oP '^struct \K\w+' >names
	while read -r name; do
		assert grep -q "NEW($name)" "$TEST_SRCDIR/tests/compat/sizes.c"
	done <names
}
