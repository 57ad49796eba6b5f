# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash disable=SC2154 # the settings are those of "compare"
# The mounts that "compare" measures: each is $work/mounts/CLIENT-HOW.

# mount_kernel_client DIR OPTIONS
mount_kernel_client() {
	local list=$2,nosharecache
	[[ ,$options, == *[,=]tcp[,6]* ]] || list=proto=rdma,port=20049,$list
	[ "$vers" != 3 ] || list+=,nolock
	mount -t nfs -o "$list" "$server" "$1" ||
		die 1 "the kernel's client cannot mount $server"
}

# mount_bare DIR HOW: it ends when it is unmounted.
mount_bare() {
	local flags=()
	[ "$2" != noopen ] || flags=(-n)
	[ "$2" != writeback ] || flags=(-w)
	"$bare_fuse" "${flags[@]}" "$1" >&2 &
	until mountpoint -q "$1"; do
		kill -0 $! 2>/dev/null || die 1 "$bare_fuse cannot mount"
		sleep 0.1
	done
}

# Buffered reads should not win by reading further ahead than the kernel.
match_read_ahead() {
	local ours=4096 theirs # KiB: the default of "readahead"
	theirs=/sys/class/bdi/$(mountpoint -d "$work/mounts/kernel-plain")/read_ahead_kb
	((ours <= $(<"$theirs"))) || echo $ours >"$theirs"
}

# need_mount kernel|mount|bare HOW: sets "point".
need_mount() {
	local how=$2 list=vers=$vers${options:+,$options}
	[ "$1-$how" != kernel-writeback ] || how=plain # it always writes back
	[ "$1-$how" != kernel-noopen ] || how=nocto # the nearest that it has
	[ "$how" != private ] || how=plain
	point=$work/mounts/$1-$how
	[ ! -d "$point" ] || return 0
	mkdir "$point"
	[ -z "$counting" ] || list+=,actimeo=3600 # or an expiry spoils a sample
	[[ $how != no* ]] || list+=,ro,$how
	[ "$how" != writeback ] || list+=,writeback
	case $1 in
	kernel) mount_kernel_client "$point" "$list" ;;
	bare) mount_bare "$point" "$how" ;;
	mount) mount.rdmanfs "$server" "$point" -o "$list" || die 1 "cannot mount $server" ;;
	esac
	[ "$1-$how" != mount-plain ] || match_read_ahead
}

# unmount DIR...
unmount() {
	local point
	for point; do
		[ -e "$point" ] || mountpoint -q "$point" || continue
		! mountpoint -q "$point" || umount "$point" || umount -l "$point"
		rmdir "$point"
	done
}
