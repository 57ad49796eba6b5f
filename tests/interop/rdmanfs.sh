# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# rdmanfs(1): every form of its commands, and bad input.

versions 3 4.2

# tool COMMAND ARGUMENT...
tool() { rdmanfs "$1" -o "$TEST_OPTIONS" "${@:2}"; }

# refused STATUS REGEX COMMAND...: with one line that matches.
refused() {
	assert_status "$1" "${@:3}"
	assert_match "$OUTPUT" "^rdmanfs: .*$2"
	assert_eq "$(wc -l <<<"$OUTPUT")" 1 "the number of lines in '$OUTPUT'"
}

test_cp_is_exact_round_block_boundaries() {
	local size
	for size in 0 1 1048576 1048577 $((17 << 20)) 20000003; do
		random_file data $size
		tool cp data "$TEST_TARGET/up"
		assert_same data "$TEST_SCRATCH/up"
		tool cp "$TEST_TARGET/up" down
		assert_same data down
	done
	tool cp "$TEST_TARGET/up" "$TEST_TARGET/across"
	assert_same data "$TEST_SCRATCH/across"

	echo short | tool cp - "$TEST_TARGET/up"
	assert_eq "$(cat "$TEST_SCRATCH/up")" short
	tool cp "$TEST_TARGET/up" down
	assert_eq "$(cat down)" short
}

test_cp_fills_directories_and_keeps_modes() {
	local name=$'caf\xc3\xa9 %.txt'
	mkdir back "$TEST_SCRATCH/sub"
	ln -s sub "$TEST_SCRATCH/link"
	echo one >"$name"
	echo two >script
	chmod 777 script
	umask 027
	tool cp "$name" script "$TEST_TARGET//link/"
	assert_same "$name" "$TEST_SCRATCH/sub/$name"
	assert_eq "$(stat -c %a "$TEST_SCRATCH/sub/script")" 750

	tool cp "nfs://$TEST_SERVER$TEST_EXPORT/$TEST_DIR/sub/caf%C3%A9%20%25.txt" back
	assert_same "$name" "back/$name"
	assert_eq "$(tool cat "$TEST_TARGET/sub/"{"$name",script})" $'one\ntwo'
}

test_cp_loses_nothing_when_it_is_misused() {
	local file=$TEST_SCRATCH/file
	mkdir a b
	echo precious | tee "$file" local >a/x
	echo other >b/x
	refused 1 'same file' tool cp "$TEST_TARGET/file" "$TEST_TARGET"
	refused 1 'same file' tool cp "$file" "$TEST_TARGET/file"
	refused 1 'same file' tool cp "$TEST_TARGET/file" "$file"
	refused 1 'missing: No such file' tool cp missing "$TEST_TARGET/file"
	refused 1 'a: Is a directory' tool cp a "$TEST_TARGET/file"
	refused 1 'Not a directory' tool cp a/x local "$TEST_TARGET/file"
	refused 1 'No such file' tool cp local "$TEST_TARGET/new/"
	refused 1 'No such file' tool cp "$TEST_TARGET/missing" local
	refused 1 'Is a directory' tool cp "$TEST_TARGET" local
	refused 1 'will not overwrite' tool cp a/x b/x "$TEST_TARGET"
	refused 1 'No space left' tool cp "$TEST_TARGET/file" /dev/full
	refused 2 'neither' tool cp b/x local
	assert_eq "$(cat "$file" local "$TEST_SCRATCH/x" | uniq -c | xargs)" '3 precious'
}

# connections COMMAND...: how many it makes to the NFS port.
connections() {
	strace -f -qq -e trace=connect -o trace "$@" >output
	grep -c 'htons(2049)' trace
}

test_targets_in_one_export_share_a_connection() {
	local i sources=()
	mkdir back "$TEST_SCRATCH/into"
	for i in {1..20}; do
		mkdir "$TEST_SCRATCH/$i"
		echo "$i" >"$TEST_SCRATCH/$i/file$i"
		sources+=("$TEST_TARGET/$i/file$i")
	done
	# LeakSanitizer cannot run under strace.
	export ASAN_OPTIONS=${ASAN_OPTIONS-}:detect_leaks=0
	assert_eq "$(connections rdmanfs cat -o "$TEST_OPTIONS" "${sources[@]}")" 1
	assert_eq "$(<output)" "$(seq 20)"
	assert_eq "$(connections rdmanfs ls -lo "$TEST_OPTIONS" "${sources[@]%/*}")" 1
	assert_eq "$(grep -c '^-rw.* file[0-9]*$' output)" 20
	assert_eq "$(connections rdmanfs cp -o "$TEST_OPTIONS" "${sources[@]}" back)" 1
	assert_eq "$(connections rdmanfs cp -o "$TEST_OPTIONS" "${sources[@]}" "$TEST_TARGET/into")" 1
	assert_eq "$(sort -n "$TEST_SCRATCH"/into/*)" "$(seq 20)"
	assert diff -r back "$TEST_SCRATCH/into"

	# One that is missing, or is reached by way of a parent, spoils no other.
	ln -s ../2/file2 "$TEST_SCRATCH/1/link"
	assert_status 1 tool cat "$TEST_TARGET/"{1/link,none,none/x,1/../3/file3}
	assert_match "$OUTPUT" '^2.*none: No such file.*none/x.*3$'
}

versions test_cp_draws_progress_only_on_a_terminal 3
test_cp_draws_progress_only_on_a_terminal() {
	random_file data 3M
	assert_status 0 tool cp data "$TEST_TARGET"
	assert_eq "$OUTPUT" ""
	TERM=xterm script -qec "rdmanfs cp -o $TEST_OPTIONS data $TEST_TARGET" /dev/null >screen
	assert_match "$(<screen)" '\[#+ +\] +33%  1 MiB'
}

test_ls_shows_what_the_server_has() {
	local options
	(
		cd "$TEST_SCRATCH" || exit
		seq -f 'f%04g' 1500 | xargs touch .hidden
		ln -s 'to nowhere' link
		mkdir -m 1777 tmp
		install -m 4750 /dev/null suid
		mkfifo pipe
		LC_ALL=C stat -c '%A %s %n' -- * | LC_ALL=C sort -k3
	) >expected
	for options in rdirplus nordirplus; do
		tool ls -l -o $options "$TEST_TARGET" >long
		awk '{ print $1, $5, $8 }' long | assert diff expected -
		assert grep -q ' link -> to nowhere$' long
	done
	assert_eq "$(tool ls "$TEST_TARGET" | wc -l)" 1504
	assert_eq "$(tool ls -a "$TEST_TARGET" | sed -n 1p)" .hidden
	assert_eq "$(tool ls --json "$TEST_TARGET/suid" | jq -r '.type + .mode')" file4750
	refused 1 'missing: No such file' tool ls "$TEST_TARGET/missing"
}

test_names_stay_text() {
	touch "$TEST_SCRATCH/"$'a\e[2J\n"\xff'
	assert_eq "$(tool ls "$TEST_TARGET")" 'a\x1b[2J\x0a"\xff'
	assert_eq "$(tool ls --json "$TEST_TARGET" | jq -r .name)" 'a\x1b[2J\x0a"\xff'
	refused 1 'b\\x1b\\x0a: No such' tool cat "$TEST_TARGET/"$'b\e\n'
}

versions test_bad_usage_gets_one_line_and_status_2 3
test_bad_usage_gets_one_line_and_status_2() {
	refused 2 'give a command' rdmanfs
	refused 2 "'list' is not a command" rdmanfs list
	refused 2 'usage: rdmanfs cp' rdmanfs cp one
	refused 2 'unknown flag --frob' rdmanfs ls --frob "$TEST_TARGET"
	refused 2 'unknown flag -x' rdmanfs ls --json -xl "$TEST_TARGET"
	refused 2 'cat does not take -l' rdmanfs cat -l "$TEST_TARGET"
	refused 2 "unknown option 'frob'" tool ls -o frob "$TEST_TARGET"
	refused 2 'has no path' tool ls "$TEST_SERVER"
	refused 2 "'export' is not an absolute path" tool ls "$TEST_SERVER:export"
	refused 2 "'soon' is not an interval" rdmanfs stat . soon
	refused 1 'is not an rdmanfs mount' rdmanfs stat .
}

test_stat_counts_what_the_mount_did() {
	mount_ours wsize=65536
	dd if=/dev/zero of="$OURS/file" bs=64k count=5 oflag=direct,sync status=none
	rdmanfs stat --json "$OURS_ROOT" >report
	assert_eq "$(jq -r '[.vers, .wsize, .pid, .operations.WRITE.ops,
		.connections[0].up, .connections[0].transport] | join(" ")' report)" \
		"$TEST_VERS 65536 $OURS_PID 5 true tcp"
	assert_match "$(rdmanfs stat "$OURS")" "mounted on $OURS_ROOT.*wsize=65536.*WRITE +5 "

	# The first report is of all time, and the second of an idle interval.
	rdmanfs stat "$OURS_ROOT" 0.05 2 >rates
	assert_eq "$(grep -c 'connections up' rates) $(grep -c ^WRITE rates)" '2 1'
	assert_eq "$(rdmanfs stat --json 10ms 3 "$OURS_ROOT" | jq .pid | wc -l)" 3
}

versions test_cat_waits_for_a_server_that_restarts 3
test_cat_waits_for_a_server_that_restarts() {
	local copier
	random_file "$TEST_SCRATCH/data" 40M
	mkfifo pipe
	tool cat "$TEST_TARGET/data" >pipe 2>log &
	copier=$!
	{
		dd bs=1 count=1 status=none
		ganesha_stop
		ganesha_start </dev/null
		cat
	} <pipe >copy
	assert wait $copier
	assert_same copy "$TEST_SCRATCH/data"
	assert_match "$(<log)" 'server lost .*server is back after'
}

is_down() { [ "$(rdmanfs stat --json "$1" | jq '.connections[0].up')" = false ]; }

test_stat_answers_while_the_server_is_gone() {
	local reader
	mount_ours noac
	ganesha_stop
	stat "$OURS/missing" &>/dev/null &
	reader=$!
	wait_for is_down "$OURS_ROOT/"
	assert_match "$(rdmanfs stat "$OURS_ROOT")" 'error: '
	ganesha_start
	wait_for has_exited $reader
}

versions test_stat_is_only_between_the_owner_and_the_daemon 3
test_stat_is_only_between_the_owner_and_the_daemon() {
	chmod 755 "$TEST_TMP"
	mount_ours
	refused 1 "only the mount's owner" as_user 1234 rdmanfs stat "$OURS_ROOT"
	# The daemon does not count on that courtesy.
	assert_status 1 as_user 1234 status-peer ask "$OURS_ROOT"
	assert_status 0 status-peer ask "$OURS_ROOT"

	as_user 1234 status-peer serve "$OURS_ROOT" >impostor &
	wait_for test -s impostor
	assert_eq "$(rdmanfs stat --json "$OURS_ROOT" | jq .pid)" "$OURS_PID"
}

test_doctor_checks_a_tcp_server() {
	local verdicts='[.checks[] | select(.verdict != "skip") | .check + "=" + .verdict] | join(" ")'
	assert_status 0 tool doctor --json "$TEST_SERVER:$TEST_EXPORT"
	assert_eq "$(jq -r "$verdicts" <<<"$OUTPUT")" 'route=ok server=ok mtu=ok export=ok'
	assert_status 1 tool doctor "$TEST_SERVER:/missing"
	assert_match "$OUTPUT" 'fail +export .*remedy: '
	assert_status 1 tool doctor -o port=1 "$TEST_SERVER"
	assert_match "$OUTPUT" 'fail +server .*remedy: start the NFS server'
	assert_status 1 tool doctor no-such-host.invalid
	assert_match "$OUTPUT" 'fail +route +unknown host'
}

# Root in a user namespace has CAP_IPC_LOCK, but the kernel does not count it.
test_doctor_knows_the_limit_of_a_rootless_container() {
	local check='.checks[] | select(.check == "memlock") | "\(.verdict) \(.detail): \(.remedy)"'
	prlimit --memlock=8388608 unshare -Urm rdmanfs doctor --json >contained || true
	assert_match "$(jq -r "$check" contained)" '^warn only 8 MiB .*user namespace.*on the host.*--ulimit'
	as_user 1234 prlimit --memlock=8388608 rdmanfs doctor --json >plain || true
	assert_match "$(jq -r "$check" plain)" "^warn only 8 MiB [^:]*in flight: raise 'ulimit -l'"
}
versions test_doctor_knows_the_limit_of_a_rootless_container 3

test_strict_doctor_fails_on_a_warning() {
	local paths=remoteports=$TEST_SERVER~192.0.2.1
	assert_status 0 tool doctor --strict "$TEST_SERVER:$TEST_EXPORT"
	assert_status 0 tool doctor -o "$paths" "$TEST_SERVER"
	assert_match "$OUTPUT" 'warn +mtu +connection 1 '
	assert_status 1 tool doctor --strict --json -o "$paths" "$TEST_SERVER"
	assert_eq "$(jq .ok <<<"$OUTPUT")" false
	refused 2 'does not take -s' tool ls --strict "$TEST_TARGET"
}
versions test_strict_doctor_fails_on_a_warning 3
