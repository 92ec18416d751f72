rule: cpu_bottleneck
tests:
  - name: fires on a slow GPU beside full CPUs, and explains the low utilization
    rule: [cpu_bottleneck, low_gpu_utilization]
    steps: 400
    series:
      cpu_percent: {value: 97 + noise, has_steps: false}
      utilization.gpu: {value: 25 + 3 * noise, devices: 1, workers: 1, has_steps: false}
    expect:
      - {rule: cpu_bottleneck, severity: warning}
      - {rule: low_gpu_utilization, caused_by: cpu_bottleneck}
  - name: fires on MLflow's readings every 10 seconds
    steps: 60
    seconds_per_step: 10
    series:
      system/cpu_utilization_percentage: {value: 99, has_steps: false}
      utilization.gpu: {value: "if(step % 3 == 0, 95, 0)", devices: 1, has_steps: false}
    expect: [cpu_bottleneck]
  - name: is quiet while cores are free
    steps: 400
    series:
      cpu_percent: {value: 85 + noise, has_steps: false}
      utilization.gpu: {value: 25 + 3 * noise, devices: 1, has_steps: false}
    expect: []
  - name: is quiet on long work on the CPU at the start and in the middle
    steps: 2400
    series:
      cpu_percent: {value: 99, has_steps: false}
      utilization.gpu:
        value: if(step < 500 or (step > 1200 and step < 1620), 0, 92 + 2 * noise)
        devices: 1
        has_steps: false
    expect: []
  - name: does not pass on a reading that is long out of date
    steps: 900
    series:
      cpu_percent: {value: "if(step < 5, 99)", has_steps: false}
      utilization.gpu: {value: "if(step > 200, 25)", devices: 1, has_steps: false}
    expect: no_data
