# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# What the workload*.sh test files share.

# workload_versions TEST VERSION...: these as a rule, and all three in a soak.
workload_versions() {
	if [ -n "${TEST_SOAK-}" ]; then versions "$1" 3 4.1 4.2; else versions "$@"; fi
}

# volume USUAL SOAK
volume() { if [ -n "${TEST_SOAK-}" ]; then echo "$2"; else echo "$1"; fi; }

# Fixed, so that a run can be repeated, but different for each version.
seed() { echo "${TEST_SEED:-${TEST_VERS/./}}"; }

# mount_stat JQ_FILTER
mount_stat() { rdmanfs stat --json "$OURS_ROOT" | jq -e "$1"; }

# calls [OPERATION]: how many the mount has made, probes aside.
# shellcheck disable=SC2120 # the argument is optional
calls() { mount_stat "[.operations | del(.NULL) | ${1:+.}${1:-.[]} | .ops // 0] | add"; }

mount_is_idle() { mount_stat 'all(.connections[]; .up and .in_flight + .queued == 0)' >/dev/null; }

# The sanitizer's store of freed memory is not the daemon's.
# shellcheck disable=SC2120 # the options are optional
mount_for_measuring() { ASAN_OPTIONS+=:quarantine_size_mb=1 mount_ours "$@"; }

assert_daemon_stayed_small() {
	local peak
	peak=$(awk '/^VmHWM:/ { print int($2 / 1024) }' "/proc/$OURS_PID/status")
	echo "the daemon's peak: $peak MiB"
	assert_le "$peak" 255 "the daemon's peak in MiB"
}

# Names, types, modes, owners, sizes, link counts and targets, and contents.
manifest() (
	cd "$1" || exit
	find . -mindepth 1 \( -type d -printf '%p %M %U:%G\n' \) -o \
		-printf '%p %M %U:%G %s %n %l\n' | sort
	find . -type f -exec cksum {} + | sort
)

# assert_same_tree DIR DIR
assert_same_tree() {
	manifest "$1" >"$TEST_TMP/manifest1"
	manifest "$2" >"$TEST_TMP/manifest2"
	assert test -s "$TEST_TMP/manifest1"
	assert diff -a "$TEST_TMP/manifest1" "$TEST_TMP/manifest2"
}

# make_tree DIR FILES: small files of text, 25 to a folder.
make_tree() {
	local i folders=()
	for ((i = 0; i < $2; i += 25)); do folders+=("$1/folder$((i / 25))"); done
	mkdir -p "${folders[@]}"
	for ((i = 0; i < $2; i++)); do
		printf '%0*d\n' $((99 + i * 7919 % 3620)) $i >"$1/folder$((i / 25))/file$i"
	done
}

# Git, whatever this machine's settings are.
plain_git() {
	GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1 git -c init.defaultBranch=main \
		-c user.name=test -c user.email=test@example.org -c maintenance.auto=false "$@"
}

# commit_tree DIR
commit_tree() {
	plain_git -C "$1" init -q
	plain_git -C "$1" add .
	plain_git -C "$1" commit -qm 'Add the tree'
}
