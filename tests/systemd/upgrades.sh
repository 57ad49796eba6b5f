# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# A mount unit's daemon is killed, upgraded, and replaced by dpkg.

before_boot() {
	add_to_fstab /mnt/net _netdev
	add_to_fstab /mnt/away _netdev,noauto,proto=tcp
}

# Until told to stop, appends numbers under a lock. Prints the last.
write_numbers() {
	local count=0
	exec 4>>"/mnt/net/$1"
	flock 4
	until [ -e "/run/lab/$1.stop" ]; do
		echo $((++count)) >&4
		pause 0.05
	done
	sync "/mnt/net/$1"
	echo $count
}

has_grown() { (($(stat -c %s "$1") > $2)); }

is_locked() {
	local file
	file=$(stat -c '%Hd %Ld %i' "$1" | xargs printf '%02x:%02x:%d')
	grep -qE "POSIX +ADVISORY +WRITE .* $file " /proc/locks
}

assert_in_unit() { assert_eq "$(<"/proc/$1/cgroup")" 0::/system.slice/mnt-net.mount "the cgroup of $1"; }

# assert_goes_unnoticed COMMAND...: it gives /mnt/net a new daemon.
assert_goes_unnoticed() {
	local name=numbers$SRANDOM pid writer invocation
	pid=$(report /mnt/net .pid) invocation=$(property mnt-net.mount InvocationID)
	write_numbers "$name" >/run/lab/count &
	writer=$!
	wait_for test -s "$BACKING/$name"

	"$@"
	wait_for daemon_is_not /mnt/net "$pid"
	wait_for has_grown "$BACKING/$name" "$(stat -c %s "$BACKING/$name")"
	assert is_locked "$BACKING/$name"
	touch "/run/lab/$name.stop"
	wait $writer || fail "the writer failed"
	seq "$(</run/lab/count)" | assert_same - "$BACKING/$name"

	assert_eq "$(property mnt-net.mount ActiveState)" active
	assert_eq "$(property mnt-net.mount InvocationID)" "$invocation"
	assert_in_unit "$(report /mnt/net .pid)"
	assert_in_unit "$(report /mnt/net .daemon.keeper_pid)"
}

kill_daemon() { kill -KILL "$(report /mnt/net .pid)"; }

test_a_killed_daemon_comes_back_in_its_unit() { assert_goes_unnoticed kill_daemon; }

test_an_upgraded_daemon_stays_in_its_unit() { assert_goes_unnoticed rdmanfs upgrade; }

# assert_installing_upgrades_once PACKAGE...
assert_installing_upgrades_once() {
	local upgrades
	upgrades=$(report /mnt/net .daemon.upgrades)
	# From a service with mounts of its own, as management agents often are.
	assert_goes_unnoticed systemd-run -qP -p PrivateTmp=yes dpkg -i "$@"
	assert_eq "$(report /mnt/net .daemon.upgrades)" $((upgrades + 1)) upgrades
	refute grep -E '/usr/.*\(deleted\)' "/proc/$(report /mnt/net .pid)/maps"
}

test_installing_the_packages_upgrades_the_mount() { assert_installing_upgrades_once "$PACKAGES"/*.deb; }

test_installing_only_the_library_upgrades_the_mount() {
	assert_installing_upgrades_once "$PACKAGES"/librpcrdma0_*.deb
}

test_installing_in_a_chroot_upgrades_nothing() {
	local pid
	pid=$(report /mnt/net .pid)
	mkdir /run/lab/image
	# shellcheck disable=SC2016 # for the inner shell
	unshare -m bash -ec 'mount -t tmpfs image /run/lab/image && cd /run/lab/image
		for dir in usr etc proc dev mnt; do mkdir $dir && mount --rbind /$dir $dir; done
		ln -s usr/{bin,sbin,lib,lib64} . && cp /var/lib/dpkg/info/rdmanfs.postinst .
		chroot . /rdmanfs.postinst triggered rdmanfs-upgrade'
	assert_eq "$(report /mnt/net .pid)" "$pid"
}

test_a_mount_that_cannot_be_upgraded_does_not_fail_the_install() {
	local pid
	systemctl start mnt-away.mount
	pid=$(report /mnt/away .pid)
	ip route replace blackhole "$SERVER" table 100
	assert_status 0 dpkg -i "$PACKAGES"/rdmanfs_*.deb
	ip route replace "$SERVER" dev bond0 src "$CLIENT" table 100
	assert_match "$OUTPUT" '/mnt/away.*still run the old daemon'
	assert_eq "$(report /mnt/away .pid)" "$pid"
	assert_reaches_server /mnt/away
}

test_stopping_the_unit_leaves_no_process() {
	local pid keeper
	pid=$(report /mnt/net .pid) keeper=$(report /mnt/net .daemon.keeper_pid)
	systemctl stop mnt-net.mount
	refute is_mounted /mnt/net
	wait_for has_exited "$pid"
	wait_for has_exited "$keeper"
}

test_purging_leaves_no_file_and_ends_no_mount() {
	systemctl start mnt-net.mount
	dpkg --purge rdmanfs librdmanfs0 librpcrdma0
	assert_eq "$(find /run/lab/usr/upper /etc/systemd -name '*rdma*')" "" "what stayed"
	assert_reaches_server /mnt/net
}
