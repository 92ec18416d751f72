rule: sagemaker/batch_size
tests:
  - name: fires when all three are at 60%
    steps: 1100
    series:
      cpu_percent: 60
      memory.total: {value: 1000, devices: 1}
      memory.used: {value: 600, devices: 1}
      utilization.gpu: {value: 60, devices: 1}
    expect: [{step: 1000}]
  - name: is quiet with the memory at 75%
    steps: 1100
    series:
      cpu_percent: 60
      memory.total: {value: 1000, devices: 1}
      memory.used: {value: 750, devices: 1}
      utilization.gpu: {value: 60, devices: 1}
    expect: []
