# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# The lab's server: the kernel's nfsd, on RDMA port 20049 and on TCP.

export EXPORT=/srv/export

# Once per boot.
server_init() {
	local _ fd pid
	modprobe -a nfsd rpcrdma || return
	mkdir -p $EXPORT /var/lib/nfs/{v4recovery,sm,sm.bak,rpc_pipefs} /run/{rpcbind,rpc_pipefs}
	: >/var/lib/nfs/etab
	: >/var/lib/nfs/rmtab
	: >/etc/exports
	: >/etc/nfs.conf # Debian's has manage-gids, which ignores a client's groups
	mount -t nfsd nfsd /proc/fs/nfsd &&
		mount -t rpc_pipefs pipefs /var/lib/nfs/rpc_pipefs &&
		mount -t rpc_pipefs pipefs /run/rpc_pipefs &&
		echo 1048576 >/proc/fs/nfsd/max_block_size &&
		rpcbind && rpc.statd --no-notify && nfsdcld && rpc.mountd || return
	# nfsd waits only a second for nfsdcld, which starts slowly under emulation.
	pid=$(pidof -s nfsdcld)
	for _ in {1..300}; do
		fd=$(readlink "/proc/$pid"/fd/*)
		[[ $fd != *inotify* ]] || return 0
		sleep 0.1
	done
	return 1
}

# server_up [EXPORT_OPTIONS]: serves a tmpfs, unless disk_up came first.
server_up() {
	mountpoint -q $EXPORT || mount -t tmpfs export $EXPORT || return
	server_export "${1-}" && nfsd_start
}

# server_export [OPTIONS]: exports, or changes the options of the live export.
server_export() {
	exportfs -i -o "${1:-rw,no_root_squash},fsid=1" "*:$EXPORT"
}

# Stops the server and throws its files away.
server_down() {
	nfsd_stop
	exportfs -au
	exportfs -f
	! mountpoint -q $EXPORT || umount -Rl $EXPORT
	rm -f /srv/disk
}

nfsd_start() { rpc.nfsd --rdma=20049 --grace-time 10 --lease-time 10 8; }

# A worker destroys the RDMA listener later; until then its port is taken.
nfsd_stop() {
	rpc.nfsd 0 && patiently nothing_listens
}

nothing_listens() { [[ $(rdma resource show cm_id) != *LISTEN* ]]; }

# patiently COMMAND...: until it succeeds, for up to 30 s.
patiently() {
	local deadline=$((SECONDS + 30))
	until "$@"; do
		((SECONDS < deadline)) || return
		sleep 0.1
	done
}

# Puts the export on XFS, for server_crash: tmpfs cannot lose data.
disk_up() {
	modprobe -a loop xfs && truncate -s 1G /srv/disk && mkfs.xfs -q /srv/disk &&
		mount -o loop /srv/disk $EXPORT && chmod 1777 $EXPORT
}

# Stops the server and loses all uncommitted data; file handles survive.
# Follow with nfsd_start.
server_crash() {
	nfsd_stop
	xfs_io -x -c shutdown $EXPORT || return
	exportfs -f # the export cache keeps the file system busy
	patiently umount $EXPORT && mount -o loop /srv/disk $EXPORT
}

# kernel_mount DIR [OPTIONS]: the kernel's own client, over RDMA.
kernel_mount() {
	mkdir -p "$1" &&
		mount -t nfs -o "proto=rdma,port=20049,${2:-vers=3,nolock}" "$SERVER:$EXPORT" "$1"
}
