# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash source=/dev/null
# The half of tests/systemd/run that is inside the guest, where every bash reads it.

for file in settings lab.sh systemd.sh assert.sh tests.sh; do . "/run/stage/$file"; done

PACKAGES=/run/stage/packages

prepare_boot() {
	make_machine_writable /run/stage/status
	forget_the_hosts_setup
	dpkg -i $PACKAGES/*.deb &>/run/lab/dpkg.log || { cat /run/lab/dpkg.log && false; }
	add_site
	mkfifo /run/lab/never
	add_unit lab-tests.service multi-user.target <<-END
		[Unit]
		After=multi-user.target remote-fs.target lab-network.service
		[Service]
		ExecStart=/run/lab/call test_and_power_off
	END
	mkdir /etc/systemd/system/lab-network.service.d
	add_unit lab-network.service.d/note.conf <<-END
		[Service]
		ExecStop=-/run/lab/call note_daemons
	END
	before_boot
	boot_systemd 'run_tests finally_'
}

show_failure() {
	cat /run/lab/output
	journalctl -q --no-hostname -o short-monotonic | grep -E 'rdmanfs|mnt|lab-|automount\[' | tail -n 40
}

# run_test FUNCTION
run_test() {
	local start=$SECONDS result=ok
	(
		set -eEuo pipefail
		trap 'echo "${BASH_SOURCE[0]##*/}:$LINENO: status $?: $BASH_COMMAND" >&2' ERR
		# shellcheck disable=SC2034 # for pause
		exec {NEVER_READABLE}<>/run/lab/never
		"$1"
	) </dev/null &>/run/lab/output
	# Not in a condition, which would switch "set -e" off in the test.
	case $? in 0) ;; *) result=FAIL ;; esac
	{
		printf '%-4s %4ds  %s %s\n' $result $((SECONDS - start)) "$TEST_FILE" "${1#test_}"
		[ $result = ok ] || show_failure | sed 's/^/    /'
	} | to_host
}

# run_tests PREFIX: in the file's order.
run_tests() {
	local tests test
	mapfile -t tests < <(grep -o "^$1\w*" /run/stage/tests.sh)
	for test in "${tests[@]}"; do
		[[ $test == test_* && ! $test =~ $PATTERN ]] || run_test "$test"
	done
}

test_and_power_off() {
	run_tests test_
	! declare -F before_poweroff >/dev/null || run_test before_poweroff
	uptime_seconds >/run/lab/poweroff-began
	systemctl --no-block poweroff
}

uptime_seconds() { cut -d. -f1 /proc/uptime; }
seconds_since_poweroff() { echo $(($(uptime_seconds) - $(</run/lab/poweroff-began))); }

# add_to_fstab DIR OPTIONS
add_to_fstab() { echo "$SERVER:$EXPORT $1 rdmanfs $2 0 0" >>/etc/fstab; }

# property UNIT NAME
property() { systemctl show --value -p "$2" "$1"; }

is_mounted() { grep -q " $1 fuse.rdmanfs " /proc/mounts; }
is_unmounted() { ! is_mounted "$1"; }

# assert_reaches_server DIR: DIR is the export, over RDMA.
assert_reaches_server() {
	local name=file$SRANDOM
	echo "$name" >"$1/$name"
	assert_eq "$(<"$BACKING/$name")" "$name"
}

# start_holder NAME DIR [SYSTEMD_RUN_OPTION]...: a service with DIR/NAME open. When
# it is stopped it writes there, syncs nothing, and lives on to the machine's end.
start_holder() {
	systemd-run -q -u "$1" -p KillMode=none -p "ExecStop=/run/lab/call last_words $1" "${@:3}" \
		/run/lab/call hold "$1" "$2"
	wait_for test -e "$BACKING/$1"
}

# Closing any copy of the descriptor would flush, so it starts no process.
hold() {
	# shellcheck disable=SC2064 # the name is known now
	trap "echo last words && : 4>/run/lab/$1.wrote" USR1
	exec >"$2/$1" 3<>/run/lab/never
	while :; do read -rt 0.1 -u 3; done
}

last_words() { kill -USR1 "$MAINPID" && patiently test -e "/run/lab/$1.wrote"; }

# report DIR JQ_PATH
report() { rdmanfs stat --json "$1" | jq -er "$2"; }

# daemon_is_not DIR PID
daemon_is_not() {
	local pid
	pid=$(report "$1" .pid 2>/dev/null) && ((pid != $2))
}

# logged_at REGEX: the number of the journal's first line that matches.
logged_at() { journalctl -qo cat | grep -nE "$1" | sed -n '1s/:.*//p' | grep .; }

# assert_logged_in_order REGEX...
assert_logged_in_order() {
	local text before=0 at
	for text; do
		at=$(logged_at "$text") || fail "'$text' was not logged"
		((at > before)) || fail "'$text' was logged too early"
		before=$at
	done
}

assert_daemons_ended_before_the_network() {
	assert_logged_in_order 'Stopped rdmanfs-shutdown' 'Stopping lab-network'
	assert_eq "$(</run/lab/daemons-without-network)" "" "what outlived the network"
}

note_daemons() { pgrep -l 'rdmanfs-keeper|mount.rdmanfs' >/run/lab/daemons-without-network; }

# Those limits are of 90 s, as is that of systemd's last signal.
assert_no_unit_timed_out() {
	echo "note: powered off in $(seconds_since_poweroff) s" | to_host
	assert_le "$(seconds_since_poweroff)" 89 "the shutdown's length in seconds"
}
