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

[ -x "$tools/seaweedfs/bin/weed" ] || sh "$(dirname "$0")/install-from-conda.sh" "$python" "$tools/seaweedfs" seaweedfs
