rule: tfprof/operation
tests:
  - name: fires on unfused batch normalisation
    series:
      tfprof/unfused_batch_norm_ops: {value: [12], collections: [tfprof]}
    expect: [{severity: info, message: 12 separate operations}]
  - name: fires on NHWC on a GPU
    series:
      tfprof/unfused_batch_norm_ops: {value: [0], collections: [tfprof]}
      tfprof/nhwc_ops_on_gpu: {value: [3], collections: [tfprof]}
    expect: [{message: NHWC}]
  - name: is quiet with neither
    series:
      tfprof/unfused_batch_norm_ops: {value: [0], collections: [tfprof]}
      tfprof/nhwc_ops_on_gpu: {value: [0], collections: [tfprof]}
    expect: []
