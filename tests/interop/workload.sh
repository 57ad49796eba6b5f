# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# The mount at volumes that need native speed.

# shellcheck source=tests/lib/workload.sh
. "${BASH_SOURCE[0]%/*}/../lib/workload.sh"

time_limit 300

versions test_random_operations_agree_with_a_local_folder 3 4.1 4.2
test_random_operations_agree_with_a_local_folder() {
	local count
	count=$(volume "$([ "$TEST_VERS" = 3 ] && echo 30000 || echo 10000)" 100000)
	mkdir -m 777 reference
	mount_ours
	DIFFER_NO_LINK_TIMES=1 differ "$(seed)" "$count" "$OURS" reference >/dev/null
	unmount_ours
	assert_same_tree reference "$TEST_SCRATCH"
}

workload_versions test_this_project_builds_on_the_mount 4.2
test_this_project_builds_on_the_mount() {
	mount_ours
	tar -C "$TEST_SRCDIR" -c --exclude={'*.o','*.lo','*.la',.libs,.deps,.dirstamp} \
		autogen.sh configure.ac Makefile.am README.md LICENSE xprt rpc tools tests doc |
		tar -C "$OURS" -xm --no-same-owner
	cd "$OURS" || return
	unset LD_LIBRARY_PATH
	./autogen.sh
	./configure -q --prefix="$TEST_TMP/installed" CFLAGS=-O0
	make -sj"$(nproc)"
	echo 'built on the mount' >"$TEST_SCRATCH/note"
	assert_eq "$(./libtool execute "$(find . -name .libs -prune -o -name rdmanfs -type f -print)" \
		cat -o "$TEST_OPTIONS" "$TEST_TARGET/note")" 'built on the mount'
}

# make_names DIR COUNT: on the server.
make_names() {
	mkdir "$TEST_SCRATCH/$1"
	seq -f 'name%07.0f' "$2" | env -C "$TEST_SCRATCH/$1" xargs touch
}

# list_names DIR COUNT: sets CALLS and TICKS to what the listing cost the daemon.
list_names() {
	make_names "$1" "$2"
	mount_for_measuring
	find "$OURS/$1" -mindepth 1 -printf '%f\n' | sort >listed
	seq -f 'name%07.0f' "$2" | assert cmp - listed
	CALLS=$(mount_stat '[.operations[].ops] | add')
	TICKS=$(awk '{ print $14 + $15 }' "/proc/$OURS_PID/stat")
	echo "$2 names: $CALLS calls, $TICKS ticks of processor time"
	assert_daemon_stayed_small
	unmount_ours
}

# Ten times the names would cost a hundred times as much if it were quadratic.
workload_versions test_huge_directory_lists_each_name_once_at_linear_cost 3
test_huge_directory_lists_each_name_once_at_linear_cost() {
	local calls ticks
	list_names small 10000
	calls=$CALLS ticks=$TICKS
	list_names huge 100000
	assert_le "$CALLS" $((calls * 11)) "the number of calls"
	assert_le "$TICKS" $(((ticks + 5) * 30)) "the daemon's processor time"
}

workload_versions test_daemon_stays_small_while_writing_4_gib 4.1
test_daemon_stays_small_while_writing_4_gib() {
	random_file block 4194301 # not aligned, so that no two pages are alike
	repeat_block() { seq 1025 | sed 's/.*/block/' | xargs cat; }
	mount_for_measuring
	repeat_block | dd of="$OURS/file" bs=1M iflag=fullblock status=none
	assert_daemon_stayed_small
	repeat_block | assert cmp - "$TEST_SCRATCH/file"
}

if [ -n "${TEST_SOAK-}" ]; then
	versions test_daemon_stays_small_while_walking_a_million_files 3 4.1 4.2
	test_daemon_stays_small_while_walking_a_million_files() {
		local i
		for i in {1..1000}; do make_names "folder$i" 1000; done
		mount_for_measuring
		assert_eq "$(find "$OURS" -type f -size 0 | wc -l)" 1000000 "the number of files"
		assert_daemon_stayed_small
	}
fi
