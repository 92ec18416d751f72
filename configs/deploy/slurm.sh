#!/usr/bin/env bash
# A Slurm job with the watcher beside it. From a folder that holds watch.yaml:
#   SLACK_WEBHOOK=URL sbatch slurm.sh
#SBATCH --job-name=train
#SBATCH --nodes=1
#SBATCH --gpus-per-node=8
#SBATCH --exclusive
#SBATCH --time=24:00:00
#SBATCH --signal=USR1@120
set -euo pipefail

# A requeued job keeps its id, and so its logs and the record of what was sent.
export JOB=$SLURM_JOB_NAME-$SLURM_JOB_ID
logs=runs/$JOB

# A config that cannot work should end the job now, and not leave it unwatched.
: "${SLACK_WEBHOOK:?give the URL of a Slack webhook}"
rules list --config watch.yaml >/dev/null

# In the batch shell and not as a step, so it takes none of the steps' resources.
rules watch --config watch.yaml "$logs" --state "state/$JOB" --listen 0.0.0.0:9464 &
watcher=$!

# At the time limit all get SIGTERM. The shell stays until the watcher has sent what it has.
trap : TERM
status=0
srun python train.py --logdir "$logs" || status=$?

kill -TERM "$watcher" 2>/dev/null || true
wait "$watcher" || echo "rules watch ended with status $?" >&2
exit "$status"
