"""The wheel's `rules` command: it becomes the program that lies inside the package."""

import os
import signal
import sys
from pathlib import Path

import trainrules


def main() -> None:
    # Not find_program(), which can find this very command.
    for folder in trainrules.__path__:
        program = Path(folder, "bin", "rules")
        if not program.exists():
            continue
        # Python ignores these, and the program and its children would inherit that.
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
        os.execv(program, [str(program), *sys.argv[1:]])
    print(
        f"rules: error: {trainrules.__path__[0]} lacks bin/rules; is another copy of the package "
        "on PYTHONPATH?",
        file=sys.stderr,
    )
    sys.exit(3)  # Could not judge. Status 1 would mean an alert.
