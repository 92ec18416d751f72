name: max_initialization_time
description: >
  No first step has been logged, long after the watcher started.
needs: >
  A job that is still running, under `rules watch` or `rules exec`.
look_alikes: >
  Downloading a large model, compiling it, or a first epoch that is logged only at its end can take
  longer. So can a queue, if the watcher starts before the job.
params:
  threshold:
    default: 60
    description: The minutes that start-up may take.
select: {collection: clock, name: clock/seconds_before_first_step}
when: value > 60 * threshold
onset: value > 0
show: value
message: "no step has been logged in the {value / 60:.3g} minutes since the watch began"
advice: >-
  Check that the job writes its logs where they are watched. Then look for ranks that wait for each
  other at start-up, or for a download or compilation that is stuck.
