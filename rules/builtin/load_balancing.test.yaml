rule: load_balancing
tests:
  - name: fires on one GPU of four at a third of the others
    steps: 400
    series:
      utilization.gpu: {value: "if(device == 2, 30, 92) + 2 * noise", devices: 4, has_steps: false}
    expect: [{severity: info, message: GPU 2 averages 30%}]
  - name: fires on a GPU whose readings start later than the others'
    steps: 600
    series:
      utilization.gpu: {value: "if(device == 0, 92, if(step > 100, 30))", devices: 2, has_steps: false}
    expect: [{message: GPU 1 averages 30%}]
  - name: is quiet on a smaller gap and on a spare GPU
    steps: 400
    series:
      utilization.gpu: {value: "if(device == 3, 0, if(device == 2, 55, 92))", devices: 4, has_steps: false}
    expect: []
  - name: has nothing to compare one GPU with
    steps: 400
    series:
      utilization.gpu: {value: 30, devices: 1, has_steps: false}
    expect: no_data
  - name: fires on a profiled GPU that computes a third as long as the others
    steps: 3
    series:
      profile/compute: {value: "if(device == 1, 0.03, 0.09)", devices: 4}
      profile/step_time: {value: 0.1, devices: 4}
    expect: [{message: "computes for 30.0 ms of each step, and the busiest for 90.0 ms"}]
  - name: is quiet on a smaller gap in a profile
    steps: 3
    series:
      profile/compute: {value: "if(device == 1, 0.06, 0.09)", devices: 4}
      profile/step_time: {value: 0.1, devices: 4}
    expect: []
