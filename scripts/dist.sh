#!/bin/sh
# Writes an archive of the command, without cgo, for each system into dist/.
set -eu
cd "$(dirname "$0")/.."
export CGO_ENABLED=0
version=$(git describe --tags --always --dirty 2>/dev/null || echo devel)
rm -rf dist

for system in linux-amd64 linux-arm64 darwin-amd64 darwin-arm64 windows-amd64 windows-arm64; do
	export GOOS="${system%-*}" GOARCH="${system#*-}"
	name=erc-$version-$system
	to=dist/$name
	mkdir -p "$to"
	go build -buildvcs=auto -trimpath -ldflags=-s -o "$to/" ./cmd/erc
	tar -c ./*.md LICENSE docs pretrained/README.md examples | tar -x -C "$to"

	go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}' ./cmd/erc | sort -u | while read -r module dir; do
		mkdir -p "$to/licences/$module"
		find "$dir" -maxdepth 1 -type f \( -iname 'licen[cs]e*' -o -iname 'copying*' -o -iname 'notice*' \) -exec install -m 644 {} "$to/licences/$module" \;
		[ -n "$(ls "$to/licences/$module")" ] || { echo "$module has no licence file" >&2; exit 1; }
	done

	tar -cz -C dist -f "$to.tar.gz" "$name"
	rm -r "$to"
done
cd dist
sha256sum ./*.tar.gz >SHA256SUMS
