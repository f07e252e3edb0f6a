#!/bin/sh
# Put what `make test-cluster` needs for S3 into VENV/cluster: Hadoop's S3A jars from Maven, and SeaweedFS from conda-forge.
# Usage: ensure-cluster-tools.sh VENV
set -eu
venv=$(cd "${1:?Usage: ensure-cluster-tools.sh VENV}" && pwd)
tools=$venv/cluster
python=$venv/bin/python
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
mkdir -p "$tools"

jars=$("$python" -c 'import importlib.util as u; print(u.find_spec("pyspark").submodule_search_locations[0])')/jars
hadoop=$(basename "$jars"/hadoop-client-api-*.jar .jar | sed 's/.*-//')
if [ ! -f "$tools/jars/hadoop-aws-$hadoop.jar" ]; then
    echo "Fetching hadoop-aws $hadoop and the AWS SDK (0.6 GB)." >&2
    java=${JAVA_HOME:-$venv/java}/bin/java
    [ -x "$java" ] || java=java
    "$java" -jar "$jars"/ivy-*.jar -error -cache "$scratch/ivy" -confs default -cachepath "$scratch/path" \
        -dependency org.apache.hadoop hadoop-aws "$hadoop" >"$scratch/log" 2>&1 || { tail "$scratch/log" >&2; exit 1; }
    mkdir "$scratch/jars"
    tr : '\n' <"$scratch/path" | while read -r jar; do mv "$jar" "$scratch/jars"; done
    rm -rf "$tools/jars"
    mv "$scratch/jars" "$tools/jars"
fi

[ -x "$tools/seaweedfs/bin/weed" ] && exit 0
echo "Installing SeaweedFS from conda-forge." >&2
for conda in micromamba mamba conda; do
    command -v $conda >/dev/null 2>&1 || continue
    $conda create -y -q -p "$tools/seaweedfs" --override-channels -c conda-forge seaweedfs >&2 && exit 0
done
# With no conda on the machine, use the conda project's client library.
"$python" -m pip install --quiet --target "$scratch/client" py-rattler
PYTHONPATH=$scratch/client "$python" - "$tools/seaweedfs" <<'EOF' || true
import asyncio, os, sys
import rattler

async def main():
    records = await rattler.solve(["conda-forge"], ["seaweedfs"], virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(records, sys.argv[1], show_progress=False)

asyncio.run(main())
os._exit(0)  # its threads can crash the interpreter as that shuts down
EOF
[ -x "$tools/seaweedfs/bin/weed" ] && exit 0
echo "Could not install SeaweedFS. Install micromamba or conda, and run this again." >&2
exit 1
