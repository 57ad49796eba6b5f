# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# The mount with several processes, users and clients. One fault of each kind;
# concurrent.sh looks for the rest.

# shellcheck source=tests/lib/workload.sh
. "${BASH_SOURCE[0]%/*}/../lib/workload.sh"

versions test_a_shared_file_is_seen_whole 3 4.2
time_limit test_a_shared_file_is_seen_whole 180
test_a_shared_file_is_seen_whole() {
	mount_ours actimeo=600,nconnect=3
	posix-cases sharing "$OURS" "$TEST_SCRATCH"
}

versions test_errors_are_not_used_up 3 4.2
test_errors_are_not_used_up() {
	[ "$TEST_FIXTURE" != hardware ] || return 0 # its disk is not ours to fill
	mount_ours
	defer resize_export "$EXPORT_SIZE"
	resize_export $(($(df --output=used -k "$TEST_BACKING" | tail -n 1) + 64))k
	refute dd if=/dev/zero of="$TEST_SCRATCH/filler" bs=4k status=none
	posix-cases errors "$OURS" "$TEST_SCRATCH"
}

# Reads standard input from its start, without opening it again.
read_again() { perl -e 'sysseek STDIN, 0, 0; sysread STDIN, $_, 100; tr/\0/0/; print'; }

has_grown() {
	local text
	text=$(read_again)
	assert_match "$text" '^old(new)?$'
	[ "$text" = oldnew ]
}

test_a_file_that_grows_while_open_shows_no_padding() {
	printf old >"$TEST_SCRATCH/file"
	mount_ours actimeo=1
	exec <"$OURS/file"
	assert_eq "$(read_again)" old
	printf new >>"$TEST_SCRATCH/file"
	wait_for has_grown
	exec </dev/null
}

test_a_refusal_unmounts_nothing() {
	local command point
	mkdir -p "$TEST_SCRATCH/private/inner/point"
	chmod 700 "$TEST_SCRATCH/private"
	mount_ours
	point=$OURS/private/inner/point
	mount -t tmpfs below "$point"
	echo secret >"$point/file"
	for command in ls df cat; do
		refute as_user 1002 $command "$point/file"
		assert is_mounted "$point"
	done
	umount "$point"

	# In a mount namespace of its own, too.
	mkfifo go
	unshare -m sh -ec "mount -t tmpfs below '$point'; echo secret >'$point/file'
		: >mounted; read -r _ <'$TEST_TMP/go'; cat '$point/file'" >seen &
	wait_for test -e mounted
	refute as_user 1002 ls "$point"
	echo >go
	assert wait $!
	assert_eq "$(<seen)" secret
	assert_status 2 as_user 1002 ls "$point"
	assert_match "$OUTPUT" 'Permission denied'
}

is_refused() { ! as_user 1002 stat "$1" &>/dev/null; }

test_a_name_that_moves_into_a_private_folder_becomes_private() {
	mount_ours actimeo=600
	mkdir -m 700 "$OURS/private"
	echo data >"$OURS/file"
	assert as_user 1002 stat "$OURS/file"
	mv "$OURS/file" "$OURS/private"
	wait_for is_refused "$OURS/private/file"
}

# Only someone who could make the name needs the server's word that it exists.
test_names_in_a_private_folder_are_cached_for_its_readers() {
	local before
	install -d -m 750 -g 1002 "$TEST_SCRATCH/private"
	: >"$TEST_SCRATCH/private/file"
	mount_ours actimeo=600
	assert as_user 1002 stat "$OURS/private/file"{,,}
	before=$(calls)
	assert as_user 1002 stat "$OURS/private/file"
	assert_eq "$(calls)" "$before"
}

test_a_walk_through_private_folders_asks_nothing() {
	local before
	install -d -m 700 "$TEST_SCRATCH"/{outer,outer/inner,outer/inner/open}
	chmod 755 "$TEST_SCRATCH/outer/inner/open"
	: >"$TEST_SCRATCH/outer/inner/open/file"
	mount_ours actimeo=600
	assert stat -c %n "$OURS/outer/inner/open/file"{,,}
	before=$(calls)
	assert stat -c %n "$OURS/outer/inner/open/file"{,,}
	assert_eq "$(calls)" "$before"
}

versions test_making_a_name_in_a_private_folder_asks_the_server 3 4.2
test_making_a_name_in_a_private_folder_asks_the_server() {
	local make round=0
	mkdir -m 700 "$TEST_SCRATCH/private"
	mount_ours actimeo=600
	cd "$OURS/private" || return
	: >file
	for make in 'mkdir @' 'mkfifo @' 'ln -sT file @' 'link file @' 'mv -T file @' \
		'dd if=/dev/null of=@ conv=excl status=none'; do
		mkdir name$((++round))
		assert stat -c %n name$round{,}/.
		mv "$TEST_SCRATCH/private"/{name,moved}$round
		assert sh -c "${make/@/name$round}"
		assert stat -c %n "$TEST_SCRATCH/private/name$round"
	done
}

versions test_a_refused_flock_is_tried_again 4.2
test_a_refused_flock_is_tried_again() {
	: >"$TEST_SCRATCH/file"
	mount_rival
	mount_ours
	refute flock "$RIVAL/file" flock -n "$OURS/file" true
	assert_eq "$(mount_stat .operations.LOCK.ops)" 5 'the number of tries'
}

# The look-up that checks the name brings the attributes too.
test_opening_a_file_that_is_being_written_asks_once() {
	local writer before
	mount_ours actimeo=600
	: >"$OURS/file"
	perl -e 'open FILE, "+<", shift or die;
		sysseek FILE, 0, 0 while syswrite FILE, "x"' "$OURS/file" &
	writer=$!
	wait_for test -s "$OURS/file"
	before=$(($(calls LOOKUP) + $(calls GETATTR)))
	for _ in {1..50}; do : <>"$OURS/file"; done
	assert_le $(($(calls LOOKUP) + $(calls GETATTR) - before)) 55 "the number of calls"
	kill $writer
	wait_for has_exited $writer
}

# store_scattered FILE: 32 pages, none next to another, and an fsync.
store_scattered() {
	local i
	{
		echo "map A $((512 << 10)) 0"
		for i in {0..31}; do echo "store A $((i << 14)) 4096"; done
		echo fsync
	} | file-steps "$1" >/dev/null
}

versions test_scattered_stores_arrive_alone_with_one_commit 4.2
test_scattered_stores_arrive_alone_with_one_commit() {
	random_file "$TEST_SCRATCH/file" 512k
	cp "$TEST_SCRATCH/file" expected
	store_scattered expected
	mount_ours
	store_scattered "$OURS/file"
	assert_same expected "$TEST_SCRATCH/file"
	# A fault that the kernel throttles has its page written before the store too.
	assert_le "$(mount_stat .operations.WRITE.bytes_sent)" $((2 * 32 * 4096)) 'the bytes sent'
	assert_eq "$(calls COMMIT)" 1 'the number of COMMITs'
}

# A change puts the parent's ACL in doubt, and the look-up itself reveals it.
versions test_a_folder_that_another_client_made_is_soon_walked_without_us 3 4.2
test_a_folder_that_another_client_made_is_soon_walked_without_us() {
	local before
	mkdir -p "$TEST_SCRATCH/old"
	chmod 755 "$TEST_SCRATCH"
	mount_ours actimeo=600
	assert test -d "$OURS/old"
	mkdir "$TEST_SCRATCH/new"
	for _ in 1 2 3; do assert test -d "$OURS/new"; done
	before=$(mount_stat .cache.kernel_lookups)
	for _ in {1..20}; do assert test -d "$OURS/new"; done
	assert_eq "$(mount_stat .cache.kernel_lookups)" "$before" 'the count of LOOKUPs'
}
