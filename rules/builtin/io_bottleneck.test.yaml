rule: io_bottleneck
tests:
  - name: fires on a GPU that starves on I/O, and explains the low utilization
    rule: [io_bottleneck, low_gpu_utilization]
    steps: 400
    series:
      iowait_percent: {value: 40 + 5 * noise, has_steps: false}
      utilization.gpu: {value: "if(step % 4 == 0, 90, 3)", devices: 1, has_steps: false}
    expect:
      - {rule: io_bottleneck, severity: warning}
      - {rule: low_gpu_utilization, caused_by: io_bottleneck}
  - name: is quiet on little I/O wait
    steps: 400
    series:
      iowait_percent: {value: 15 + noise, has_steps: false}
      utilization.gpu: {value: 25, devices: 1, has_steps: false}
    expect: []
  - name: is quiet on a checkpoint that takes six minutes
    steps: 1800
    series:
      iowait_percent: {value: "if(step > 600 and step < 960, 60, 25)", has_steps: false}
      utilization.gpu: {value: "if(step > 600 and step < 960, 0, 95)", devices: 1, has_steps: false}
    expect: []
  - name: does not pass without readings of the host
    steps: 400
    series:
      utilization.gpu: {value: 95, devices: 1, has_steps: false}
    expect: no_data
