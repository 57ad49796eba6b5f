# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash disable=SC2034 # worker.sh reads the variables
# The fixture for NFS-Ganesha over TCP: portmapper 111, NFS 2049, MOUNT 20048.
# The export is open to anyone as root, so the network namespace is the fence.
# Tests may call ganesha_stop, ganesha_start, ganesha_pid and resize_export.

GANESHA=/run/ganesha
EXPORT_SIZE=6g

# ganesha_configure EXPORT_OPTIONS GRACELESS NLM
ganesha_configure() {
	local access=RW squash=root_squash privileged=false
	[[ ,$1, != *,ro,* ]] || access=RO
	[[ ,$1, != *,no_root_squash,* ]] || squash=none
	[[ ,$1, != *,all_squash,* ]] || squash=all_squash
	[[ ,$1, != *,secure,* ]] || privileged=true
	cat >$GANESHA/conf <<-END
		NFS_CORE_PARAM {
			Protocols = 3, 4;
			MNT_Port = 20048;
			Enable_UDP = false;
			Enable_NLM = $3;
			Enable_RQUOTA = false;
			mount_path_pseudo = true; # one path for v3 and v4
		}
		NFSv4 {
			Graceless = $2;
			Minor_Versions = ${GANESHA_MINOR_VERSIONS:-0, 1, 2};
			Lease_Lifetime = ${GANESHA_LEASE:-10};
			Grace_Period = ${GANESHA_LEASE:-10};
			RecoveryRoot = "$GANESHA";
			${GANESHA_OWNERS:-Only_Numeric_Owners = true};
		}
		# Tests change files behind the server's back, which its caches would hide.
		MDCACHE { Dir_Chunk = 0; }
		EXPORT {
			Export_Id = 1;
			Path = "$TEST_BACKING";
			Pseudo = $TEST_EXPORT;
			Access_Type = $access;
			Squash = $squash;
			PrivilegedPort = $privileged;
			Anonymous_Uid = 65534;
			Anonymous_Gid = 65534;
			Attr_Expiration_Time = 0;
			UseCookieVerifier = ${GANESHA_COOKIE_VERIFIER:-false};
			FSAL { Name = VFS; }
		}
	END
}

ganesha_pid() { cat $GANESHA/process; }

ganesha_settled() { grep -qs 'NFS SERVER INITIALIZED' $GANESHA/log || has_exited "$1"; }

# ganesha_start [grace]: with "grace", clients get one lease to reclaim their
# state. GANESHA_LEASE changes the lease from 10 s, GANESHA_MINOR_VERSIONS those
# of NFSv4, and with GANESHA_COOKIE_VERIFIER=true a change of a folder breaks its
# listings, and with GANESHA_NLM=false NFSv3 has no locks; stop the server afterwards.
ganesha_start() {
	local graceless=true nlm=${GANESHA_NLM:-true} pid
	[ "${1-}" != grace ] || graceless=false
	# With NLM a grace period does not end when NFSv4's clients are back.
	$graceless || [ "$TEST_VERS" = 3 ] || nlm=false
	rpcinfo -d 100021 4 2>/dev/null || true
	ganesha_configure "${GANESHA_EXPORT:-rw,no_root_squash}" $graceless "$nlm"
	rm -f $GANESHA/{log,pid}
	(cd / && exec ganesha.nfsd -F -f $GANESHA/conf -L $GANESHA/log -p $GANESHA/pid) \
		&>/dev/null &
	pid=$!
	disown $pid
	echo $pid >$GANESHA/process
	wait_for ganesha_settled $pid
	# It keeps running when it cannot make the export, and says so only in its log.
	if has_exited $pid || grep -Eq ':(CONFIG|EXPORT) :CRIT' $GANESHA/log; then
		fixture_log >&2
		fail "Ganesha cannot serve $TEST_BACKING"
	fi
}

# Kills it, as a crash would.
ganesha_stop() {
	local pid
	pid=$(ganesha_pid)
	kill -KILL "$pid" 2>/dev/null || true
	wait_for test ! -e "/proc/$pid"
}

# resize_export SIZE: $EXPORT_SIZE is the usual one.
resize_export() { mount -o "remount,size=$1" "$TEST_BACKING"; }

fixture_init() {
	command -v ganesha.nfsd >/dev/null || fail "NFS-Ganesha is missing: run ./quickstart deps"
	export TEST_SERVER=127.0.0.1 TEST_SERVER2=127.0.0.2 TEST_SERVER6=::1
	export TEST_EXPORT=/export TEST_BACKING=$WORK/export
	FIXTURE_OPTIONS=proto=tcp
	use_stage "$WORK/stage" && ip link set lo up || return
	# With v3 on, Ganesha exits unless it can reach rpcbind's socket in /run.
	mount -t tmpfs -o mode=755 run /run && mkdir -p /run/rpcbind $GANESHA "$TEST_BACKING" || return
	# A disk's flush after each call would be most of the tests' time.
	mount -t tmpfs -o size=$EXPORT_SIZE,nr_inodes=0 export "$TEST_BACKING" || return
	# Where there is no udev, only root may open /dev/fuse.
	mknod -m 666 /run/fuse c 10 229 && mount --bind /run/fuse /dev/fuse || return
	mkdir -p /run/statd/{sm,sm.bak} && mkdir -m 1777 /run/state || return
	export RDMANFS_STATE_DIR=/run/state
	rpcbind && rpc.statd --no-notify -P /run/statd 2>/dev/null
}

fixture_offers() { [[ $2 != *disk* && $2 != *fail_over_mac* ]]; }

fixture_ready() {
	resize_export $EXPORT_SIZE || return
	if [ -e $GANESHA/process ]; then
		[ "$1" = "$GANESHA_EXPORT" ] && kill -CONT "$(ganesha_pid)" 2>/dev/null &&
			grep -q 'Enable_NLM = true' $GANESHA/conf &&
			! has_exited "$(ganesha_pid)" && return
		ganesha_stop
	fi
	GANESHA_EXPORT=$1
	ganesha_start graceless
}

fixture_log() {
	grep -E ':(CRIT|MAJ|FATAL) ' $GANESHA/log | grep -Ev ':(DBUS|NFS CB) |principal' | tail -n 10
}
