#!/bin/sh
# Install one package of conda-forge into a folder of its own.
# Usage: install-from-conda.sh PYTHON FOLDER PACKAGE
set -eu
python=$1 folder=$2 package=${3:?Usage: install-from-conda.sh PYTHON FOLDER PACKAGE}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

echo "Installing $package from conda-forge." >&2
for conda in micromamba mamba conda; do
    command -v $conda >/dev/null 2>&1 || continue
    $conda create -y -q -p "$folder" --override-channels -c conda-forge "$package" >&2 && exit 0
done
# With no conda on the machine, use the conda project's client library.
"$python" -m pip install --quiet --target "$scratch/client" py-rattler
PYTHONPATH=$scratch/client "$python" - "$folder" "$package" <<'END' && exit 0
import asyncio, os, sys
import rattler

async def main():
    records = await rattler.solve(["conda-forge"], [sys.argv[2]], virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(records, sys.argv[1], show_progress=False)

asyncio.run(main())
os._exit(0)  # its threads can crash the interpreter as that shuts down
END
echo "Could not install $package. Install micromamba or conda, and run this again." >&2
exit 1
