"""Each way to install, tried as a user would."""

import json
import os
import re
import sys
import tarfile
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from project import BUILD, ROOT, RULES, package, run

DEMO = ROOT / "examples/demo"
JUDGE_DEMO = ("run", "demo/config.yaml", "--format", "json")
WRITE_A_NAN = """
import trainrules
from trainrules.program import find_program
from trainrules.values import Saved
writer = trainrules.Writer("logs")
for step, loss in enumerate([2.0, 1.5, float("nan")]):
    writer.write(step, [Saved("loss", loss)])
writer.close()
print(find_program())
"""


def judge_demo(program):
    environment = {**os.environ, "TZ": "UTC"}
    return json.loads(run(program, *JUDGE_DEMO, status=1, cwd=DEMO.parent, env=environment))


@pytest.fixture(scope="module")
def expected():
    """What the build itself finds in the demo."""
    report = judge_demo(RULES)
    assert report["alerts"]
    return report


@pytest.fixture
def receiver():
    """The address of a webhook, and the list of the alerts that it gets."""
    alerts = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            alerts.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(200)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/", alerts
        server.shutdown()


def check_main_job(system, expected, path=""):
    assert not system.path(str(ROOT)).exists()
    assert "-dev\n" not in system.run("dpkg-query", "--show", "--showformat=${Package}\n")
    system.copy_in(DEMO)
    assert json.loads(system.run("rules", *JUDGE_DEMO, status=1, path=path)) == expected
    until_done = ("--until-done", "--done-file=done")
    watch = ("watch", "demo/config.yaml", "--format=jsonl", "--state=state", *until_done)
    system.path("/srv/done").touch()
    changes = system.run("rules", *watch, status=1, path=path).splitlines()
    assert {json.loads(line)["id"] for line in changes} >= {a["id"] for a in expected["alerts"]}

    if (BUILD / "bin/libtrainrules_cupti.so").exists():
        job = ("sh", "-c", 'test -f "$CUDA_INJECTION64_PATH" && exit 7')
        system.run("rules", "exec", "--cupti", "--no-gpu", "--", *job, status=7, path=path)


def test_deb(new_system, expected, receiver):
    system = new_system("libstdc++6")
    system.install_deb(package("*.deb"))
    check_main_job(system, expected)
    assert system.run("dpkg", "--verify", "trainrules") == ""
    for path in ("man/man1/rules.1.gz", "zsh/vendor-completions/_rules"):
        assert system.path(f"/usr/share/{path}").exists()

    url, alerts = receiver
    system.path("/srv/send.yaml").write_text(
        f"{{sources: demo/run, outputs: {{webhook: '{url}'}}}}"
    )
    system.run("rules", "run", "send.yaml", status=1)
    assert alerts

    system.run("dpkg", "--purge", "trainrules")
    assert not list(system.path("/usr").rglob("*trainrules*"))


def test_tarball_runs_from_any_folder_and_through_a_link(new_system, expected):
    system = new_system("libstdc++6")
    system.path("/opt/my tools").mkdir()
    tarball = system.copy_in(package("*.tar.gz"))
    system.run("tar", "-xf", tarball, "-C", "/opt/my tools", "--strip-components=1")
    system.run("ln", "-s", "/opt/my tools/bin/rules", "/usr/local/bin")
    check_main_job(system, expected, path="/usr/local/bin")


def test_wheel(new_system, expected):
    system = new_system("libstdc++6", "python3")
    wheel = package("*-py3-none-manylinux*.whl")
    version = system.run("python3", "-c", "import platform; print(platform.python_version())")
    download = ("download", "-q", "--only-binary=:all:", f"--python-version={version.strip()}")
    run(sys.executable, "-m", "pip", *download, "--dest", system.path("/wheels"), wheel, "pip")
    (pip,) = system.path("/wheels").glob("pip-*.whl")
    system.run("python3", "-m", "venv", "--without-pip", "/venv")
    install = ("install", "--no-compile", "--no-index", "--find-links=/wheels", "trainrules")
    system.run("/venv/bin/python", f"/wheels/{pip.name}/pip", *install)

    check_main_job(system, expected, path="/venv/bin")
    sources = run("git", "ls-files", cwd=ROOT / "python").split()
    with zipfile.ZipFile(wheel) as archive:
        assert set(archive.namelist()) > set(sources)
    assert system.path("/venv/share/man/man1/rules.1").exists()
    assert system.run("/venv/bin/python", "-c", WRITE_A_NAN).endswith("/trainrules/bin/rules\n")
    report = json.loads(system.run("/venv/bin/rules", "run", "logs", "--format=json", status=1))
    assert [(alert["rule"], alert["step"]) for alert in report["alerts"]] == [("non_finite", 2)]
    # A reader that leaves early must end the program quietly, as it does without the launcher.
    pipe = 'rules dump demo/run | true; echo "${PIPESTATUS[0]}"'
    assert system.run("bash", "-c", pipe, path="/venv/bin") == "141\n"


def test_packages_carry_notices_for_what_they_bundle():
    with tarfile.open(package("*.tar.gz")) as tarball, zipfile.ZipFile(package("*.whl")) as wheel:
        listings = [tarball.getnames(), wheel.namelist()]
    listings.append(run("dpkg-deb", "--contents", package("*.deb")).split())
    for listing in listings:
        notices = " ".join(name for name in listing if "/licenses/" in name)
        for project in ("boost", "eigen", "fast-float", "fmt", "highway", "isal", "protozero"):
            assert re.search(rf"/[^/ ]*{project}[^/ ]*\.txt", notices), project
        for name in ("simdjson.txt", "sqlite3.txt", "yaml-cpp.txt", "common-licenses/Apache-2.0"):
            assert name in notices
        assert "googletest" not in notices


def test_pip_install_from_git(tmp_path, expected):
    """Compiling takes minutes, so pip gets the finished build, behind an overlay that spares it."""
    for folder in ("upper", "work"):
        (tmp_path / folder).mkdir()
    layers = f"lowerdir={BUILD},upperdir={tmp_path}/upper,workdir={tmp_path}/work"
    mount = 'mount -t overlay overlay -o "$1" "$2" && shift 2 && exec "$@"'
    over_build = ("unshare", "--mount", "sh", "-c", mount, "sh", layers, BUILD)
    venv = tmp_path / "venv"
    run(sys.executable, "-m", "venv", "--without-pip", venv)
    run(
        *over_build,
        *(sys.executable, "-m", "pip", "--python", venv / "bin/python", "install", "--no-deps"),
        f"--config-settings=cmake.source-dir={ROOT}",
        f"--config-settings=build-dir={BUILD}",
        f"git+{ROOT.as_uri()}",
    )
    assert judge_demo(venv / "bin/rules") == expected
    assert (venv / "share/man/man1/rules.1").exists()
    assert not list(venv.rglob("*.a"))


def test_cmake_install(prefix, expected):
    assert judge_demo(prefix / "bin/rules") == expected


def test_find_package(prefix, tmp_path):
    for file in prefix.rglob("*.cmake"):
        assert str(ROOT) not in file.read_text(), file
    run("cp", "-r", ROOT / "examples/embed", tmp_path)
    run(
        "cmake",
        "-GNinja",
        "-S",
        "embed",
        "-B",
        "out",
        f"-DCMAKE_PREFIX_PATH={prefix}",
        cwd=tmp_path,
    )
    run("cmake", "--build", tmp_path / "out")
    program = tmp_path / "out/judge_losses"
    assert run(program, input="2\n1.5\n1\n") == ""
    alerts = run(program, input="2\n150\nnan\n", status=1).splitlines()
    assert alerts[0] == "loss_too_high at step 1: train/loss is 150"
    assert alerts[1].startswith("non_finite at step 2: ")
