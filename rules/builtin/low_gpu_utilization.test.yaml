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
  - name: notices a profiled GPU that is busy only with waiting in collectives
    steps: 3
    series:
      profile/busy: 0.095
      profile/compute: 0.03
      profile/exposed_communication: 0.065
      profile/copy: 0
      profile/step_time: 0.1
    expect: [{step: 1, severity: info, message: "30% of a 100.0 ms step (collectives 65%"}]
  - name: is quiet on a profile whose first step warms up
    steps: 4
    series: {profile/compute: 0.08, profile/step_time: "if(step == 0, 1, 0.1)"}
    expect: []
