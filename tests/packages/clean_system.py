"""A minimal Debian or Ubuntu in a folder, from which nothing outside can be seen."""

import platform
import shutil
from pathlib import Path

from project import run


def bootstrap(cache, packages):
    release = platform.freedesktop_os_release()["VERSION_CODENAME"]
    root = cache / "-".join(("system", release, *packages))
    if not root.exists():
        partial = root.with_name(root.name + ".partial")
        shutil.rmtree(partial, ignore_errors=True)
        apt = Path("/etc/apt")
        lists = [*apt.glob("sources.list"), *apt.glob("sources.list.d/*.sources")]
        run(
            "mmdebstrap",
            "--quiet",
            "--variant=essential",
            "--dpkgopt=force-unsafe-io",
            f"--include={','.join(packages)}",
            release,
            partial,
            *lists,
        )
        partial.rename(root)
    return root


class CleanSystem:
    def __init__(self, root, cache, packages):
        self.root = root
        run("cp", "-a", bootstrap(cache, packages), root)

    def copy_in(self, source, folder="/srv"):
        run("cp", "-r", source, self.path(folder))
        return f"{folder}/{source.name}"

    def path(self, inside):
        return self.root / inside.lstrip("/")

    def run(self, *command, status=0, path=""):
        """`path` goes before the system's PATH."""
        environment = {
            "PATH": f"{path}{':' if path else ''}/usr/sbin:/usr/bin:/sbin:/bin",
            "DEBIAN_FRONTEND": "noninteractive",
            "TZ": "UTC",
        }
        enter = ["unshare", "--pid", "--fork", "--mount-proc", f"--root={self.root}", "--wd=/srv"]
        return run(*enter, *command, status=status, env=environment)

    def install_deb(self, deb):
        """With what it depends on and no more, as chosen and fetched by this machine's apt."""
        archives = self.path("/tmp/archives")
        (archives / "partial").mkdir(parents=True)
        settings = {
            "Dir::State::status": self.path("/var/lib/dpkg/status"),
            "Dir::Cache::archives": archives,
            "Dir::Cache::pkgcache": "",
            "APT::Sandbox::User": "root",
        }
        options = [f"--option={key}={value}" for key, value in settings.items()]
        run("apt-get", *options, "install", "-y", "--download-only", "--no-install-recommends", deb)
        shutil.copy(deb, archives)
        self.run("dpkg", "--install", "--recursive", "/tmp/archives")
