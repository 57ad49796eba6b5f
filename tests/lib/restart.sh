# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# For tests that replace the daemon of the mount at $OURS_ROOT.

restart_stat() { rdmanfs stat --json "$OURS_ROOT" | jq -er "$1"; }
has_another_daemon() { [ "$(restart_stat '.pid // 0' 2>/dev/null)" != "$OURS_PID" ] && OURS_PID=$(restart_stat .pid); }

# These two set OURS_PID to the next daemon.
kill_daemon() {
	kill -KILL "$OURS_PID"
	wait_for has_another_daemon
}

upgrade_daemon() {
	assert rdmanfs upgrade "$OURS_ROOT"
	assert has_another_daemon
}

# steps LINE...: has the coprocess WRITER, a file-steps, take them.
steps() {
	local line
	for line; do
		echo "$line" >&"${WRITER[1]}"
		read -r _ <&"${WRITER[0]}" || fail "file-steps failed at '$line'"
	done
}

# contents FILE: with each run of one letter shortened to one.
contents() { tr -s '[:alpha:]' <"$1"; }
