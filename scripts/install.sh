#!/bin/sh
# Install this checkout, editable and with one extra, into a virtual environment.
# Usage: install.sh VENV EXTRA
set -eu
python=$1/bin/python
set -- --quiet --editable ".[$2]"

# The pins were resolved on Python 3.11, and some of them do not exist for 3.10.
if "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))'; then
    set -- "$@" --constraint constraints.txt
fi

# uv is several times as quick as pip, but it does not read pip's settings, so it is not used beside a mirror.
if ! "$python" -m pip config list | grep -qE 'index|proxy' && "$python" -m pip install --quiet uv; then
    # It trusts the system's certificates, as pip does. A variable that another uv does not know is ignored, unlike a flag.
    UV_SYSTEM_CERTS=1 "$python" -m uv pip install --python "$python" --compile-bytecode "$@" && exit 0
    echo "uv could not install it. Trying pip." >&2
fi
"$python" -m pip install "$@"
