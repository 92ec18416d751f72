name: incomplete_run
description: >
  The run ends before those of the baseline do, or lacks a series that they all have.
needs: >
  A baseline.
look_alikes: >
  Early stopping ends a good run sooner: lower `min_share`. A series that was renamed on purpose calls
  for a new baseline.
params:
  min_share:
    default: 0.95
    description: The share of the steps of the baseline's shortest run that this one must reach.
select: {name: "*"}
at: end
show: value
cases:
  - select: {collection: [losses, metrics]}
    let:
      reach: step + coalesce(step - previous(step), 0)  # It may be logged less often now.
    when: reach < min_share * baseline.last_step
    message: "{name} ends at step {step:d}, and in the baseline at {baseline.last_step:d}"
    advice: >-
      The job may have crashed or met a time limit: read the end of its output. The other gates have
      compared only the steps that it has.
  - select: {collection: [losses, metrics], kind: scalar}
    when: >-
      if(known(baseline.last_step), not finite
         and coalesce(last(if(finite, step)) < min_share * baseline.last_step, true))
    message: "{name} ends in {value}, and the baseline has numbers up to step {baseline.last_step:d}"
    advice: No gate can hold what is not a number. Look at the code that works it out.
  - select:
      except:
        - {name: "profile/*", except: {name: [profile/step_time, "profile/*_total"]}}
        - {collection: telemetry, except: {collection: [gpu_memory_used, gpu_memory_allocated]}}
    when: baseline.missing
    message: "the baseline has {name}, and this run does not"
    advice: >-
      No gate can hold a series that is not logged. Log it again, or make a new baseline if it was
      renamed or dropped on purpose.
caused_by: [non_finite]
