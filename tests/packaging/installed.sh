# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# What a release installs. The script "check" sets PREFIX and TARBALL for the
# release, and BUILD, BINDIR and LIBDIR for the checkout.

LIBRARIES=(rpcrdma rdmanfs)

# Leaves the build's own programs and libraries out of reach.
use_installation() {
	unset LD_LIBRARY_PATH
	export PATH=$PREFIX/bin:$PREFIX/sbin:/usr/sbin:/usr/bin:/sbin:/bin
	export PKG_CONFIG_PATH=$PREFIX/lib/pkgconfig
}

# compile COMPILER LIBRARY ARGUMENT...
compile() {
	local flags
	read -ra flags < <(pkg-config --cflags --libs "lib$2")
	assert "$1" -Wall -Wextra -Werror "${@:3}" "${flags[@]}" -Wl,-rpath,"$PREFIX/lib"
}

test_the_tarball_and_a_clone_hold_every_file() {
	local git=(git -c safe.directory='*' -C "$TEST_SRCDIR")
	tar -tzf "$TARBALL" | cut -d/ -f2- | sort >shipped
	if [ -e "$TEST_SRCDIR/.git" ]; then
		"${git[@]}" ls-files | grep -v '^\.' | sort >tracked
		assert_eq "$(comm -23 tracked shipped)" "" "what the tarball lacks"
		assert_eq "$(comm -13 tracked shipped | grep -Ev '^$|/$|^\.aux/' | xargs)" \
			"Makefile.in aclocal.m4 configure" "what a clone lacks"
	fi
	assert grep -qx configure shipped
}

# functions_of HEADER...
functions_of() {
	cat "$@" | cpp -fpreprocessed -P 2>/dev/null |
		grep -oP '\b(rpcrdma|rdmanfs)_\w+(?=\()' | sort -u
}

test_the_manual_has_every_prototype() {
	local pair
	for pair in rpcrdma:librpcrdma rdmanfs:librdmanfs rdmanfs_fs:rdmanfs_fs; do
		mandoc -Tascii "$PREFIX/share/man/man3/${pair#*:}.3" | sed 's/.\x08//g' |
			sed -n '/^SYNOPSIS/,/pkg-config/p' | sed '1d;$d' >synopsis.c
		assert diff <(functions_of "$PREFIX/include/${pair%:*}.h") <(functions_of synopsis.c)
		use_installation
		compile cc rdmanfs -fsyntax-only synopsis.c
	done
}

test_exactly_the_declared_functions_are_exported() {
	local name
	for name in "${LIBRARIES[@]}"; do
		functions_of "$PREFIX/include/$name"*.h >declared
		nm -D --defined-only "$PREFIX/lib/lib$name.so" |
			awk '$2 != "A" { sub(/@.*/, "", $3); print $3 }' | sort >exported
		assert test -s declared
		assert diff declared exported
	done
}

# If a change is meant and keeps old programs working, run "make update-abi".
test_the_abi_is_that_of_the_baseline() {
	local name
	for name in "${LIBRARIES[@]}"; do
		assert grep -q '<function-decl' "$BUILD/rpc/abi/lib$name.current"
		assert abidiff --no-added-syms "$TEST_SRCDIR/rpc/abi/lib$name.abi" \
			"$BUILD/rpc/abi/lib$name.current"
		refute grep "path='[^']*/" "$TEST_SRCDIR/rpc/abi/lib$name.abi"
	done
}

test_each_header_compiles_alone_as_c_and_cxx() {
	local name
	use_installation
	for name in "${LIBRARIES[@]}"; do
		printf '#include <%s.h>\nint main(void) { return *%s_last_error(); }\n' \
			"$name" "$name" | tee alone.c >alone.cc
		compile cc "$name" -std=c99 -pedantic -o alone alone.c
		assert ./alone
		compile c++ "$name" -std=c++11 -pedantic -o alone alone.cc
		assert ./alone
	done
}

test_the_path_header_needs_no_other_package() {
	use_installation
	printf '#include <rdmanfs_fs.h>\nint main(void) { return rdmanfs_fs_disconnect(0); }\n' |
		tee alone.c >alone.cc
	assert cc -std=c99 -pedantic -Wall -Wextra -Werror -I"$PREFIX/include" -MD -c alone.c
	refute grep -E 'rpc/|rpcrdma\.h' alone.d
	compile c++ rdmanfs -std=c++11 -pedantic -o alone alone.cc
	assert ./alone
}

# do_the_main_job LIBDIR [PREFIX_COMMAND]...: with the programs that it finds.
do_the_main_job() {
	local run=("${@:2}")
	random_file data 5M
	"${run[@]}" mkdir mnt
	assert "${run[@]}" mount -t rdmanfs -o "$TEST_OPTIONS" "$TEST_TARGET" mnt
	"${run[@]}" dd of=mnt/data bs=1M status=none <data
	assert_same data "$TEST_SCRATCH/data"
	"${run[@]}" rdmanfs stat --json mnt >report
	assert_ge "$(jq .operations.WRITE.bytes_sent report)" $((5 << 20))
	assert grep -q "$1/librpcrdma" "/proc/$(jq .pid report)/maps"
	assert "${run[@]}" umount mnt

	"${run[@]}" env LD_TRACE_LOADED_OBJECTS=1 rdmanfs >libraries
	assert grep -q "$1/librdmanfs" libraries
	"${run[@]}" rdmanfs cat -o "$TEST_OPTIONS" "$TEST_TARGET/data" | assert_same data -
	"${run[@]}" rpcbench read --count 100 --json -o "$TEST_OPTIONS" "$TEST_TARGET/data" >result
	assert_eq "$(jq .errors result)" 0
}

versions test_the_tarballs_tools_do_the_main_job 3 4.2
test_the_tarballs_tools_do_the_main_job() {
	use_installation
	# The link that "make install" would have put in /sbin.
	mount -t overlay -o "lowerdir=$PREFIX/helpers:/usr/sbin" helpers /usr/sbin
	defer umount -l /usr/sbin
	do_the_main_job "$PREFIX/lib"
}

test_the_fio_engine_and_its_jobs_are_installed_only_with_fios_source() {
	use_installation
	if ! grep -q '^FIO_SOURCE = .' "$BUILD/Makefile"; then
		assert_eq "$(find "$PREFIX/" -name '*fio*' -printf '%P ')" ""
		return
	fi
	assert test -s "$PREFIX/share/man/man7/fio-rdmanfs.7"
	sed 's/^nrfiles=.*/nrfiles=2/; /^unlink/d' "$PREFIX/share/rdmanfs/fio/small-files.fio" >job
	assert_status 0 env "TARGET=$TEST_TARGET" "OPTIONS=$TEST_OPTIONS" fio job
	assert_eq "$(cat "$TEST_SCRATCH"/fio-/*/* | wc -c)" $((8 * 2 * 16384))
}

# Makes "root" a copy of this machine, whose changes end with the test.
copy_machine() {
	local dir layer=0
	mkdir root layers
	mount -t tmpfs layers layers
	# Any of them may be a file system of its own.
	for dir in / /usr "$TEST_SRCDIR" "$BUILD"; do
		layer=$((layer + 1))
		mkdir -p layers/$layer/{upper,work} "root$dir"
		mount -t overlay -o "lowerdir=$dir,upperdir=layers/$layer/upper,workdir=layers/$layer/work" \
			copy "root$dir"
	done
	mount --bind /dev root/dev
	mount --bind /proc root/proc
	mkdir root/job
}

# on_copy COMMAND...: as root would run it after logging in there.
on_copy() {
	chroot root env -iC /job "PATH=$BINDIR:/usr/sbin:/usr/bin" "$@"
}

# From the checkout, with the link in /sbin, and ldconfig, which reads every library.
time_limit test_make_install_needs_nothing_more_and_can_be_undone 180
test_make_install_needs_nothing_more_and_can_be_undone() {
	copy_machine
	assert on_copy make -sC "$BUILD" install >/dev/null
	mount -t tmpfs gone "root$BUILD"
	mount -t tmpfs gone "root$TEST_SRCDIR"
	do_the_main_job "$LIBDIR" on_copy
	umount "root$TEST_SRCDIR" "root$BUILD"

	assert on_copy make -sC "$BUILD" uninstall >/dev/null
	assert_eq "$(find layers/[12]/upper \( -type f -o -type l \) \
		\( -name '*rdma*' -o -name '*rpcbench*' \))" "" "what stayed"
}

test_the_examples_build_and_run() {
	local total
	use_installation
	cp "$PREFIX"/share/doc/rdmanfs/examples/* .
	compile cc rdmanfs -o copy copy.c
	compile cc rdmanfs -o device-copy device-copy.c
	compile cc rdmanfs -o epoll-read epoll-read.c
	compile cc rdmanfs -o loader loader.c
	rpcgen fsstat.x
	compile cc rdmanfs -Wno-cast-function-type -o rpcgen-df rpcgen-df.c fsstat_{clnt,xdr}.c

	seq 500000 >numbers
	assert ./copy "$TEST_TARGET/numbers" "$TEST_OPTIONS" <numbers
	assert_same numbers "$TEST_SCRATCH/numbers"
	assert_eq "$(./epoll-read "$TEST_TARGET/numbers" "$TEST_OPTIONS")" "500000 3388895"
	assert_eq "$(./loader "$TEST_TARGET" "$TEST_OPTIONS" numbers)" "$(head -c 1M numbers)"
	assert_status 1 ./device-copy "$TEST_TARGET" "$TEST_OPTIONS" numbers twin
	assert_match "$OUTPUT" 'device memory needs RDMA'
	read -r total _ < <(./rpcgen-df "$TEST_SERVER:$TEST_EXPORT" "$TEST_OPTIONS")
	assert_eq "$total" "$(($(stat -fc '%b * %S' "$TEST_BACKING")))"
}

# completions WORD...: what bash offers for the last word.
completions() (
	set +eu
	# shellcheck source=/dev/null
	. /usr/share/bash-completion/bash_completion
	# shellcheck source=/dev/null
	. "$PREFIX/share/bash-completion/completions/$1.bash"
	COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)) COMP_LINE=$* COMP_POINT=${#COMP_LINE}
	read -r _ _ function _ < <(complete -p "$1")
	$function "$1"
	echo "${COMPREPLY[*]}"
)

test_bash_completes_commands_flags_and_options() {
	use_installation
	assert_eq "$(completions rdmanfs doc)" doctor
	assert_eq "$(completions rdmanfs doctor --s)" --strict
	assert_eq "$(completions rdmanfs ls -o soft,ncon)" soft,nconnect=
	assert_eq "$(completions rdmanfs ls -o memreg=p)" pool
	assert_eq "$(completions rpcbench read --file)" --file-size
	assert_eq "$(completions rpcbench drill --dry)" --dry-run
	assert_eq "$(completions rpcbench drill --fault flap,disc)" flap,disconnect
	assert_eq "$(completions mount.rdmanfs -o foreg)" foreground
}
