# run.sh uses this. When train.py diverges, the watcher asks it for a checkpoint and then stops it.
version: 1
actions:
  - signal: {pid_file: "${EXAMPLE_FOLDER}/trainer.pid", checkpoint_signal: USR1, grace: 1s}
