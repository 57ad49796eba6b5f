# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# rpcbench's command line, output and failures, which need no RDMA.

# shellcheck source=tests/lib/rpcbench.sh
. "${BASH_SOURCE[0]%/*}/../lib/rpcbench.sh"

test_rpcbench_names_a_mistake_in_the_command() {
	local file=$TEST_TARGET/f
	assert_refused 2 'no workload' rpcbench
	assert_refused 2 "workload 'raed'" rpcbench raed "$file"
	assert_refused 2 'needs a target' rpcbench read
	assert_refused 2 "'more' is extra" rpcbench read "$file" more
	assert_refused 2 '--bogus' rpcbench read --bogus "$file"
	assert_refused 2 '--size' rpcbench read "$file" --size
	assert_refused 2 "--size: '4q'" rpcbench read --size 4k,4q "$file"
	assert_refused 2 "--size: '0'" rpcbench read --size 0 "$file"
	assert_refused 2 "comma in '4,096'" rpcbench read --size 4,096 "$file"
	assert_refused 2 'at most 32' rpcbench read --depth "$(seq -s, 33)" "$file"
	assert_refused 2 '1 to 4096' rpcbench read --depth 4097 "$file"
	assert_refused 2 "--time: '-1'" rpcbench read --time -1 "$file"
	assert_refused 2 'half of memory' rpcbench read --size 1g --depth 4096 --threads 256 "$file"
	assert_refused 2 'at least size x threads' rpcbench read --file-size 4k --threads 2,1 "$file"
	assert_refused 2 'multiple of 8' rpcbench read --verify --size 100 "$file"
	assert_refused 2 'contradicts' rpcbench write --buffered --write-kind stable "$file"
	assert_refused 2 '--mix needs rw or randrw' rpcbench read --mix 70 "$file"
	assert_refused 2 "--mix: '100'" rpcbench rw --mix 100 "$file"
	assert_refused 2 '--svg no/where.svg' rpcbench read --svg no/where.svg "$file"
	assert_refused 2 'needs --vs' rpcbench read --pairs 3 "$file"
	assert_refused 2 'bogus' rpcbench read -o vers=3,bogus "$file"
	assert_refused 2 'local path' rpcbench read -o vers=3 ./f
	assert_refused 2 'needs a SERVER' rpcbench null ./f
	assert_refused 2 'names no file' rpcbench read "nfs://$TEST_SERVER"
	assert_eq "$(find . "$TEST_SCRATCH" -type f)" "" "what was left behind"
}

versions test_rpcbench_names_why_it_cannot_start 3 4.1
test_rpcbench_names_why_it_cannot_start() {
	local run=(rpcbench read -o "$TEST_OPTIONS")
	assert_refused 1 'nowhere.invalid' "${run[@]}" nowhere.invalid:/export/f
	assert_refused 1 'refused' rpcbench null -o "$TEST_OPTIONS,port=2050" "$TEST_SERVER"
	assert_refused 1 'unexported' "${run[@]}" "$TEST_SERVER:/unexported/f"
	assert_refused 1 'no export or directory' "${run[@]}" "$TEST_TARGET/no/f"
	assert_refused 1 'is a directory' "${run[@]}" "$TEST_TARGET"
	mkdir -m 755 "$TEST_SCRATCH/closed"
	assert_refused 1 'Permission denied|not permitted' setpriv --reuid 1000 --regid 1000 \
		--clear-groups "${run[@]}" "$TEST_TARGET/closed/f"

	# The first side's new file does not stay behind, empty.
	assert_refused 1 'No such file' "${run[@]}" "$TEST_TARGET/f" --vs no/f
	assert_eq "$(ls "$TEST_SCRATCH")" closed
}

test_rpcbench_takes_targets_and_values_as_typed() {
	local name=$'a "b" \e[1m\xc3\xa9'
	bench null --count 1 "$TEST_SERVER"
	bench null --count 1 "nfs://$TEST_SERVER:2049"
	bench getattr --count 1 "$TEST_SERVER:$TEST_EXPORT/"
	bench read --count 1 "[$TEST_SERVER6]:$TEST_EXPORT//$TEST_DIR/v6"
	bench read --count 1 "nfs://$TEST_SERVER$TEST_EXPORT/$TEST_DIR/u%20rl"
	bench read --count 1k --size '4 KiB, 0.5M' --file-size 1MB "$TEST_TARGET/$name"
	assert_eq "$(jq -r '"\(.size)x\(.ops)"' <<<"$OUTPUT" | xargs)" '4096x1000 524288x1000'
	assert test -s "$TEST_SCRATCH/v6" -a -s "$TEST_SCRATCH/u rl" -a -s "$TEST_SCRATCH/$name"
	assert_status 0 rpcbench read -o "$TEST_OPTIONS" --count 1 "$TEST_TARGET/$name"
	refute grep -q $'\e' <<<"$OUTPUT"
}

test_rpcbench_sweeps_and_pairs() {
	bench randwrite --size 4k,8k --depth 1,4 --count 20 --pairs 3 --histogram \
		--buffered "$TEST_TARGET/f" --vs local
	assert_eq "$(jq -r '"\(.size)x\(.depth)"' <<<"$OUTPUT" | xargs)" \
		'4096x1 4096x4 8192x1 8192x4'
	assert_json '.ops == 60 and .vs.ops == 60 and .vs.transport == "local" and
		.reconnects == 0 and .vs.reconnects == null and .vs.connections == null and
		([.histogram[].count] | add) == 60 and
		(.ratio | .pairs == 3 and 0 < .min and .min <= .median and .median <= .max)'

	assert_status 0 rpcbench read -o "$TEST_OPTIONS" --count 20 --histogram \
		"$TEST_TARGET/f" --vs "$TEST_TARGET/f" --vs-options proto=tcp,vers=3,nconnect=2
	assert_match "$OUTPUT" 'A = [^ ]*: transport tcp, vers=3, 1 connection.*B = .* 2 connections'
	assert_match "$OUTPUT" 'p99\.9.*100\.000%.*A/B [0-9.]+, the median of 11 pairs'
}

test_rpcbench_sweeps_threads_and_draws_the_sweep() {
	local name=$'<a&\e>'
	bench randread --s 4k,8k --threads 1,3,2 --count 30 --pairs 1 --svg chart.svg \
		--buffered "$TEST_TARGET/f" --vs "./$name"
	assert_eq "$(jq -r '"\(.size)x\(.threads)"' <<<"$OUTPUT" | xargs)" \
		'4096x1 4096x3 4096x2 8192x1 8192x3 8192x2'
	assert_json '.connections == .threads and .buffers == 1 and .ops == 30 and .vs.ops == 30'
	# A rate and a latency, for each size and side.
	assert_eq "$(grep -c '<polyline' chart.svg) $(grep -c '<circle' chart.svg)" '8 24'
	assert grep -qF '/&#60;a&#38;\x1b&#62;' chart.svg
	refute grep -q FAILED chart.svg

	mkdir local
	assert_status 0 rpcbench files create --files 9 --count 20 --threads 3,1 --depth 2 --verify local
	assert_match "$OUTPUT" 'depth +threads.* 2 +3 .* 2 +1 '
	assert_eq "$(ls -A local)" ""

	printf damage | dd of="$TEST_SCRATCH/f" conv=notrunc status=none
	assert_status 1 rpcbench read -o "$TEST_OPTIONS" --verify --count 1 --depth 1,2 \
		--svg chart.svg "$TEST_TARGET/f"
	assert grep -q 'FAILED: .*bad bytes' chart.svg
}

versions test_rpcbench_mixes_reads_and_writes 3 4.2
test_rpcbench_mixes_reads_and_writes() {
	local kind
	for kind in stable unstable buffered; do
		bench randrw --mix 70 --write-kind $kind --verify --depth 4 --threads 2 --count 400 \
			--pairs 1 "$TEST_TARGET/$kind" --vs $kind
		assert_json '.mix == 70 and ([., .vs] | all(.ops == 400 and .bad_bytes == 0 and
			.reads.ops == 280 and .writes.ops == 120 and .latency_us.max ==
			([.reads, .writes] | map(.latency_us.max) | max)))'
		assert_status 0 rpcbench read --buffered --verify --size 256k --count 1 "$TEST_SCRATCH/$kind"
	done
	assert_refused 1 'exists.*--overwrite' rpcbench rw -o "$TEST_OPTIONS" "$TEST_TARGET/stable"

	# Half of 100 blocks are written, and what was read is not written back.
	head -c 400K /dev/zero >"$TEST_SCRATCH/zeros"
	assert_status 0 rpcbench rw -o "$TEST_OPTIONS" --overwrite --write-kind unstable \
		--file-size 400k --count 100 "$TEST_TARGET/zeros"
	assert_match "$OUTPUT" '50% reads.* reads .* writes '
	assert_eq "$(od -Anone -v -tx8 -w4096 "$TEST_SCRATCH/zeros" | grep -c '[1-9a-f]')" 50
}

test_every_json_record_has_host_time_and_version() {
	local began=$EPOCHSECONDS
	export TZ=EAST-9
	mount_ours
	{
		rpcbench null -o "$TEST_OPTIONS" --json --count 1 "$TEST_SERVER"
		rpcbench drill -o "$TEST_OPTIONS" --json --fault disconnect --dry-run "$TEST_TARGET/f"
		rpcbench drill -o "$TEST_OPTIONS" --json --fault disconnect --yes --rounds 1 --pause 0 \
			--file-size 64k "$TEST_TARGET/f"
		rdmanfs ls -o "$TEST_OPTIONS" --json "$TEST_TARGET"
		rdmanfs stat --json "$OURS"
		rdmanfs doctor -o "$TEST_OPTIONS" --json "$TEST_TARGET"
	} >records
	assert_eq "$(wc -l <records)" 6
	OUTPUT=$(<records)
	assert_json "$(origin_since "$began")"
}

test_rpcbench_counts_the_cpu_of_the_whole_machine() {
	while :; do :; done &
	bench null --rate 20 --count 10 "$TEST_SERVER"
	kill $!
	assert_json '.machine_cpu_us_per_op > .cpu_us_per_op and .cpu_us_per_op > 0'
	assert_status 0 rpcbench null -o "$TEST_OPTIONS" --count 1 "$TEST_SERVER"
	assert_match "$OUTPUT" 'this process.*whole machine.*own CPU +all CPU'
}

versions test_rpcbench_runs_start_together_on_one_new_file 3 4.2
test_rpcbench_runs_start_together_on_one_new_file() {
	local run=(rpcbench --file-size 8m --size 1m --count 8 --verify --json) runs=() pid workload
	mount_ours
	for workload in read randread getattr; do
		"${run[@]}" $workload -o "$TEST_OPTIONS" "$TEST_TARGET/f" >>out &
		runs+=($!)
		"${run[@]}" $workload "$OURS/f" >>out &
		runs+=($!)
	done
	for pid in "${runs[@]}"; do assert wait "$pid"; done
	assert_eq "$(ls -A "$TEST_SCRATCH")" f
	assert_status 0 "${run[@]}" read --buffered "$TEST_SCRATCH/f"
}

test_rpcbench_waits_for_the_run_that_fills_the_file() {
	local draft=$TEST_SCRATCH/f.rpcbench-new waiter
	local command="rpcbench read -o $TEST_OPTIONS --file-size 64k --count 1 $TEST_TARGET/f"
	: >"$draft"
	TERM=xterm script -qefc "$command" screen >/dev/null &
	waiter=$!
	wait_for grep -qs 'another run' screen
	refute test -e "$TEST_SCRATCH/f"
	# That run gives up, so this one takes its place.
	rm "$draft"
	assert wait $waiter
	assert_eq "$(cd "$TEST_SCRATCH" && stat -c '%n %s %h' -- *)" 'f 65536 1'

	bench read --count 1 --pairs 1 "$TEST_TARGET/same" --vs "$TEST_TARGET/same"
	bench read --count 1 "$TEST_TARGET/$(printf %0255d 0)"
	ln -s nowhere link
	assert_refused 1 'cannot create link: File exists' rpcbench read --file-size 4k link
	assert_eq "$(echo link*) $(readlink link)" 'link nowhere'
}

test_rpcbench_measures_something_in_the_shortest_run() {
	bench read --time 0.000000001 --depth 4 "$TEST_TARGET/f"
	assert_json '.ops == 4 and .ops_per_sec > 0'
}

test_rpcbench_verify_finds_one_changed_byte() {
	bench read --count 1 "$TEST_TARGET/f"
	printf '\0' | dd of="$TEST_SCRATCH/f" bs=1 seek=200001 conv=notrunc status=none
	assert_status 1 rpcbench randread -o "$TEST_OPTIONS" --verify --count 64 "$TEST_TARGET/f"
	assert_match "$OUTPUT" '8 bad bytes, some in the block at 196608'
	bench randread --verify --overwrite --count 64 "$TEST_TARGET/f"
}

test_rpcbench_reports_a_full_disk() {
	mkdir small
	mount -t tmpfs -o size=64k small small
	assert_refused 1 'No space' rpcbench write --buffered small/f
	assert_eq "$(ls -A small)" ""
}

test_rpcbench_draws_progress_only_on_a_terminal() {
	local command="rpcbench null -o $TEST_OPTIONS --warmup 0 --rate 10 $TEST_SERVER"
	TERM=xterm script -qfc "$command --time 1h" screen >/dev/null &
	wait_for grep -Eqs $'\r''.*null, depth 1: [0-9.]+ op/s' screen
	kill -KILL $!
	assert_status 0 sh -c "$command --count 5"
	refute grep -q $'\r' <<<"$OUTPUT"
}

# Starts a long run of writes, and returns once they are landing. Sets BENCH.
start_writing() {
	bench read --count 1 "$TEST_TARGET/f"
	cp "$TEST_SCRATCH/f" before
	rpcbench write -o "$TEST_OPTIONS" --time 1h --warmup 0 --file-size 256k \
		--overwrite --json "$TEST_TARGET/f" >out 2>err &
	BENCH=$!
	wait_for eval "! cmp -s before ${TEST_SCRATCH@Q}/f"
}

interrupt_bench() {
	local status=0
	kill -INT "$BENCH"
	wait "$BENCH" || status=$?
	assert_eq $status 1 "the exit status"
	assert_match "$(<err)" '^rpcbench: interrupted'
}

test_rpcbench_interrupted_prints_what_it_has() {
	start_writing
	interrupt_bench
	OUTPUT=$(<out)
	assert_json '.interrupted and .ops > 0 and .errors == 0'
}

test_rpcbench_can_be_interrupted_with_the_server_gone() {
	start_writing
	ganesha_stop
	interrupt_bench
}
