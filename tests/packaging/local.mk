# SPDX-License-Identifier: BSD-3-Clause

EXTRA_DIST += tests/packaging/check tests/packaging/installed.sh

.PHONY: check-packaging
check-packaging: all
	@$(MAKE) $(AM_MAKEFLAGS) $(abi_current)
	@MAKE='$(MAKE)' $(srcdir)/tests/packaging/check $(distdir) \
		'$(bindir)' '$(libdir)'

# Lets that script keep what "make distcheck" installs.
installcheck-local:
	test -z '$(KEEP_INSTALL)' || cp -a '$(prefix)' '$(KEEP_INSTALL)'

.PHONY: check-deb
check-deb: deb
	lintian --fail-on error,warning *_$(DEB_VERSION)_*.deb
