#!/usr/bin/env bash
# Makes a root file system with `rules`, what it loads, and nothing else.
# Usage: make-root.sh BINARY FOLDER
set -euo pipefail
readonly binary=$1 root=$2

install -D -s "$binary" "$root/usr/bin/rules"
mkdir -p "$root"/{etc,logs,state,tmp,usr/share/doc}
chmod 1777 "$root/tmp"
echo 'rules:x:65532:65532::/state:/nonexistent' >"$root/etc/passwd"
echo 'rules:x:65532:' >"$root/etc/group"
echo 'hosts: files dns' >"$root/etc/nsswitch.conf"

# ldd does not see libcurl, which is loaded on first use.
curl=$(PATH=$PATH:/sbin ldconfig -p | awk '$1 == "libcurl.so.4" && !found++ {print $NF}')
mapfile -t libraries < <(
  ldd "$binary" "${curl:?libcurl.so.4 is not installed}" |
    awk '/^\t/ {for (i = 1; i <= NF; ++i) if ($i ~ /^\//) print $i}' | sort -u
)
libraries+=("$curl")
cp --dereference --parents "${libraries[@]}" /etc/ssl/certs/ca-certificates.crt "$root"
[[ ! -d /usr/share/zoneinfo ]] || cp -a --parents /usr/share/zoneinfo "$root"

# The licences of what was copied.
if [[ -d /var/lib/dpkg/info ]]; then
  cp -a --parents /usr/share/common-licenses "$root"
  lists=(/var/lib/dpkg/info/{lib,zlib,ca-}*.list)
  printf '/%s\n' "${libraries[@]##*/}" ca-certificates |
    grep --files-with-matches --fixed-strings --file=- "${lists[@]}" |
    while read -r list; do
      package=$(basename "$list" .list)
      licence=/usr/share/doc/${package%:*}/copyright
      [[ ! -e $licence ]] || cp --dereference --parents "$licence" "$root"
    done
fi
