name: sagemaker/step_outlier
description: >
  SageMaker's StepOutlier: too many steps so far took unusually long or short.
needs: >
  Log the duration of each step: writer.add_scalar("step_time", seconds, step).
look_alikes: >
  The count never falls, so it fires on nearly any run that is long enough. step_outlier does not.
params:
  stddev:
    default: 3
    description: An outlier is this many standard deviations from the mean so far.
  n_outliers: {default: 10, description: The outliers allowed.}
  mode: {default: [train, eval], description: The modes to judge.}
select: {collection: step_time, mode: $mode}
let:
  outliers: count(abs(value - mean(value, so_far)) > stddev * std(value, so_far), so_far, at_least=11)
when: outliers > n_outliers
show: value
message: "{name} has been over {stddev} standard deviations from its mean {outliers:d} times"
advice: >-
  Match the slow steps with the loader, checkpoints, logging and recompiles.
