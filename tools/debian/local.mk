# SPDX-License-Identifier: BSD-3-Clause

EXTRA_DIST += tools/debian/build tools/debian/control tools/debian/rules \
	tools/debian/source/format tools/debian/not-installed \
	tools/debian/fio-rdmanfs.install \
	tools/debian/librdmanfs-dev.install tools/debian/librdmanfs0.install \
	tools/debian/librpcrdma0.install tools/debian/librpcrdma0.triggers \
	tools/debian/rdmanfs.install tools/debian/rdmanfs.links \
	tools/debian/rdmanfs.postinst tools/debian/rdmanfs.triggers \
	tools/debian/rdmanfs.rdmanfs-shutdown.service tools/debian/end-mounts \
	tools/debian/autofs.service.d/rdmanfs.conf \
	tools/debian/modules-load.d/rdmanfs.conf

# apt installs only a higher version: make deb DEB_VERSION=0.1.0+site2
DEB_VERSION = $(VERSION)
CLEANFILES += rdmanfs*.deb librdmanfs*.deb librpcrdma*.deb fio-rdmanfs*.deb

# Builds afresh, with Debian's flags and paths in place of this folder's.
.PHONY: deb
deb:
	rm -rf _deb && mkdir _deb
	$(MAKE) $(AM_MAKEFLAGS) distdir distdir=_deb/$(distdir)
	CC='$(CC)' FIO_SOURCE='$(FIO_SOURCE)' FIO_RELEASE='$(FIO_RELEASE)' \
		$(srcdir)/tools/debian/build _deb/$(distdir) '$(DEB_VERSION)'

clean-local: clean-deb
.PHONY: clean-deb
clean-deb:
	rm -rf _deb
