#!/bin/sh
# Finds or installs libtorch, then runs a command with the CGO_* variables that
# the torch backend builds with. Without a command it prints those variables.
#
#   sh scripts/libtorch.sh go build -tags libtorch ./...
#   eval "$(sh scripts/libtorch.sh)"
#
# libtorch comes from the first of these that exists:
#   1. $LIBTORCH, a folder that holds include/ and lib/
#   2. where nvidia-smi lists a GPU, a CUDA build: PyTorch's wheel, or else conda-forge's
#   3. an earlier install under $ERC_CACHE (default: ~/.cache/erc)
#   4. conda-forge, through micromamba, mamba or conda
#   5. PyTorch's wheel, through pip
set -eu

library=libtorch
version=2.10.0
here=$(cd "$(dirname "$0")" && pwd)
. "$here/install.sh"

has "${CXX:-c++}" || die "no C++ compiler: install g++ (Debian and Ubuntu: apt install g++)"
if [ -n "${LIBTORCH:-}" ]; then
	[ -f "$LIBTORCH/include/ATen/ATen.h" ] && [ -d "$LIBTORCH/lib" ] ||
		die "LIBTORCH=$LIBTORCH is not libtorch: it needs include/ATen and lib/"
	root=$(cd "$LIBTORCH" && pwd)
elif nvidia-smi -L 2>/dev/null | grep -q '^GPU '; then
	conda_home=$conda_home-cuda
	if installed "$wheel_home"; then
		root=$wheel_home/torch
	elif installed "$conda_home"; then
		root=$conda_home
	elif from_wheel "torch==$version"; then
		root=$wheel_home/torch
	elif from_conda "libtorch=$version=cuda*"; then
		root=$conda_home
	else
		die "could not install a CUDA build: install pip or micromamba, check the network and the disk, or set LIBTORCH to a copy of $version"
	fi
elif installed "$conda_home"; then
	root=$conda_home
elif installed "$wheel_home"; then
	root=$wheel_home/torch
elif from_conda "libtorch=$version=cpu*"; then
	root=$conda_home
elif from_wheel "torch==$version"; then # several GB, with the NVIDIA libraries that it finds beside it
	root=$wheel_home/torch
else
	die "could not install it: install micromamba or pip, check the network and the disk, or set LIBTORCH to a copy of $version"
fi

# Go recompiles gotch, which takes minutes, whenever a flag changes. The header
# therefore lives at one path for all checkouts, named after its content.
shims=$cache/gotch-$(cksum <"$here/gotch-compat.h" | cut -d' ' -f1)
if ! installed "$shims"; then
	mkdir -p "$shims"
	cat "$here/gotch-compat.h" >"$shims/compat.h"
	# gotch always links these ten. Empty archives stand in for them, and
	# libtorch itself loads the real ones where it has CUDA.
	for name in cuda cudart cublas cudnn caffe2_nvrtc nvrtc-builtins nvrtc nvToolsExt c10_cuda torch_cuda; do
		printf '!<arch>\n' >"$shims/lib$name.a"
	done
	touch "$shims/.complete"
	say "the first build compiles gotch, which takes a few minutes"
fi

# gotch asks for debugging information after these flags. Only GCC can take that back.
debug=
if "${CXX:-c++}" -gtoggle -E -x c++ /dev/null >/dev/null 2>&1; then debug="-g -gtoggle "; fi

# Go splits these at spaces, except inside a pair of quotes.
export CGO_ENABLED=1
export CGO_CXXFLAGS="$debug-O2 -w \"-I$root/include\" \"-I$root/include/torch/csrc/api/include\" -include \"$shims/compat.h\""
export CGO_LDFLAGS="\"-L$shims\" \"-L$root/lib\" \"-Wl,-rpath,$root/lib\""

export LIBTORCH="$root"
[ $# -eq 0 ] || exec "$@"
quote() { printf %s "$1" | sed "s/'/'\\\\''/g"; }
printf "export CGO_ENABLED=1\nexport CGO_CXXFLAGS='%s'\nexport CGO_LDFLAGS='%s'\n" "$(quote "$CGO_CXXFLAGS")" "$(quote "$CGO_LDFLAGS")"
