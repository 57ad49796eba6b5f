# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# For check-hw: prints what each call of a few loads asks of the adapter.
#
#   bash registrations.sh SERVER:/EXPORT OPTIONS MOUNT_POINT
set -euo pipefail

point=$3
readonly ROW='%-24s %8s %14s %13s\n'

counters() {
	rdmanfs stat --json "$point" | jq -r '.connections |
		[map(.calls), map(.registrations), map(.window_binds)] | map(add) | @tsv'
}

# measure LABEL RPCBENCH_ARG...
measure() {
	local before after
	before=$(counters)
	rpcbench "${@:2}" --warmup 0 >/dev/null
	after=$(counters)
	awk -v row="$ROW" -v label="$1" '{
		calls = $4 - $1; each = calls ? 1 / calls : 0
		printf row, label, calls, sprintf("%.2f", ($5 - $2) * each),
			sprintf("%.2f", ($6 - $3) * each)
	}' <<<"$before $after"
}

mkdir "$point"
mount.rdmanfs "$1" "$point" -o "$2,retry=0"
folder=$(mktemp -d "$point/test-XXXXXX")
trap 'rm -rf "$folder"; umount "$point"' EXIT
file=(--file-size 16m --overwrite "$folder/file")
head -c 16M /dev/urandom >"$folder/file"

rdmanfs stat --json "$point" |
	jq -r '.connections | map(if .device then "\(.device): memreg=\(.memreg)"
		else "TCP registers nothing" end) | unique[]'
# shellcheck disable=SC2059
printf "$ROW" Load Calls Registrations 'Window binds'
measure '4 KiB direct read' randread --size 4k --count 200 "${file[@]}"
measure '4 KiB direct write' randwrite --size 4k --count 200 "${file[@]}"
measure '1 MiB direct read' read --size 1m --count 128 "${file[@]}"
measure '1 MiB direct write' write --size 1m --count 128 "${file[@]}"
measure '64 KiB buffered write' write --size 64k --count 2048 --buffered "${file[@]}"
measure 'create 3 KiB files' files create --files 50 --count 50 "$folder"
