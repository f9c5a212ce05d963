#!/usr/bin/env bash
# Start a private Docker engine, make the images that the tests use, and print the variables to export.
# Run as root, as often as you like:  eval "$(.ci/docker.sh)"
set -euo pipefail

state=${1:-/tmp/arc-docker}
repository=$(cd "$(dirname "$0")/.." && pwd)
base=arc-test-base
image=arc-test-ml
export DOCKER_HOST=unix://$state/docker.sock

start_engine() {
  # Without a bridge or firewall rules, the engine leaves the host's network alone.
  setsid dockerd --host "$DOCKER_HOST" --data-root "$state/data" --exec-root "$state/exec" --pidfile "$state/pid" \
    --bridge none --iptables=false --ip-forward=false --ip-masq=false >"$state/log" 2>&1 </dev/null 9>&- &
  for _ in $(seq 60); do
    docker info >/dev/null 2>&1 && return
    sleep 1
  done
  echo "The Docker engine did not start:"
  tail "$state/log"
  return 1
}

make_base() {
  local tree=$state/base
  rm -rf "$tree"
  debootstrap --variant=minbase --include=python3,python3-venv,ca-certificates,libgomp1 bookworm "$tree"
  # Containers trust the authorities that the host trusts.
  cp /etc/ssl/certs/ca-certificates.crt "$tree/etc/ssl/certs/"
  tar -C "$tree" -c . | docker import \
    --change 'ENV PATH=/usr/local/bin:/usr/bin:/bin PIP_CERT=/etc/ssl/certs/ca-certificates.crt' - "$base"
  rm -rf "$tree"
}

make_image() {
  docker build --network host --tag "$image" --build-arg "BASE_IMAGE=$base" \
    --build-arg "PACKAGES=numpy scipy pandas scikit-learn matplotlib" - <"$repository/templates/images/python.Dockerfile"
}

mkdir -p "$state"
{
  flock 9
  docker info >/dev/null 2>&1 || start_engine
  docker image inspect "$base" >/dev/null 2>&1 || make_base
  make_image # at once from Docker's cache, unless the recipe has changed
} >&2 9>"$state/lock"

echo "export DOCKER_HOST=$DOCKER_HOST ARC_TEST_BASE_IMAGE=$base ARC_TEST_IMAGE=$image"
