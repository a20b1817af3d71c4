# shellcheck shell=bash
# Sourced by every script: strict mode, the checkout as working directory, and
# the means to get Python, uv and a virtual environment.

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."

TOOLS=$PWD/.tools
# Tests start hundreds of processes, and each would compile the same files again.
unset PYTHONDONTWRITEBYTECODE
# Supported besides the release in .venv. Each has its pins in requirements/.
OLDER_RELEASES=(2026.8 2026.10)

say() { printf '==> %s\n' "$*" >&2; }
die() { printf 'error: %s\n' "$*" >&2; exit 1; }
have() { command -v "$1" >/dev/null; }

# Home Assistant needs 3.14.2, and the pins in requirements/ are for 3.14.
is_suitable() {
  "$1" -c 'import sys; sys.exit(not (3, 14, 2) <= sys.version_info < (3, 15))' 2>/dev/null
}

# Sets PYTHON to an interpreter that is already on this machine, or fails.
find_python() {
  local candidate
  for candidate in "${PYTHON:-}" "$TOOLS/python/bin/python" "$TOOLS"/uv-python/*/bin/python3.14 \
    python3.14 python3 python "$(have uv && uv python find --system 3.14 2>/dev/null)"; do
    if is_suitable "$candidate"; then
      PYTHON=$(command -v "$candidate")
      return
    fi
  done
  return 1
}

# Sets UV, installing it with the pip of the interpreter $1 if there is none.
need_uv() {
  UV=$(command -v uv) && return
  UV=$TOOLS/uv/bin/uv
  "$UV" --version >/dev/null 2>&1 && return
  say "Installing uv into .tools/uv"
  "$1" -m venv --clear "$TOOLS/uv" &&
    "$TOOLS/uv/bin/python" -m pip install --quiet --disable-pip-version-check \
      "$(grep -o '^uv==[^ ]*' requirements/dev.txt)"
}

python_from_uv() {
  need_uv python3 && say "Getting Python 3.14 with uv" &&
    "$UV" python install --no-bin --install-dir "$TOOLS/uv-python" '>=3.14.2,<3.15'
}

python_from_conda() {
  have "$1" && say "Getting Python 3.14 with $1" && rm -rf "$TOOLS/python" &&
    "$1" create --yes --quiet --prefix "$TOOLS/python" \
      --override-channels --channel conda-forge 'python>=3.14.2,<3.15' pip >&2
}

# Sets PYTHON. Installers that are present are tried before uv is fetched.
need_python() {
  find_python && return
  have uv && python_from_uv && find_python && return
  local installer
  for installer in micromamba mamba conda; do
    python_from_conda "$installer" && find_python && return
  done
  ! have uv && have python3 && python_from_uv && find_python && return
  die "Found no Python 3.14.2 or later 3.14, and could not get one with uv, micromamba" \
    "or conda. Install one of these, or set PYTHON to an interpreter."
}

# Sets UV, and makes the virtual environment $1 unless it works.
need_venv() {
  if is_suitable "$1/bin/python"; then
    PYTHON=$1/bin/python
  else
    need_python
  fi
  need_uv "$PYTHON" || die "Could not install uv. Install it and put it on PATH."
  [[ $PYTHON == "$1/bin/python" ]] || "$UV" venv --quiet --clear --python "$PYTHON" "$1"
}

# `refresh_venv VENV INSTALL FILE...` calls the function INSTALL unless it has
# succeeded for this folder with these files. An environment cannot be moved.
refresh_venv() {
  local venv=$1 install=$2 stamp
  shift 2
  stamp=$({ pwd; cat "$@"; } | cksum)
  if [[ $(cat "$venv/.stamp" 2>/dev/null) != "$stamp" || ! -x $venv/bin/python ]]; then
    [[ ! -e $venv/.stamp ]] || rm -rf "$venv"
    need_venv "$venv"
    "$install"
    echo "$stamp" >"$venv/.stamp"
  fi
}

# Fills the virtual environment $1 with the pinned packages and this checkout's own.
install_project() {
  say "Installing Home Assistant and the tools into ${1#"$PWD"/}"
  # Without bytecode, every process of a first test run compiles Home Assistant.
  "$UV" pip sync --quiet --python "$1" --compile-bytecode requirements/dev.txt
  install_checkout "$1"
  # The tests make more environments without a network, from what this leaves in uv's cache.
  "$1/bin/python" -c 'from sandbox_client.launch.remote.updating.installation import default_requirements
print("hatchling", "homeassistant", "protobuf", "psutil", *default_requirements(), sep="\n")' |
    "$UV" pip compile --quiet --python "$1" --constraint requirements/dev.txt - >/dev/null
}

# Adds this checkout's packages to the virtual environment $1.
install_checkout() {
  # No index is consulted, so nothing else that has one of our names is fetched.
  local package editables=()
  for package in packages/*/; do editables+=(--editable "$package"); done
  "$UV" pip install --quiet --python "$1" --no-index --no-build-isolation "${editables[@]}"
}

# Sets SCRATCH to a folder that is removed when the script ends.
need_scratch() {
  SCRATCH=$(mktemp -d)
  trap 'rm -rf "$SCRATCH"' EXIT
}

# `exec_in_network SETUP COMMAND...` becomes the command, as root of a network namespace
# that the shell commands in SETUP have set up. There, homes reach neither the internet
# nor the devices around them. Returns only if this machine cannot make one.
exec_in_network() {
  local unshare setup="PATH=\$PATH:/usr/sbin:/sbin; ip link set lo up && $1"
  shift
  for unshare in "unshare --net" "unshare --net --map-root-user"; do
    if $unshare sh -c "$setup" 2>/dev/null; then
      exec $unshare sh -c "($setup) && exec \"\$@\"" sh "$@"
    fi
  done
}

# The same with loopback alone. Zeroconf needs a multicast route to start.
exec_in_own_network() { exec_in_network 'ip route add 224.0.0.0/4 dev lo' "$@"; }

# The same with an interface such as a home has, whose cable ends in the namespace.
# Its addresses are fixed, so that they are the same each time, and usable at once.
exec_in_own_lan() {
  exec_in_network 'ip -batch scripts/lib/lan.ip' "$@"
}
