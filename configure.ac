# SPDX-License-Identifier: BSD-3-Clause
AC_PREREQ([2.69])
AC_INIT([rdmanfs], [0.1.0])
AC_CONFIG_SRCDIR([rpc/include/rpcrdma.h])
AC_CONFIG_AUX_DIR([.aux])
AC_CONFIG_MACRO_DIRS([.aux/m4])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AM_PROG_AR
LT_INIT([disable-static])
PKG_PROG_PKG_CONFIG

AC_PATH_PROG([RPCGEN], [rpcgen])
AS_IF([test -z "$RPCGEN"],
	[AC_MSG_ERROR([rpcgen is missing: install the package rpcsvc-proto])])

# NEED(VARIABLE, pkg-config module, Debian package)
AC_DEFUN([NEED], [PKG_CHECK_MODULES([$1], [$2], [],
	[AC_MSG_ERROR([$2 is missing: install the package $3])])])
NEED([IBVERBS], [libibverbs], [libibverbs-dev])
NEED([RDMACM], [librdmacm], [librdmacm-dev])
NEED([TIRPC], [libtirpc], [libtirpc-dev])
NEED([URCU], [liburcu-bp], [liburcu-dev])
NEED([URCU_CDS], [liburcu-cds], [liburcu-dev])
NEED([XXHASH], [libxxhash >= 0.8], [libxxhash-dev])
NEED([MNL], [libmnl], [libmnl-dev])
NEED([NFSIDMAP], [libnfsidmap], [libnfsidmap-dev])
NEED([FUSE], [fuse3 >= 3.14], [libfuse3-dev])
NEED([MOUNT], [mount], [libmount-dev])
NEED([URING], [liburing], [liburing-dev])
NEED([JSON], [json-c], [libjson-c-dev])
NEED([CMOCKA], [cmocka], [libcmocka-dev])

AC_ARG_ENABLE([werror],
	[AS_HELP_STRING([--enable-werror], [treat warnings as errors])])
AS_IF([test "$enable_werror" = yes], [AC_SUBST([WERROR], [-Werror])])

AC_ARG_ENABLE([sanitizer],
	[AS_HELP_STRING([--enable-sanitizer=LIST],
		[build with -fsanitize=LIST, such as address,undefined or thread])])
AS_CASE([$enable_sanitizer], [''|no], [],
	[yes], [AC_MSG_ERROR([--enable-sanitizer needs a list, such as address,undefined])],
	[AC_SUBST([SANITIZE],
		["-fsanitize=$enable_sanitizer -fno-sanitize-recover=all -fno-omit-frame-pointer"])])

AC_ARG_WITH([mount-helper-dir],
	[AS_HELP_STRING([--with-mount-helper-dir=DIR],
		[where to link mount.rdmanfs for mount(8) @<:@/sbin@:>@])],
	[], [with_mount_helper_dir=yes])
AS_IF([test "$with_mount_helper_dir" = yes], [with_mount_helper_dir=/sbin])
AC_SUBST([mounthelperdir], [$with_mount_helper_dir])

AC_ARG_WITH([fio],
	[AS_HELP_STRING([--with-fio=DIR],
		[build the engine for the fio whose configured source is in DIR])],
	[], [with_fio=no])
AS_IF([test "$with_fio" != no], [
	AS_IF([test ! -f "$with_fio/ioengines.h"],
		[AC_MSG_ERROR([--with-fio needs the folder of fio's source, not '$with_fio'; on Debian, tools/fio/source fetches it])])
	AS_IF([test ! -f "$with_fio/config-host.h"],
		[AC_MSG_ERROR([fio's source is not configured: run ./configure in $with_fio])])
	AC_SUBST([FIO_SOURCE], [$(cd "$with_fio" && pwd)])
	# A source that has been built knows its exact version, as of a snapshot.
	FIO_RELEASE=$(sed -n 's/^FIO_VERSION = //p' "$with_fio/FIO-VERSION-FILE" 2>/dev/null ||
		sed -n 's/^DEF_VER=//p' "$with_fio/FIO-VERSION-GEN")
	AC_SUBST([FIO_RELEASE])])
AM_CONDITIONAL([FIO], [test "$with_fio" != no])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
