# The watcher's config for compose.yaml and slurm.sh.
job: "${JOB}"
sources: [/logs]
outputs:
  - slack: {url: "${SLACK_WEBHOOK}"}
# To stop a Slurm job on a critical alert:
# actions:
#   - command: [scancel, "${SLURM_JOB_ID}"]
