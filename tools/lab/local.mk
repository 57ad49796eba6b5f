# SPDX-License-Identifier: BSD-3-Clause

EXTRA_DIST += tools/lab/lab tools/lab/demo tools/lab/guest tools/lab/guest-init \
	tools/lab/guest-main tools/lab/kernel tools/lab/lab.sh tools/lab/fabric.sh \
	tools/lab/faults.sh tools/lab/server.sh tools/lab/stage.sh tools/lab/systemd.sh
