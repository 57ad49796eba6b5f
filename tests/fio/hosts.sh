# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# The job files under "fio --client", on three hosts that are network namespaces.

# shellcheck source=tests/lib/fio.sh
. "${BASH_SOURCE[0]%/*}/../lib/fio.sh"

versions 4.2

is_listening() { [ -n "$(ip netns exec "$1" ss -Hltn 'sport = 8765')" ]; }

# start_host N: it is 10.9.N.2, and reaches this one as 10.9.0.1.
start_host() {
	local host=host$1
	ip netns add "$host"
	defer ip netns delete "$host"
	ip link add "$host" type veth peer name eth0 netns "$host"
	defer ip link delete "$host"
	ip address add 10.9.0.1 peer "10.9.$1.2" dev "$host"
	ip link set "$host" up
	ip -n "$host" address add "10.9.$1.2" peer 10.9.0.1 dev eth0
	ip -n "$host" link set eth0 up
	ip netns exec "$host" "${FIO[@]}" --server &>"$host.log" &
	echo "10.9.$1.2" >>hosts
}

start_hosts() {
	local n
	find_fio
	for n in 1 2 3; do start_host $n; done
	for n in 1 2 3; do wait_for is_listening host$n; done
}

# run_on_hosts JOB [SED_SCRIPT]: a job file, cut down in size.
run_on_hosts() {
	sed -e "s|@engine@|$ENGINE|; s/^size=.*/size=8m/; s/^nrfiles=.*/nrfiles=20/" \
		-e "s/^numjobs=.*/numjobs=2/; s/^runtime=.*/io_size=1m/; /^time_based/d; ${2-}" \
		"$TEST_SRCDIR/tools/fio/jobs/$1.fio.in" >"$1.fio"
	assert_status 0 env TARGET="10.9.0.1:$TEST_EXPORT/$TEST_DIR" OPTIONS="$TEST_OPTIONS" \
		fio --output-format=json --client=hosts "$1.fio"
	assert_report '.client_stats | map(select(.jobname != "All clients")) |
		(map(.hostname) | unique | length) == 3 and
		all(.error == 0 and .read.io_bytes + .write.io_bytes > 0)'
}

test_three_hosts_run_every_job_file_on_files_of_their_own() {
	local job
	start_hosts
	for job in bandwidth random small-files; do
		run_on_hosts $job
		assert_eq "$(sizes_on_server)" '' "what $job left"
	done

	run_on_hosts checkpoint /^unlink/d
	assert_eq "$(sizes_on_server)" "$(echo fio-10.9.{1,2,3}.2/checkpoint.{0,1}=8388608)"
	verify_on_server --name=all --bs=4m --opendir=.
}
