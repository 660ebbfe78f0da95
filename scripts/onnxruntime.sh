#!/bin/sh
# Finds or installs ONNX Runtime, then runs a command with $ONNXRUNTIME naming the
# library. Without a command it prints that path.
#
# The library comes from the first of these that exists:
#   1. $ONNXRUNTIME
#   2. an earlier install under $ERC_CACHE (default: ~/.cache/erc), where the backend finds it by itself
#   3. conda-forge, through micromamba, mamba or conda
#   4. Microsoft's wheel, through pip
set -eu

library=onnxruntime
version=1.24.2
. "$(dirname "$0")/install.sh"

if [ -n "${ONNXRUNTIME:-}" ]; then
	[ -f "$ONNXRUNTIME" ] || die "ONNXRUNTIME=$ONNXRUNTIME is not a file: it must name the shared library"
else
	installed "$conda_home" || installed "$wheel_home" ||
		from_conda "onnxruntime-cpp=$version=*cpu" || from_wheel --no-deps "onnxruntime==$version" ||
		die "could not install it: install micromamba or pip, check the network and the disk, or set ONNXRUNTIME to the library"
	folder=$wheel_home/onnxruntime/capi
	if installed "$conda_home"; then folder=$conda_home/lib; fi
	# The file's name depends on the system and the package, so take the first that matches.
	for ONNXRUNTIME in "$folder"/libonnxruntime.*; do break; done
fi

export ONNXRUNTIME ORT_DISABLE_TELEMETRY=1
[ $# -eq 0 ] || exec "$@"
printf '%s\n' "$ONNXRUNTIME"
