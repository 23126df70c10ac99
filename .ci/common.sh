# Sourced by the scripts beside it. Each works in a folder of its own, outside the checkout.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export PIP_DISABLE_PIP_VERSION_CHECK=1

step() {
    printf '\n==== %s (at %s s)\n' "$1" "$SECONDS"
}

# fresh_environment [PYTHON]
fresh_environment() {
    local folder
    folder=$(mktemp -d -p "$work")
    "${1:-python3}" -m venv "$folder"
    source "$folder/bin/activate"
}

# need COMMAND DEBIAN_PACKAGE
need() {
    command -v "$1" >/dev/null || { apt-get update -qq && apt-get install -y -qq "$2"; }
}
