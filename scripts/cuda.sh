#!/bin/sh
# Runs the GPU's tests or its benchmark from the binaries that `make cuda-binaries` leaves in
# bin/cuda, so it needs no Go. Both fail if there is no GPU.
#
#   sh scripts/cuda.sh test
#   sh scripts/cuda.sh bench [FLAG...]
#
# libtorch is the first of these that exists:
#   1. $LIBTORCH
#   2. the one that the binaries were built with
#   3. that of $PYTHON's torch, which must be 2.10 or 2.11
#
# ERC_DEVICE=cpu runs either on the CPU.
set -eu
cd "$(dirname "$0")/.."

python=${PYTHON:-python3}

die() {
	echo "$0: $*" >&2
	exit 1
}

if [ -z "${LIBTORCH:-}" ] && ldd bin/cuda/torch.test | grep -q 'libtorch.*not found'; then
	version=$("$python" -c 'import torch; print(torch.__version__)' 2>/dev/null) ||
		die "the libtorch of the build is not here, and $python has no torch: set LIBTORCH to a copy of 2.10"
	case $version in
	2.10.* | 2.11.*) ;;
	*) die "the libtorch of the build is not here, and $python has torch $version: set LIBTORCH to a copy of 2.10" ;;
	esac
	LIBTORCH=$("$python" -c 'import torch; print(torch.__path__[0])')
fi
if [ -n "${LIBTORCH:-}" ]; then
	real=$(readlink -f "$LIBTORCH/lib/libtorch_cpu.so") # conda's is a link, away from what it needs
	export LD_LIBRARY_PATH="${real%/*}${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
fi
export ERC_DEVICE="${ERC_DEVICE:-cuda}"

case ${1:-} in
test)
	bin/cuda/torch.test -test.v -test.skip Cancelling
	bin/cuda/mplp.test -test.v -test.run 'PyTorch$|Learns|Accumulating|MovesBetween'
	bin/cuda/compact.test -test.v -test.run Learns
	;;
bench)
	shift
	exec bin/cuda/bench -only gpu -steps 200 -python "$python" "$@"
	;;
*)
	echo "usage: $0 test|bench" >&2
	exit 2
	;;
esac
