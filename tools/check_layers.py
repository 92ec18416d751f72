"""Fails if a C++ file includes a header from a folder that its own folder may not use."""

import sys
from pathlib import Path

from tidy import INCLUDE

MAY_USE: dict[str, set[str]] = {
    "model": set(),
    "net": {"model"},
    "readers": {"model", "net"},
    "collectors": {"model", "net", "readers"},
    "engine": {"model"},
    "outputs": {"model", "net"},
    "cli": {"model", "net", "readers", "collectors", "engine", "outputs"},
}


def violations(path: Path) -> list[str]:
    layer = path.parts[0]
    if layer not in MAY_USE:
        return []
    allowed = MAY_USE[layer] | {layer}
    return [
        f"{path}: {layer}/ may not include {header}"
        for header in INCLUDE.findall(path.read_text())
        if Path(header).parts[0] not in allowed
    ]


if __name__ == "__main__":
    sys.exit("\n".join(line for name in sys.argv[1:] for line in violations(Path(name))) or 0)
