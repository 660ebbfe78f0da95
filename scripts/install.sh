# Installs a native library into erc's cache. A script sets $library and $version, and
# then sources this one.

cache=${ERC_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/erc}
conda_home=$cache/$library-$version-conda
wheel_home=$cache/$library-$version-wheel
mkdir -p "$cache"

say() { printf '%s: %s\n' "$library" "$*" >&2; }
die() { say "$@"; exit 1; }
has() { command -v "$1" >/dev/null 2>&1; }

# An install counts once its marker exists, so an interrupted one starts again.
installed() { [ -f "$1/.complete" ]; }

from_conda() {
	for client in micromamba mamba conda; do
		has "$client" || continue
		say "installing $version from conda-forge into $conda_home"
		rm -rf "$conda_home"
		"$client" create --yes --quiet --prefix "$conda_home" --override-channels --channel conda-forge "$@" >&2 || continue
		touch "$conda_home/.complete"
		return
	done
	return 1
}

from_wheel() {
	python3 -m pip --version >/dev/null 2>&1 || return 1
	say "installing the $version wheel into $wheel_home"
	rm -rf "$wheel_home"
	python3 -m pip install --quiet --no-compile --only-binary :all: --target "$wheel_home" "$@" >&2 &&
		touch "$wheel_home/.complete"
}
