name: tfprof/operation
description: >
  tfprof's OperationChecker: the graph uses an operation of which there is a faster form.
needs: >
  Trace a Session.run of TensorFlow 1 with tf.compat.v1.profiler, or save its RunMetadata.
look_alikes: >
  A graph that has any fused batch normalisation is not asked for more. In float16, tensor cores
  are fastest with NHWC, and the advice on the format does not hold.
select: {collection: tfprof}
when: value > 0
severity: info
cases:
  - select: {name: tfprof/unfused_batch_norm_ops}
    message: "Batch normalisation is built from {value:d} separate operations"
    advice: Use FusedBatchNorm, by passing fused=True to the layer.
  - select: {name: tfprof/nhwc_ops_on_gpu}
    message: "Operations on a GPU use the format NHWC ({value:d} of them)"
    advice: In float32, cuDNN is faster with NCHW. Try data_format="channels_first".
