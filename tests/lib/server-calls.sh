# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash disable=SC2034 # test files read CALLS
# Calls as the lab's server counts them.

# Less the NULLs, with which we probe a server that is slow.
server_calls() {
	local name first second count=0
	while read -r name first second _; do
		case $name in
		rpc) count=$((count + first)) ;;
		proc[34]) count=$((count - second)) ;;
		esac
	done </proc/net/rpc/nfsd
	echo $count
}

# count_calls KEY COMMAND...: sets CALLS[KEY].
count_calls() {
	local before
	before=$(server_calls)
	"${@:2}" >/dev/null
	CALLS[$1]=$(($(server_calls) - before))
}
