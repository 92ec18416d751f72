name: sagemaker/stalled_training
description: SageMaker's StalledTrainingRule. No new data for the threshold.
needs: >
  A job that is still running, under `rules watch` or `rules exec`.
look_alikes: A job that saves less often than the threshold, or that has ended without a sign.
params:
  threshold:
    default: 1800
    description: The seconds without new data.
select: {collection: clock, name: clock/seconds_without_data}
when: value > threshold
show: value
message: "nothing has been written for {value:.0f} s, since step {step:d}"
advice: Check that the job is still running. To stop it on this alert, give the config an action.
