name: tfprof/accelerator_utilization
description: >
  tfprof's AcceleratorUtilizationChecker: between its first and its last kernel of a traced step, a
  GPU runs kernels for under half of the time.
needs: >
  Trace a Session.run of TensorFlow 1 with tf.compat.v1.profiler, or save its RunMetadata.
look_alikes: >
  The first traced step is far slower than later ones, so only a file's last step is judged.
params:
  threshold: {default: 0.5, description: The least share of that time that kernels should fill.}
select: {collection: tfprof, name: tfprof/accelerator_share}
when: value < threshold
severity: info
message: "GPU {device} runs kernels for only {value:.0%} of the traced step"
advice: >-
  Look for operations that are placed on the CPU between the GPU's, and for many small kernels:
  rules profile --view op. Larger batches and XLA help with the second.
