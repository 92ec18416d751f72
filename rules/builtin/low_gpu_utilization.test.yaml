rule: low_gpu_utilization
tests:
  - name: fires on a held GPU that stays at 30%
    steps: 400
    series:
      utilization.gpu: {value: 30 + 3 * noise, devices: 1, has_steps: false}
      memory.used: {value: 9000, devices: 1, has_steps: false}
    expect: [{message: is underused, severity: warning}]
  - name: fires on a GPU that works in bursts
    steps: 400
    series:
      utilization.gpu: {value: "if(step % 5 == 0, 100, 2)", devices: 1, has_steps: false}
    expect: [{message: works only in bursts}]
  - name: is quiet at 75%, with a slow start, a pause and a spare GPU
    steps: 2000
    series:
      utilization.gpu:
        value: if(device == 1 or step < 120 or (step > 900 and step < 1100), 0, 75 + 3 * noise)
        devices: 2
        has_steps: false
      memory.used: {value: "if(device == 1, 4, 9000)", devices: 2, has_steps: false}
    expect: []
