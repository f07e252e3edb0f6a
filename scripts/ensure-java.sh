#!/bin/sh
# Make sure that Spark will find Java 17 to 21: find one, install one where that needs no password, or else say how.
# Usage: ensure-java.sh VENV. ravenry uses VENV/java when the usual Java is missing or does not suit Spark.
set -u
own="$1/java"
folders="${JVM_FOLDERS:-/usr/lib/jvm /Library/Java/JavaVirtualMachines}"

suits() {
    version=$("$1" -version 2>&1 | sed -n 's/.*version "\([0-9]*\).*/\1/p' | head -n 1)
    [ "${version:-0}" -ge 17 ] && [ "$version" -le 21 ]
}
has() { command -v "$1" >/dev/null 2>&1; }
found() {
    suits "${JAVA_HOME:+$JAVA_HOME/bin/}java" || suits "$own/bin/java" && return
    for folder in $folders; do
        for home in "$folder"/* "$folder"/*/Contents/Home; do
            suits "$home/bin/java" && ln -sfn "$home" "$own" && return
        done
    done
    return 1
}

mkdir -p "$1"
found && exit 0

echo "Spark needs Java 17 to 21. Trying to install it." >&2
if has apt-get; then
    command="apt-get update -qq && { apt-get install -y -qq openjdk-17-jre-headless || apt-get install -y -qq openjdk-21-jre-headless; }"
elif has dnf; then
    command="dnf install -y -q java-21-openjdk-headless || dnf install -y -q java-17-openjdk-headless"
elif has pacman; then
    command="pacman -S --noconfirm --needed jre17-openjdk-headless"
else
    command=""
fi
if [ -n "$command" ]; then
    if [ "$(id -u)" = 0 ]; then sh -c "$command"; elif has sudo; then sudo -n sh -c "$command" 2>/dev/null; fi
    found && exit 0
fi
if has brew && brew install openjdk@17; then
    ln -sfn "$(brew --prefix openjdk@17)" "$own"
    suits "$own/bin/java" && exit 0
fi
for conda in micromamba mamba conda; do
    if has $conda && $conda create -y -q -p "$(cd "$1" && pwd)/conda-java" --override-channels -c conda-forge openjdk=17; then
        ln -sfn conda-java/lib/jvm "$own"
        suits "$own/bin/java" && exit 0
    fi
done

if [ -n "$command" ]; then
    echo "Could not install Java. Run: sudo sh -c '$command'" >&2
else
    echo "Could not install Java. Run: brew install openjdk@17 (or get it from https://adoptium.net)" >&2
fi
exit 1
