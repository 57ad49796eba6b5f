# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash disable=SC2034 # test files read the variables
# Mounts that go away with the test. Each call makes a new one.

declare -A DAEMONS=() # mount point -> its keeper
MOUNTS=0

# is_mounted DIR: does not touch DIR, so a dead mount cannot block it.
is_mounted() {
	local point
	while read -r _ point _; do
		[ "${point@E}" != "$1" ] || return 0
	done </proc/self/mounts
	return 1
}

mounted_or_exited() { is_mounted "$OURS_ROOT" || has_exited "$OURS_KEEPER"; }

# mount_ours [OPTIONS]: sets OURS (the test's folder, through the mount),
# OURS_ROOT (the mount point), OURS_KEEPER (our child), OURS_PID (the first
# daemon) and OURS_LOG.
mount_ours() {
	OURS_ROOT=$TEST_TMP/ours$((++MOUNTS))
	OURS=$OURS_ROOT/$TEST_DIR OURS_LOG=$OURS_ROOT.log
	mkdir "$OURS_ROOT"
	(cd / && exec mount.rdmanfs "$TEST_SERVER:$TEST_EXPORT" "$OURS_ROOT" \
		-o "$TEST_OPTIONS,foreground${1:+,$1}") &>"$OURS_LOG" &
	OURS_KEEPER=$!
	wait_for mounted_or_exited
	is_mounted "$OURS_ROOT" || fail "cannot mount"
	DAEMONS[$OURS_ROOT]=$OURS_KEEPER
	assert test -d "$OURS"
	read -r OURS_PID _ <"/proc/$OURS_KEEPER/task/$OURS_KEEPER/children" || true
}

# unmount_ours [MOUNT_POINT]: the daemon must then exit, with status 0.
unmount_ours() {
	local point=${1:-$OURS_ROOT}
	local pid=${DAEMONS[$point]}
	unset 'DAEMONS[$point]'
	assert umount -c "$point"
	wait_for has_exited "$pid"
	wait "$pid" || fail "the daemon of $point exited with status $?"
}

# A busy mount stays, dead, so that nobody writes to the folder below it.
terminate_busy_mount() {
	kill "$OURS_PID"
	assert wait "$OURS_KEEPER"
	assert umount -cl "$OURS_ROOT"
}

# Ends a test that passed. One that unmounted by itself has made its own checks.
unmount_all_ours() {
	local point
	cd "$TEST_TMP" || return
	for point in "${!DAEMONS[@]}"; do
		if is_mounted "$point"; then unmount_ours "$point"; fi
	done
}

# mount_kernel [OPTIONS]: the kernel's client, which Ganesha's tests do not
# have. Sets KERNEL (the test's folder, through the mount) and KERNEL_ROOT.
# It uses TCP, because over Soft-RoCE it can hang (see doc/lab.md).
mount_kernel() {
	local options=proto=tcp,nosharecache,vers=$TEST_VERS
	KERNEL_ROOT=$TEST_TMP/kernel$((++MOUNTS))
	KERNEL=$KERNEL_ROOT/$TEST_DIR
	mkdir "$KERNEL_ROOT"
	assert mount -t nfs -o "$options${1:+,$1}" "$TEST_SERVER:$TEST_EXPORT" "$KERNEL_ROOT"
}

# mount_rival [OPTIONS]: another client, the kernel's where there is one. Sets RIVAL.
mount_rival() {
	if [ "$TEST_FIXTURE" = lab ]; then
		mount_kernel "$@"
		RIVAL=$KERNEL
	else
		mount_ours "$@"
		RIVAL=$OURS
	fi
}
