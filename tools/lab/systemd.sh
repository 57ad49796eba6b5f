# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# Makes the guest a Debian machine that systemd boots and shuts down.
#
# lab-server.service stands for the rest of the site: it is there before the
# client's network, and after it. lab-network.service is that network. Its
# adapter appears only a while after the network is online.

# The server's files, where they can still be read when all has been unmounted.
export BACKING=/dev/shm/export

# Lets dpkg install packages. It knows the host's, but none of their files.
# make_machine_writable HOST_DPKG_STATUS
make_machine_writable() {
	local name
	mount --bind /run /run # or systemd would cover it
	mkdir -p /run/lab/usr/{upper,work} /var/lib/dpkg/{info,updates,triggers} /var/cache
	mount -t overlay -o lowerdir=/usr,upperdir=/run/lab/usr/upper,workdir=/run/lab/usr/work usr /usr
	rm -rf /usr/lib/modules /usr/sbin/policy-rc.d
	ln -s /kernel/lib/modules /usr/lib/modules
	cp "$1" /var/lib/dpkg/status
	echo 1 >/var/lib/dpkg/info/format
	dpkg-query -Wf '${binary:Package}\n' | while read -r name; do
		: >"/var/lib/dpkg/info/$name.list"
	done
}

forget_the_hosts_setup() {
	rm -rf /etc/{systemd/{system,user},init.d,rc?.d,modules,modules-load.d,fstab,machine-id} \
		/etc/{auto.*,hostname,hosts,nsswitch.conf,dpkg/dpkg.cfg.d}
	mkdir -p /etc/systemd/system
	systemctl -q --root=/ enable remote-fs.target
	: >/etc/fstab
	echo client >/etc/hostname
	echo '127.0.0.1 localhost client' >/etc/hosts
	printf '%s: files\n' passwd group shadow hosts >/etc/nsswitch.conf
	tr -d - </proc/sys/kernel/random/uuid >/etc/machine-id
	# Slow under emulation, or waiting for udev or a terminal.
	mask_units getty.target ldconfig.service timers.target systemd-{firstboot,sysusers}.service \
		systemd-{journal-catalog-update,hwdb-update,udev-trigger,binfmt}.service
}

mask_units() {
	local unit
	for unit; do ln -s /dev/null "/etc/systemd/system/$unit"; done
}

# add_unit NAME [WANTED_BY] <TEXT
add_unit() {
	cat >"/etc/systemd/system/$1"
	(($# > 1)) || return 0
	mkdir -p "/etc/systemd/system/$2.wants"
	ln -s "../$1" "/etc/systemd/system/$2.wants/"
}

# add_command NAME CODE: a program in /run/lab, with the functions of $BASH_ENV.
add_command() {
	cat >"/run/lab/$1" <<-END
		#!/bin/bash
		export PATH=$PATH PROVIDER=$PROVIDER BASH_ENV=$BASH_ENV
		. \$BASH_ENV
		$2
	END
	chmod +x "/run/lab/$1"
}

pull_cables() { printf 'link set %s down\n' switch{0,1} | ip -batch -; }

site_up() {
	# The fabric loads the client's modules too, so note what was there before.
	cut -d' ' -f1 /proc/modules >/run/lab/modules-at-boot
	mkdir -p $BACKING "$EXPORT" && mount --bind $BACKING "$EXPORT" &&
		fabric_init && server_init && lab_up '' && rdma link delete "$DEVICE" &&
		pull_cables && start_second_cpu
}

add_site() {
	add_command call '"$@"'
	add_unit lab-server.service sysinit.target <<-END
		[Unit]
		DefaultDependencies=no
		After=sysinit.target systemd-modules-load.service
		[Service]
		Type=oneshot
		RemainAfterExit=yes
		ExecStart=/run/lab/call site_up
	END
	add_unit lab-network.service multi-user.target <<-END
		[Unit]
		Requires=lab-server.service
		After=lab-server.service network-pre.target
		Wants=network.target network-online.target lab-adapter.service
		Before=network.target network-online.target lab-adapter.service
		[Service]
		Type=oneshot
		RemainAfterExit=yes
		ExecStart=/run/lab/call plug_cables
		ExecStop=/run/lab/call pull_cables
	END
	add_unit lab-adapter.service <<-END
		[Service]
		Type=oneshot
		ExecStart=sleep 3
		ExecStart=/run/lab/call add_device $DEVICE bond0
	END
}

# boot_systemd AT_THE_END: once the guest's script has ended. That function runs
# when no process or mount is left, and its status is the guest's.
boot_systemd() {
	add_command last "$1; echo guest-exit=\$? >/dev/console"
	mkdir -p /usr/lib/systemd/system-shutdown
	cp /run/lab/last /usr/lib/systemd/system-shutdown/
	add_command init 'exec env -i /lib/systemd/systemd --unit=multi-user.target'
}

to_host() { cat >"$(compgen -G '/dev/vport*p1')"; }
