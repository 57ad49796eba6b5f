# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# rsync and cp keep of a tree what they keep with the kernel's client, and take
# about as many calls.

# shellcheck source=tests/lib/workload.sh
. "${BASH_SOURCE[0]%/*}/../lib/workload.sh"
# shellcheck source=tests/lib/server-calls.sh
. "${BASH_SOURCE[0]%/*}/../lib/server-calls.sh"

versions 3 4.2
time_limit 180

STEPS=({rsync,cp}_{into,out,within})

# make_rich_tree DIR: with what this version can carry.
make_rich_tree() (
	make_tree "$1" "$(volume 12 200)"
	cd "$1" || exit
	mkdir team
	ln folder0/file[01] team
	ln -s ../folder0/file2 team/link
	random_file team/sparse 64K
	truncate -s 1M team/sparse
	echo island >>team/sparse
	truncate -s 2M team/sparse
	chown 1001:1002 folder0/file[45]
	if [ "$TEST_VERS" = 3 ]; then
		setfacl -m u:1001:rw,g:1002:r folder0/file[0-5]
		setfacl -m u:1001:rwx,d:g:1002:rwx team
	elif kernel_is_at_least 6.6; then # before which a tmpfs has none
		setfattr -n user.origin -v here folder0/file[0-5] team
		setfattr -n user.long -v "$(printf %03000d 7)" folder0/file[56]
	fi
)

# describe DIR: all that a copy should keep, but for holes.
describe() (
	cd "$1" || exit
	find . -printf '%p %M %U:%G %n %T@ %l\n' -type f -exec cksum {} + | sort
	getfattr -RPhd -m '^user|posix_acl' -e hex . |
		awk '/^# file/ { file = $3 } /=/ { print file, $0 }' | sort
)

# copy_each_way CLIENT DIR: each copy has a source that the client has not seen.
copy_each_way() {
	local step from to command
	for step in "${STEPS[@]}"; do
		from=$2/$1-from-$step to=$2/$1-$step command=(cp -a)
		[[ $step != *into ]] || from=$TEST_SCRATCH/tree
		[[ $step != *out ]] || to=$TEST_SCRATCH/$1-$step
		[[ $step != rsync* ]] || command=(rsync -aHAX)
		echo "$(</proc/net/rpc/nfsd)" >"$1_$step.before"
		count_calls "$1_$step" "${command[@]}" "$from/" "$to"
		echo "$(</proc/net/rpc/nfsd)" >"$1_$step.after"
	done
}

# operations KEY: as NUMBER:COUNT. NFSv3's ACL program is not among them.
operations() {
	awk '/^proc(3|4ops) / {
		for (i = 3; i <= NF; i++)
			if (NR == FNR) old[$1, i] = $i
			else if ($i > old[$1, i]) printf " %d:%d", i - 3, $i - old[$1, i]
	}' "$1".{before,after}
}

# lookups KEY
lookups() {
	local number=15
	[ "$TEST_VERS" != 3 ] || number=3
	if [[ $(operations "$1") =~ \ $number:([0-9]+) ]]; then echo "${BASH_REMATCH[1]}"; else echo 0; fi
}

# FUSE looks up each name before it makes it, without saying why, and only the
# server can tell whether another client has made it. So a step may take one
# LOOKUP more than the kernel's client for each name that it makes.
spared_lookups() {
	local more=0
	[[ $1 == *out ]] || more=$(($(lookups "ours_$1") - $(lookups "kernel_$1")))
	echo $((more < 0 ? 0 : more > NAMES ? NAMES : more))
}

test_rsync_and_cp_keep_all_within_a_tenth_of_the_kernel_clients_calls() {
	local -A CALLS
	local NAMES step name calls spared bound over=''
	make_rich_tree "$TEST_SCRATCH/tree"
	NAMES=$(find "$TEST_SCRATCH/tree" | wc -l)
	for name in {kernel,ours}-from-{rsync,cp}_{out,within}; do
		cp -a "$TEST_SCRATCH"/{tree,"$name"}
	done
	mount_kernel actimeo=600
	copy_each_way kernel "$KERNEL"
	umount "$KERNEL_ROOT"
	mount_ours actimeo=600
	copy_each_way ours "$OURS"

	describe "$TEST_SCRATCH/tree" >expected
	for step in "${STEPS[@]}"; do
		describe "$TEST_SCRATCH/ours-$step" >"$step"
		assert diff expected "$step"
		assert_le "$(stat -c %b "$TEST_SCRATCH/ours-$step/team/sparse")" \
			"$(stat -c %b "$TEST_SCRATCH/kernel-$step/team/sparse")" \
			"the sparse file's blocks after $step"
		calls=${CALLS[ours_$step]} bound=${CALLS[kernel_$step]}
		spared=$(spared_lookups "$step")
		echo "$step: $calls calls, of which $spared spared; the kernel's client $bound"
		(((calls - spared) * 10 <= bound * 11)) || over+=" $step"
		echo "ours:$(operations "ours_$step"); the kernel's:$(operations "kernel_$step")"
	done
	assert_eq "$over" "" "the list of steps that cost too much"
}
