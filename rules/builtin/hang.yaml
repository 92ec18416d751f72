name: hang
description: >
  No new step has been logged for much longer than this job has ever paused.
needs: >
  A job that is still running, under `rules watch`.
look_alikes: >
  Evaluations, checkpoints and writers that buffer are learned as the job's own pauses, and a job
  gets longer until it has shown them. A job that ends without a sign looks the same as one that
  hangs: give --pid or --done-file. One whose learning rate had run out is only noted.
params:
  min_seconds:
    default: 300
    description: >
      The shortest silence that is a hang. It is three times that before the first evaluation, and
      twelve times before the third logged step.
  factor:
    default: 5
    description: How many times the longest earlier pause the silence must last.
select: {collection: clock, name: clock/seconds_without_step}
with:
  pause: {name: clock/longest_pause, same: []}
  evaluated: {name: clock/has_evaluated, same: []}
  behind: {name: clock/steps_behind, same: []}
  rate: {name: clock/learning_rate_share, same: []}
let:
  limit: >-
    coalesce(greatest(factor * pause.value, if(evaluated.value == 1, 1, 3) * min_seconds),
             12 * min_seconds)
  run_out: coalesce(rate.value < 0.001, false)
onset: value > 0
show: value
message: >-
  no new step for {value:.0f} s, since step {step:d}{if(behind.value > 0, "; ", "")}{worker}{
  if(behind.value > 0, " is furthest behind", "")}
advice: >-
  A GPU at 100% can be a collective that waits for one rank. Run py-spy dump on each rank, the one
  furthest behind first, and look for a rank that has died, took another branch or ran out of data.
  Otherwise look for a stuck data loader or a full disk.
cases:
  - when: value > limit and not run_out
    severity: critical
  - when: value > limit and run_out
    severity: info
