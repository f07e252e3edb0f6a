#!/bin/sh
# Make sure that spaCy's English model is installed: by spaCy's own download, or else from conda-forge.
# Usage: ensure-spacy-model.sh VENV
set -u
python="${1:?Usage: ensure-spacy-model.sh VENV}/bin/python"
model=en_core_web_sm

installed() { "$python" -c "import importlib.util, sys; sys.exit(not importlib.util.find_spec('$model'))"; }

installed && exit 0
echo "Installing spaCy's English model, $model." >&2
"$python" -m spacy download "$model" --quiet >/dev/null 2>&1 && installed && exit 0

echo "spaCy's own download failed. Trying conda-forge." >&2
series=$("$python" -c "import importlib.metadata as m; print('.'.join(m.version('spacy').split('.')[:2]))") || exit 1
packages=$("$python" -c "import sysconfig; print(sysconfig.get_path('purelib'))")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
for conda in micromamba mamba conda; do
    command -v $conda >/dev/null 2>&1 || continue
    $conda create -y -q -p "$scratch/$conda" --no-deps --override-channels -c conda-forge \
        "spacy-model-$model=$series" >&2 || continue
    find "$scratch/$conda" -type d \( -name "$model" -o -name "$model-*-info" \) -prune -exec cp -RL {} "$packages" \;
    installed && exit 0
done

echo "Could not install $model. Run: $python -m spacy download $model" >&2
echo "Where that cannot connect, install micromamba or conda and run this again." >&2
exit 1
