# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# "make check-cp-memory": rdmanfs cp on one folder of a million empty files.

# shellcheck source=tests/lib/copy.sh
. "${BASH_SOURCE[0]%/*}/../../lib/copy.sh"

versions 4.2

# peak_of SOURCE DESTINATION: in KiB.
peak_of() {
	local copier peak=0 seen
	rdmanfs cp -o "$TEST_OPTIONS" -r "$@" &
	copier=$!
	while seen=$(awk '/^VmHWM:/ { print $2 }' "/proc/$copier/status" 2>/dev/null) && [ -n "$seen" ]; do
		peak=$seen
		pause 0.1
	done
	wait $copier && echo "$peak"
}

time_limit test_memory_stays_flat 7200
test_memory_stays_flat() {
	local count up=() down=()
	mkdir local
	mount -t tmpfs -o nr_inodes=0 local local
	for count in 100000 1000000; do
		mkdir local/set
		(cd local/set && seq -f 'file%07.0f' $count | xargs touch)
		up+=("$(peak_of local/set "$TEST_TARGET")")
		rm -r local/set
		down+=("$(peak_of "$TEST_TARGET/set" local)")
		assert_eq "$(find local/set -type f | wc -l)" $count
		echo "$count files: ${up[-1]} KiB up, ${down[-1]} KiB down"
		rm -r local/set "$TEST_SCRATCH/set"
	done
	assert_le "${up[1]}" $((up[0] * 5 / 4))
	assert_le "${down[1]}" $((down[0] * 5 / 4))
}
