"""Install conda-forge packages into a prefix without a conda tool.

Usage: rattler_install.py PREFIX SPEC...
"""

import asyncio
import os
import sys
from pathlib import Path

import rattler


async def install(prefix: Path, specs: list[str]) -> None:
    # rattler removes whatever the solution lacks, so what the prefix holds is asked for again.
    present = [rattler.PrefixRecord.from_path(path) for path in prefix.glob("conda-meta/*.json")]
    records = await rattler.solve(
        ["conda-forge"],
        specs + [record.name.normalized for record in present],
        locked_packages=present,
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, prefix, show_progress=sys.stderr.isatty())


def main() -> int:
    if len(sys.argv) < 3:
        print(__doc__, file=sys.stderr)
        return 2
    try:
        asyncio.run(install(Path(sys.argv[1]), sys.argv[2:]))
    except Exception as error:  # rattler's exceptions have no common base class.
        print(f"py-rattler: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    # Skips the interpreter's shutdown, during which rattler's threads may still call into it.
    os._exit(main())
