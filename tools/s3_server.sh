#!/usr/bin/env bash
# Prints the path of SeaweedFS's `weed`, the S3 server of the tests. If there is none, it is installed
# from conda-forge.
# Usage: s3_server.sh CACHE
set -euo pipefail
readonly version=4.18
readonly prefix=$1/seaweedfs-$version

if [[ ! -x $prefix/bin/weed ]]; then
  command -v weed && exit
  if ! installer=$(command -v micromamba || command -v conda); then
    echo "dev: the S3 tests need SeaweedFS's weed, or micromamba to install it" >&2
    exit 1
  fi
  echo "dev: installing SeaweedFS $version from conda-forge into $prefix" >&2
  "$installer" create -y -q -p "$prefix" --override-channels -c conda-forge "seaweedfs=$version" >&2
fi
echo "$prefix/bin/weed"
