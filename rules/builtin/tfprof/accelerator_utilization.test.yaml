rule: tfprof/accelerator_utilization
tests:
  - name: fires on the GPU that works for 40% of the step
    steps: 1
    series:
      tfprof/accelerator_share: {value: "if(device == 1, 0.4, 0.9)", devices: 2, collections: [tfprof]}
    expect: [{severity: info, message: GPU 1 runs kernels for only 40%}]
  - name: is quiet at half
    series:
      tfprof/accelerator_share: {value: [0.5], devices: 1, collections: [tfprof]}
    expect: []
