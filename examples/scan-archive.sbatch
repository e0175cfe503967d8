#!/bin/bash
# Diagnoses an archive of logs in shares, one for each task of a Slurm array.
#
#   sbatch --wait scan-archive.sbatch /archive/logs results
#   logwatch report results --since all
#
# For more shares, give --array=0-63. To repeat some, keep the number: SHARDS=64 sbatch --array=5,17 ...
#SBATCH --job-name=scan-archive
#SBATCH --array=0-7
#SBATCH --cpus-per-task=2
#SBATCH --time=1:00:00
set -eu

archive=$1
results=$2
shard=$SLURM_ARRAY_TASK_ID
mkdir -p "$results"

# Status 1 means that a run in the archive failed, which is what we are looking for.
logwatch scan --runs --format json --shard "$shard/${SHARDS:-$SLURM_ARRAY_TASK_COUNT}" -- "$archive" \
    >"$results/runs-$shard.jsonl" || [ $? -eq 1 ]
