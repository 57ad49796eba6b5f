# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# The daemon's memory is bounded, whatever its callers do.

# shellcheck source=tests/lib/waiter.sh
. "${BASH_SOURCE[0]%/*}/../lib/waiter.sh"
# shellcheck source=tests/lib/workload.sh
. "${BASH_SOURCE[0]%/*}/../lib/workload.sh"

time_limit 300

# Opens files, and for each line of input has one process write to each. It
# says "waiting" once they have had time to, and kills them unless told "keep".
# shellcheck disable=SC2016 # Perl
WRITERS='use Fcntl; ($folder, $count, $direct) = @ARGV; $| = 1; $block = "x" x 2**20;
	sysopen $files[$_], "$folder/$_", O_WRONLY | O_CREAT | ($direct && O_DIRECT) or die
		for 1 .. $count;
	print "open\n";
	while ($order = <STDIN>) {
		@writers = map {
			$file = $files[$_];
			fork or do { syswrite $file, $block or die for 1 .. 2; exit }
		} 1 .. $count;
		select undef, undef, undef, 0.3;
		print "waiting\n";
		kill KILL => @writers unless $order =~ /keep/;
		waitpid $_, 0 for @writers;
		print "gone\n";
	}'

# expect WORD: the next line from the coprocess.
expect() {
	local word
	read -r word <&"${COPROC[0]}"
	assert_eq "$word" "$1"
}

end_writers() {
	local pid=$COPROC_PID input=${COPROC[1]}
	exec {input}>&-
	wait_for has_exited "$pid"
}

# kill_writers_in_an_outage DIRECT
kill_writers_in_an_outage() {
	mount_for_measuring
	coproc { exec perl -e "$WRITERS" "$OURS" 24 "$1"; }
	expect open
	freeze_server
	for _ in {1..16}; do
		echo kill >&"${COPROC[1]}"
		expect waiting
		expect gone
	done
	assert_daemon_stayed_small
	thaw_server
	end_writers
}

test_killed_direct_writers_leave_little_behind() { kill_writers_in_an_outage 1; }

test_killed_buffered_writers_leave_little_behind() { kill_writers_in_an_outage 0; }

test_deep_direct_writes_wait_in_the_kernel() {
	local writer
	truncate -s 512M "$TEST_SCRATCH/file"
	mount_for_measuring
	mkfifo go
	dd of="$OURS/file" bs=512M count=1 iflag=fullblock oflag=direct conv=notrunc <go &
	writer=$!
	{
		wait_for test "/proc/$writer/fd/1" -ef "$OURS/file"
		freeze_server
		head -c 512M /dev/zero | tr '\0' x
	} >go
	wait_for mount_stat 'any(.connections[]; .in_flight > 0)' >/dev/null
	pause 2 # for the daemon to read all that it will
	assert_daemon_stayed_small
	thaw_server
	assert wait $writer
	assert_eq "$(tr -d x <"$TEST_SCRATCH/file" | wc -c)" 0 'the number of lost bytes'
}

test_a_deep_direct_append_finds_the_end() {
	local writer
	: >"$TEST_SCRATCH/file"
	mount_for_measuring
	mkfifo go
	dd of="$OURS/file" bs=300M count=1 iflag=fullblock oflag=direct,append conv=notrunc <go &
	writer=$!
	{
		wait_for test "/proc/$writer/fd/1" -ef "$OURS/file"
		printf theirs >>"$TEST_SCRATCH/file"
		: <"$OURS/file"
		head -c 300M /dev/zero | tr '\0' x
	} >go
	wait_for has_exited $writer
	assert wait $writer
	assert_eq "$(tr -s x <"$TEST_SCRATCH/file")" theirsx
	assert_eq "$(stat -c %s "$TEST_SCRATCH/file")" $((6 + (300 << 20)))
}

has_few_inodes() { mount_stat '.cache | .bytes <= .max_bytes' >/dev/null; }

test_directories_are_evicted_unless_they_are_in_use() {
	local i
	mkdir -p "$TEST_SCRATCH"/{many,above/current,below/point}
	for i in {1..40}; do echo "$i" "$i"/{1..1000}; done | env -C "$TEST_SCRATCH/many" xargs mkdir
	mount_for_measuring namecache=8m
	mount -t tmpfs point "$OURS/below/point"
	cd "$OURS/above/current" || return
	assert_eq "$(find "$OURS/many" -mindepth 2 -maxdepth 2 -size +0 | wc -l)" 40000
	wait_for has_few_inodes
	assert_le "$(mount_stat .cache.inodes)" 30000
	assert_daemon_stayed_small
	assert_eq "$(perl -MPOSIX -e 'print getcwd')" "$OURS/above/current"
	assert_eq "$(perl -MPOSIX -e 'chdir ".."; print getcwd')" "$OURS/above"
	assert umount "$OURS/below/point"
}
