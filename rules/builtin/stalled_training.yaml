name: stalled_training
description: >
  The job has written nothing at all for a long time, not even at the step that it had reached.
needs: >
  A job that is still running, under `rules watch` or `rules exec`.
look_alikes: >
  A job that logs less often than the threshold is given five times its longest pause. A job that ends
  without a sign looks the same: give --pid or --done-file.
caused_by: [hang]
params:
  threshold:
    default: 1800
    description: The seconds without new data. It is four times that until the job's pace is known.
select: {collection: clock, name: clock/seconds_without_data}
with:
  pause: {name: clock/longest_pause, same: []}
  rate: {name: clock/learning_rate_share, same: []}
when: >-
  value > coalesce(greatest(threshold, 5 * pause.value), 4 * threshold)
  and not coalesce(rate.value < 0.001, false)
onset: value > 1
show: value
message: "nothing has been written for {value:.0f} s, since step {step:d}"
advice: Check that the job is still running, and that its disk is neither full nor unmounted.
