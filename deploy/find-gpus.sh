#!/bin/sh
# Spark's discovery script: print this machine's GPUs, by number.
set -eu
numbers=$(nvidia-smi --query-gpu=index --format=csv,noheader)
printf '{"name": "gpu", "addresses": [%s]}\n' "$(echo "$numbers" | sed '/^$/d; s/.*/"&"/' | paste -s -d , -)"
