#!/bin/bash
# Runs one cell. To repeat it: bash run.sh NEW_EVENTS.jsonl
set -e
trap 'exit 127' EXIT
cell=$(cd "$(dirname "$0")" && pwd)
events=$(realpath "${1:?name a file for the events}")
source /usr/local/share/cnnbench/toolchain.bash
clear_threads
note_workers
set_threads "$events" OMP_NUM_THREADS=2 OMP_PROC_BIND=close 'OMP_PLACES={0},{1}'
worker=$(find_worker /usr/local/bin/cnnbench-worker)
exec -- "$worker" "$cell/job.json" "$events"
