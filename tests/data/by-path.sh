# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# The path API. The cases are in tests/data/by-path/.

versions 3 4.1 4.2

time_limit test_the_path_api 300
test_the_path_api() {
	# Emulation is slow, so there the kernel judges a sample of the paths.
	[[ $TEST_FIXTURE != lab || -n ${TEST_SOAK-} ]] || export PATHS_STRIDE=5
	export USES_DEVICE_MEMORY=1
	by-path-test
}

test_the_readmes_loader_reads_every_file() {
	local i
	# shellcheck disable=SC2016 # the quotes are Markdown's
	sed -n '/^```c$/,/^```$/p' "$TEST_SRCDIR/README.md" | sed '1d;$d' >shown
	sed 1d "$TEST_SRCDIR/doc/examples/loader.c" | assert diff - shown
	assert_ge 25 "$(wc -l <shown)"

	mkdir "$TEST_SCRATCH/set"
	for i in {1..100}; do
		printf "$i.%s\n" {1..500} >"$TEST_SCRATCH/set/$i"
	done
	loader "$TEST_TARGET" "$TEST_OPTIONS" set/{1..100} | sort >loaded
	sort "$TEST_SCRATCH"/set/* | assert_same loaded -
	assert_status 1 loader "$TEST_TARGET" "$TEST_OPTIONS" set/1 none/2
	assert_match "$OUTPUT" 'loader: none: No such file'
}
