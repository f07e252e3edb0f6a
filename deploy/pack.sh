#!/bin/sh
# Pack ravenry and its dependencies for deploy/submit.sh: the folder DIR for the driver, and DIR.tar.gz for executors.
#
# Usage: deploy/pack.sh [--out DIR] [--extras LIST] [PIP ARGUMENT...]
#   --out DIR       Default: dist/environment
#   --extras LIST   Such as models,syntax. Leave out spark: the cluster has its own.
#   PIP ARGUMENT    More to install, or options. --no-deps packs ravenry alone, for nodes that have the rest.
#
# The interpreter is not packed. Run this on the nodes' kind of system, with their version of Python in $PYTHON.
set -eu
source=$(cd "$(dirname "$0")/.." && pwd)
python=${PYTHON:-python3}
out=$source/dist/environment
extras=""
while [ $# -gt 0 ]; do
    case $1 in
        --out) out=${2:?--out needs a folder}; shift 2 ;;
        --extras) extras="[${2:?--extras needs a list}]"; shift 2 ;;
        -h | --help) sed -n '2,/^set /s/^# \{0,1\}//p' "$0"; exit 0 ;;
        *) break ;;
    esac
done
out=${out%/}
if [ -e "$out" ] && [ ! -d "$out/packages/ravenry" ] && [ -n "$(ls -A "$out")" ]; then
    echo "$out is not a packed environment, so it will not be replaced. Choose another --out." >&2
    exit 2
fi

mkdir -p "$(dirname "$out")"
scratch=$(mktemp -d "$out.XXXXXX")
trap 'rm -rf "$scratch"' EXIT
draft=$scratch/environment
mkdir -p "$draft/bin"
"$python" -m pip install --quiet --no-warn-conflicts --target "$draft/packages" "$source$extras" "$@"

interpreter=$("$python" -c 'import sys; print("python%d.%d" % sys.version_info[:2])')
cat >"$draft/bin/python" <<EOF
#!/bin/sh
# This machine's $interpreter, with the packed packages first on its path.
packages=\$(cd "\$(dirname "\$0")/../packages" && pwd)
PYTHONPATH=\$packages\${PYTHONPATH:+:\$PYTHONPATH} exec $interpreter "\$@"
EOF
chmod +x "$draft/bin/python"

# Compile the kernels once here, and not on every executor. Numba reuses those of the checkout if they still fit.
(cd "$source/lib" && find ravenry -name '*.nb[ic]') | while read -r file; do
    [ ! -d "$draft/packages/${file%/*}" ] || cp "$source/lib/$file" "$draft/packages/$file"
done
PYTHONPATH=$draft/packages "$python" -c 'import ravenry.search.scan.warm, ravenry.books.method.matcher.warm'

tar -C "$draft" -cf "$scratch/environment.tar" .
gzip -1 "$scratch/environment.tar"
rm -rf "$out"
mv "$draft" "$out"
mv "$scratch/environment.tar.gz" "$out.tar.gz"
echo "Packed $out and $out.tar.gz. Every node needs $interpreter on its PATH."
