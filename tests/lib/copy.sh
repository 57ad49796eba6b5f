# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# For the tests of rdmanfs cp.

# shellcheck source=tests/lib/workload.sh
. "${BASH_SOURCE[0]%/*}/../lib/workload.sh"

copy() { rdmanfs cp -o "$TEST_OPTIONS" "$@"; }

# assert_refuses REGEX COMMAND...: with status 1, and one line that matches.
assert_refuses() {
	assert_status 1 "${@:2}"
	assert_match "$OUTPUT" "^rdmanfs: [^"$'\n'"]*$1[^"$'\n'"]*\$"
}

loopback_bytes() { awk '$1 == "lo:" { print $2 }' /proc/net/dev; }

# bytes_sent_by COMMAND...: both ways, with Ganesha.
bytes_sent_by() {
	local before
	before=$(loopback_bytes)
	"$@" >&2 || return
	echo $(($(loopback_bytes) - before))
}

# make_odd_tree DIR: has every kind of thing, name and mode.
make_odd_tree() (
	mkdir -p "$1"/{empty,sealed/inner,sticky}
	cd "$1" || exit
	: >nothing
	echo long >"$(printf '%0255d' 0)"
	echo odd >$'-a b\n\e[2J\\:%*\xff'
	random_file medium 70000
	random_file sealed/inner/large 1100000
	truncate -s 1M holes only-hole
	dd if=medium of=holes bs=256k seek=1 conv=notrunc status=none
	ln medium sealed/medium
	ln medium sticky/medium
	ln -s ../../nowhere relative
	ln -s /etc absolute
	mkfifo fifo
	mknod null c 1 3
	install -m 6750 -o 1234 -g 1235 nothing set-id
	chown -h 1236:1237 relative empty
	chmod 1777 sticky
	chmod -R a-w sealed/inner
	chmod 500 sealed
	find . -exec touch -hd '2001-02-03 04:05:06.123456789' {} +
)

# details DIR: what assert_same_tree leaves out.
details() (
	cd "$1" || exit
	find . ! -type l -printf '%p %M %U:%G %T@\n' | sort
	# Ganesha ignores the times of a link.
	[ "$TEST_FIXTURE" = ganesha ] || stat -c %y relative
	stat -c '%t:%T' null
	find holes only-hole -printf '%p %k\n' | awk '{ print $1, $2 < 512 ? "sparse" : "filled" }'
)

assert_keeps_a_tree() {
	local copied
	make_odd_tree tree
	copy -rp tree "$TEST_TARGET/up"
	copy -rp "$TEST_TARGET/up" "$TEST_TARGET/across"
	copy -rp "$TEST_TARGET/across" down
	details tree >expected
	for copied in "$TEST_SCRATCH"/{up,across} down; do
		assert_same_tree tree "$copied"
		details "$copied" | assert diff -a expected -
	done
}
