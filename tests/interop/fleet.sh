# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# rdmanfs stat and rdmanfs upgrade, over all of a machine's mounts.

# shellcheck source=tests/lib/helper.sh
. "${BASH_SOURCE[0]%/*}/../lib/helper.sh"

# mount_on DIR [COMMAND...]: the command runs the helper.
mount_on() {
	mkdir -p "$1"
	assert "${@:2}" mount.rdmanfs "$TEST_TARGET" "$1" -o "$TEST_OPTIONS"
}

# states [COMMAND...]: "NAME=STATE ..." of every mount.
states() {
	"$@" rdmanfs stat --json | jq -rs 'map((.mountpoint | sub(".*/"; "")) + "=" + .state) | join(" ")'
}

# processes_of DIR: the keeper, if there is one, and the daemon.
processes_of() { rdmanfs stat --json "$1" | jq '(.daemon.keeper_pid // empty), .pid'; }

# Stopped first, so that neither replaces the other.
kill_mount() {
	local pids pid
	mapfile -t pids < <(processes_of "$1")
	kill -STOP "${pids[@]}"
	kill -KILL "${pids[@]}"
	for pid in "${pids[@]}"; do wait_for has_exited "$pid"; done
}

# sample NAME DIR: its value in the file "metrics".
sample() { grep -F "rdmanfs_$1{mountpoint=\"$TEST_TMP/$2\"," metrics | sed 's/.* //'; }

test_no_mounts_is_no_failure() {
	assert_status 0 rdmanfs stat
	assert_eq "$OUTPUT" ''
	assert_status 0 rdmanfs upgrade
	assert_eq "$OUTPUT" ''
	assert_status 2 rdmanfs stat --prometheus --json
	assert_status 2 rdmanfs stat --prometheus 1
	assert_status 1 rdmanfs upgrade .
	assert_match "$OUTPUT" 'not an rdmanfs mount'
}

test_every_mount_is_listed_once_whatever_its_state() {
	local stopped
	mount_on live
	mount_on dead
	mount_on stopped
	mkdir copy
	mount --bind live copy
	assert_eq "$(states as_user 1234)" 'live=up dead=up stopped=up'
	assert_eq "$(as_user 1234 rdmanfs stat --json | jq -s 'map(.options) | unique[]')" null

	kill_mount dead
	assert_match "$(rdmanfs stat)" "on $TEST_TMP/live: up.*1 of 1 connections up.*on $TEST_TMP/dead: dead"
	assert_eq "$(rdmanfs stat 10ms 2 | grep -c 'connections up')" 4
	assert_status 1 rdmanfs stat dead
	assert_match "$OUTPUT" 'the mount is dead'
	rdmanfs stat --prometheus dead >metrics
	assert_eq "$(sample up dead)" 0

	stopped=$(daemon_of stopped)
	kill -STOP "$stopped"
	assert_eq "$(states)" 'live=up dead=dead stopped=silent'
	kill -CONT "$stopped"
}

test_root_reaches_a_daemon_in_another_network_namespace() {
	mount_on dir
	assert_eq "$(states unshare -n)" dir=up
	assert_eq "$(unshare -n rdmanfs stat --json dir | jq .pid)" "$(daemon_of dir)"
	assert_eq "$(states unshare -n setpriv --reuid 1234)" dir=unreachable

	# An impostor beside the asker does not hide the daemon.
	unshare -n setpriv --reuid 1234 status-peer serve dir >impostor &
	wait_for test -s impostor
	assert_eq "$(nsenter -n -t $! rdmanfs stat --json dir | jq .pid)" "$(daemon_of dir)"
	kill_mount dir
	assert_eq "$(states)" dir=dead
}

test_prometheus_gets_each_series_once_with_valid_labels() {
	local odd=$'a"b\\c\n\xff ü'
	mount_on "$odd"
	mount_on dir
	dd if=/dev/zero of=dir/file bs=4k count=5 oflag=direct,sync status=none
	rdmanfs stat --prometheus >metrics
	assert_eq "$(sample up 'a\"b\\c\\x0a\\xff ü') $(sample lost_locks_total dir)" '1 0'
	assert grep -qE '^rdmanfs_operations_total\{.*/dir",.*,operation="WRITE"\} 5$' metrics
	assert grep -qE '^rdmanfs_operation_rtt_seconds_total\{.*"WRITE"\} [0-9]+\.[0-9]{6}$' metrics

	# The same export twice on one folder, and one mount on two.
	mount_on other
	mount --bind other dir
	umount other
	mount --bind dir other
	rdmanfs stat --prometheus >metrics
	assert_eq "$(sample up dir | xargs)" '1 1'
	assert_eq "$(sed '/^#/!s/ [^ ]*$//' metrics | sort | uniq -d)" ''
	assert_eq "$(sed -E 's/^# [A-Z]+ //; s/[ {].*//' metrics | uniq | sort | uniq -d)" ''
	assert_eq "$(grep -cvE '^# (HELP|TYPE) |^[a-z_]+\{([a-z]+="([^"\\]|\\["\\])*",?)+\} [0-9.]+$' metrics)" 0
}

has_reports() { (($(grep -c 'mounted on' rates) >= $1)); }

test_stat_carries_on_through_a_restart_and_an_upgrade() {
	local watcher
	mount_on dir
	dd if=/dev/zero of=dir/file bs=4k count=5 oflag=direct,sync status=none
	rdmanfs stat dir 20ms >rates 2>error &
	watcher=$!
	wait_for has_reports 1
	kill -KILL "$(daemon_of dir)"
	wait_for grep -q ', 1 restarts' rates
	dd if=/dev/zero of=dir/file bs=4k count=1 oflag=direct,sync status=none
	assert rdmanfs upgrade dir
	wait_for grep -q ', 1 upgrades' rates
	refute grep -E ' -[0-9]|[0-9]{15}' rates
	assert_match "$(rdmanfs stat dir)" '1 restarts, 1 upgrades.*stalls: +[1-9]'
	rdmanfs stat --prometheus >metrics
	assert_eq "$(sample restarts_total dir) $(sample upgrades_total dir)" '1 1'
	assert_ge "$(sample stalls_total dir)" 1

	stop_daemon dir
	refute wait $watcher
	assert_eq "$(<error)" 'rdmanfs: dir was unmounted'
}

test_upgrade_takes_every_mount_that_it_may_and_goes_on_after_a_failure() {
	local ours theirs
	mount_on dead
	mount_on ours
	mkdir copy theirs
	mount --bind ours copy
	chown 65534 theirs
	mount_on theirs as_user 65534
	ours=$(daemon_of ours) theirs=$(daemon_of theirs)

	assert_status 1 as_user 65534 rdmanfs upgrade ours
	assert_match "$OUTPUT" "only the mount's owner or root"
	assert_status 0 as_user 65534 rdmanfs upgrade
	assert_match "$OUTPUT" "^$TEST_TMP/theirs: now version [0-9.]+, process $(daemon_of theirs), "
	assert_eq "$(daemon_of ours)" "$ours"
	wait_for has_exited "$theirs"

	kill_mount dead
	assert_status 1 unshare -n rdmanfs upgrade
	assert_match "$OUTPUT" 'dead: the mount is dead.*ours: now version.*theirs: now version'
	assert_eq "$(rdmanfs stat --json | jq -cs 'map(.daemon.upgrades)')" '[null,1,2]'
	echo data >ours/file
	assert_eq "$(<"$TEST_SCRATCH/file")" data

	# A daemon that tells of no keeper is one of a release that had none.
	status-peer serve dead >old &
	wait_for test -s old
	assert_status 1 rdmanfs upgrade dead
	assert_match "$OUTPUT" 'has no keeper'
}
