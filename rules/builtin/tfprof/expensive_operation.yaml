name: tfprof/expensive_operation
description: >
  tfprof's ExpensiveOperationChecker: the three types of operation, top scopes and lines of code that
  take the most time. The alert names the first, and lists all of them as its series.
needs: >
  Trace a Session.run of TensorFlow 1 with tf.compat.v1.profiler, or save its RunMetadata.
look_alikes: >
  Something is always the most expensive, so this is no fault. A slow first step can decide it.
params:
  threshold: {default: 0, description: Only what takes over this share of the time is named.}
select: {collection: tfprof, name: "tfprof/expensive_*"}
when: value > threshold
severity: info
message: "{label} takes {value:.0%} of the time of all operations"
advice: >-
  rules profile --view op, scope or code shows the time, memory, parameters and float operations of
  each.
