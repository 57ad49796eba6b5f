# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# rpcbench files: its flags, what it leaves on the server, and its failures.

# shellcheck source=tests/lib/rpcbench.sh
. "${BASH_SOURCE[0]%/*}/../lib/rpcbench.sh"

test_rpcbench_files_names_a_mistake_in_the_command() {
	local run=(rpcbench files)
	assert_refused 2 'files --help' "${run[@]}"
	assert_refused 2 "'files write'" "${run[@]}" write .
	assert_refused 2 'needs a target' "${run[@]}" read
	assert_refused 2 'before its flags' rpcbench --json files read .
	assert_refused 2 '--list' rpcbench read --list ./f
	assert_refused 2 "--absent: '101'" "${run[@]}" stat --absent 101 .
	assert_refused 2 '--absent needs files stat' "${run[@]}" read --absent 50 .
	assert_refused 2 'do not apply' "${run[@]}" create --overwrite .
	assert_refused 2 'at least depth x threads' "${run[@]}" read --files 3 --depth 4 .
	assert_refused 2 'needs --drop-command' "${run[@]}" read --uncached .
	assert_refused 2 'a local folder' "${run[@]}" create --piece 1k "$TEST_TARGET"
	assert_refused 2 'names no folder' "${run[@]}" stat "nfs://$TEST_SERVER"
	assert_refused 1 'No such file' "${run[@]}" stat ./nowhere
	assert_refused 1 'not a folder' "${run[@]}" stat /dev/null
	assert_refused 1 'nowhere' "${run[@]}" stat -o "$TEST_OPTIONS" . --vs "$TEST_TARGET/nowhere"
	assert_eq "$(find . "$TEST_SCRATCH" -mindepth 1)" "" "what was left behind"
}

test_rpcbench_files_removes_only_what_it_made() {
	local workload before
	mkdir local "$TEST_SCRATCH/rpcbench.other"
	touch {local,"$TEST_SCRATCH"{,/rpcbench.other}}/file00000000
	before=$(find local "$TEST_SCRATCH" | sort)
	for workload in 'read --size 8,4k --verify' 'create --verify' 'stat --absent 50%' 'stat --list'; do
		# shellcheck disable=SC2086 # several words
		bench_files $workload --files 7 --count 17 --depth 1,3 --threads 2 --pairs 2 \
			--warmup 1ms "$TEST_TARGET" --vs local
		assert_json '.ops == 34 and .vs.ops == 34 and .errors + .vs.errors == 0 and
			.bytes == 34 * .size and .transport == "tcp" and .vs.transport == "local" and
			.vs.buffers == .depth and .ratio.pairs == 2 and .ratio.median > 0'
		assert_eq "$(find local "$TEST_SCRATCH" | sort)" "$before"
	done
}

test_rpcbench_files_uses_a_kept_folder_and_finds_damage_in_it() {
	local kept=$TEST_SCRATCH/rpcbench-5x3072 run=(rpcbench files read --files 5 --count 5)
	bench_files read --files 5 --count 1 --keep "$TEST_TARGET"
	assert_eq "$(ls "$TEST_SCRATCH")" "${kept##*/}"
	assert_status 0 "${run[@]}" --verify --piece 1000 "$TEST_SCRATCH"
	assert_match "$OUTPUT" '5 files, warm caches.*in rpcbench-5x3072'

	cp "$kept/file00000001" "$kept/file00000003"
	assert_status 1 "${run[@]}" --verify "$TEST_SCRATCH"
	assert_match "$OUTPUT" '3072 bad bytes, some in file 3 of'
	: >"$kept/file00000003"
	assert_refused 1 'too short' "${run[@]}" "$TEST_SCRATCH"
	assert_eq "$(find "$kept" -type f | wc -l)" 5
}

test_rpcbench_files_stat_asks_for_the_names_that_it_says() {
	local kept=rpcbench-8x0 run=(rpcbench files stat --files 8 --count 8)
	assert_status 0 "${run[@]}" --keep .
	# With a quarter absent, every fourth file is passed over.
	rm $kept/file0000000{3,7}
	assert_status 0 "${run[@]}" --absent 25 .
	assert_refused 1 'No such file' "${run[@]}" .
	assert_refused 1 'No such file' "${run[@]}" --list .
	touch $kept/absent00000007
	assert_refused 1 'File exists' "${run[@]}" --absent 25 .
}

# A client that kept its caches would not miss the file for an hour.
test_rpcbench_files_uncached_forgets_between_passes() {
	local run=(rpcbench files stat --files 4) drop status=0
	bench_files stat --files 4 --count 1 --keep "$TEST_TARGET"
	mkdir local
	drop="echo \"\$1\" >>${PWD@Q}/drops"
	assert_status 0 "${run[@]}" --count 9 --uncached --drop-command "$drop" local
	assert_eq "$(xargs <drops)" 'local local local'
	assert_refused 1 'drop-command failed' "${run[@]}" --uncached --drop-command false local
	assert_eq "$(ls -A local)" ""

	# The local side's turn removes a file of the library's side.
	"${run[@]}" -o "$TEST_OPTIONS,actimeo=3600" --count 4 --pairs 2 --uncached \
		--drop-command "rm -f ${TEST_SCRATCH@Q}/rpcbench-4x0/file00000002" \
		"$TEST_TARGET" --vs local >out 2>err || status=$?
	assert_eq $status 1 "the exit status"
	assert_match "$(<err)" 'a file in rpcbench-4x0: No such file'
}

versions test_rpcbench_files_appends_in_pieces_through_the_mount 4.2
test_rpcbench_files_appends_in_pieces_through_the_mount() {
	mkdir mnt
	mount.rdmanfs "$TEST_TARGET" mnt -o "$TEST_OPTIONS"
	assert_status 0 rpcbench files create --count 2 --size 1000 --piece 96 --append --fsync \
		--verify --keep --json mnt
	assert_json '.file_system == "fuse.rdmanfs" and .bytes == 2000'
	assert_eq "$(stat -c %s "$TEST_SCRATCH"/*/* | xargs)" '1000 1000'
}

test_rpcbench_files_cleans_up_after_a_full_disk_and_a_signal() {
	local status=0
	mkdir small
	mount -t tmpfs -o size=64k small small
	assert_refused 1 'No space' rpcbench files read --keep --depth 2 small
	assert_eq "$(ls -A small)" ""

	rpcbench files create -o "$TEST_OPTIONS" --files 100 --rate 50 --time 1h --warmup 0 \
		--json "$TEST_TARGET" >out 2>err &
	wait_for compgen -G "$TEST_SCRATCH/*/file00000002"
	kill -INT $!
	wait $! || status=$?
	assert_eq $status 1 "the exit status"
	OUTPUT=$(<out)
	assert_json '.interrupted and .ops > 0 and .errors == 0'
	assert_eq "$(ls -A "$TEST_SCRATCH")" ""
}
