#!/bin/sh
# Put what `make test-llama` needs into VENV/llama: llama.cpp's server from conda-forge, and a small chat model for it.
# Usage: ensure-llama.sh VENV
set -eu
venv=$(cd "${1:?Usage: ensure-llama.sh VENV}" && pwd)
tools=$venv/llama
python=$venv/bin/python
scripts=$(dirname "$0")
model=SmolLM2-135M-Instruct
mkdir -p "$tools"

[ -x "$tools/server/bin/llama-server" ] || sh "$scripts/install-from-conda.sh" "$python" "$tools/server" 'llama.cpp=*=cpu*'
[ -f "$tools/$model.gguf" ] && exit 0

echo "Converting $model to GGUF." >&2
scratch=$(mktemp -d -p "$tools")
trap 'rm -rf "$scratch"' EXIT
"$python" -m pip install --quiet --no-deps --target "$scratch" gguf
PYTHONPATH=$scratch "$python" "$scripts/make_gguf.py" "HuggingFaceTB/$model" "$scratch/$model.gguf"
mv "$scratch/$model.gguf" "$tools"
