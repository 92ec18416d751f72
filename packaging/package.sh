#!/usr/bin/env bash
# Packs a finished build as a .deb, a tarball and a wheel. It compiles nothing.
# Usage, from the project's root: package.sh PYTHON BUILD OUTPUT
set -euo pipefail
umask 022

readonly python=$1 build=$2 output=$3
PATH=$(dirname "$python"):$PATH # For its patchelf: Debian 12 has one that auditwheel refuses.
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
readonly installed=$work/installed
version=$("$build/bin/rules" --version | cut -d' ' -f2)

# What `rules` loads, but for the C and C++ run-time libraries, which every system has.
own_libraries() {
  ldd "$build/bin/rules" |
    awk '$2 == "=>" && $1 !~ /^lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+)\.so/ {print $3}'
}

install_once() {
  local component
  for component in program manual; do
    cmake --install "$build" --prefix "$installed" --component "$component" --strip >/dev/null
  done
  "$python" packaging/notices.py "$build" "$installed/share/doc/trainrules/licenses" "${libraries[@]}"
  chmod -R go=u,go-w "$installed"
}

make_deb() {
  local root=$work/deb/debian/trainrules depends
  mkdir -p "$root/DEBIAN"
  cp -a "$installed" "$root/usr"
  gzip -9n "$root/usr/share/man/man1/rules.1"
  # Below /usr, Debian's zsh looks only here.
  mv "$root"/usr/share/zsh/{site-functions,vendor-completions}
  touch "$work/deb/debian/control"
  depends=$(cd "$work/deb" && dpkg-shlibdeps -O "$root/usr/bin/rules")
  # libcurl is loaded on first use, so dpkg-shlibdeps does not see it.
  cat >"$root/DEBIAN/control" <<END
Package: trainrules
Version: $version
Architecture: $(dpkg --print-architecture)
Maintainer: The trainrules project
Installed-Size: $(du -sk "$root/usr" | cut -f1)
Depends: ${depends#shlibs:Depends=}, libcurl4 | libcurl3-gnutls
Recommends: ca-certificates, tzdata
Section: science
Priority: optional
Description: finds silent failures in what training jobs save
 The program "rules" reads the logs, checkpoints and profiles of a training
 job, judges them by YAML rules, and says what went wrong and what to try.
END
  (cd "$root" && find usr -type f -print0 | sort -z | xargs -0 md5sum >DEBIAN/md5sums)
  dpkg-deb --root-owner-group -Zgzip --build "$root" "$work/packages" >/dev/null
}

make_tarball() {
  local name library
  name=trainrules-$version-linux-$(uname -m)
  cp -a "$installed" "$work/$name"
  install -D -m 644 -t "$work/$name/lib/trainrules" "${libraries[@]}"
  for library in "${libraries[@]}"; do
    patchelf --set-rpath "\$ORIGIN" "$work/$name/lib/trainrules/${library##*/}"
  done
  patchelf --set-rpath "\$ORIGIN/../lib/trainrules" "$work/$name/bin/rules"
  tar -C "$work" --sort=name --owner=0 --group=0 --numeric-owner -czf \
    "$work/packages/$name.tar.gz" "$name"
}

make_wheel() {
  "$python" -m pip wheel -q --disable-pip-version-check --no-deps --no-build-isolation \
    --wheel-dir "$work/wheel" --config-settings cmake.source-dir=packaging/prebuilt \
    --config-settings "cmake.define.INSTALLED=$installed" .
  if ! "$python" -m auditwheel repair --wheel-dir "$work/packages" "$work"/wheel/*.whl \
    2>"$work/auditwheel.log"; then
    cat "$work/auditwheel.log" >&2
    return 1
  fi
}

mapfile -t libraries < <(own_libraries)
mkdir -p "$work/packages" "$output"
install_once
make_deb
make_tarball
make_wheel
rm -f "$output"/trainrules[-_]*.{deb,tar.gz,whl}
for package in "$work"/packages/*; do
  mv "$package" "$output"
  echo "$output/${package##*/}"
done
