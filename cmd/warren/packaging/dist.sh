#!/usr/bin/env bash
# Builds the archives, the Debian packages and their checksums into dist/. One commit and one
# version of Go give the same bytes anywhere. It needs git and GNU tar.
#
# Usage, at the top of a checkout: dist.sh NFPM [OS/ARCH...]
set -euo pipefail

nfpm=${1:?usage: dist.sh NFPM [OS/ARCH...]}
shift
(($#)) || set -- linux/amd64 linux/arm64 darwin/amd64 darwin/arm64

VERSION=$(sed -n 's/^const Version = "\(.*\)"$/\1/p' warren.go)
: "${VERSION:?warren.go has no Version}"
SOURCE_DATE_EPOCH=${SOURCE_DATE_EPOCH:-$(git log -1 --format=%ct)}
export VERSION SOURCE_DATE_EPOCH LC_ALL=C
# The builder's own settings must not narrow the processors that a release runs on.
export CGO_ENABLED=0 GOAMD64=v1 GOARM64=v8.0

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir "$work/dist"

for target; do
	export GOOS=${target%/*} GOARCH=${target#*/}
	name=warren_${VERSION}_${GOOS}_${GOARCH}
	export STAGE=$work/$name
	echo "building $name"
	go build -trimpath -buildvcs=auto -ldflags='-s -w' -o "$STAGE/warren" ./cmd/warren
	git ls-files -z README.md CHANGELOG.md docs | xargs -0 cp --parents -t "$STAGE"
	chmod -R u=rwX,go=rX "$STAGE"

	tar -C "$work" --format=ustar --sort=name --mtime="@$SOURCE_DATE_EPOCH" --owner=0 --group=0 --numeric-owner \
		-c "$name" | gzip -9n >"$work/dist/$name.tar.gz"
	if [[ $GOOS == linux ]]; then
		"$nfpm" package --config cmd/warren/packaging/nfpm.yaml --packager deb --target "$work/dist"
	fi
done

(cd "$work/dist" && sha256sum warren_* >SHA256SUMS)
# Only now, so that a failed build leaves no partial release.
rm -rf dist
mv "$work/dist" dist
ls dist/*
