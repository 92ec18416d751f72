rule: input_bound
tests:
  - name: fires on the second step of a profile, and names what the loader did
    steps: 4
    series:
      profile/top/input: 0.3
      profile/busy: 0.05
      profile/input_wait: 0.043
      profile/step_time: 0.1
    expect:
      - step: 1
        severity: warning
        message: >-
          43% of each step waits for the data loader: this one took 100.0 ms, with 43.0 ms of waiting
          and 50.0 ms of work on the device; most to blame: profile/top/input (30%)
  - name: fires on a loader that stalls at every fourth step
    steps: 12
    series:
      profile/input_wait: if(step % 4 == 0, 0.4, 0)
      profile/step_time: if(step % 4 == 0, 0.5, 0.1)
    expect: [{step: 4}]
  - name: is quiet on an epoch's first batch
    steps: 5
    series:
      profile/input_wait: if(step == 1, 9, 0.001)
      profile/step_time: if(step == 1, 9.1, 0.1)
    expect: []
  - name: fires on a steady wait of a quarter, however few the steps
    steps: 2
    series: {profile/input_wait: 0.024, profile/step_time: 0.1}
    expect: [{message: 24% of each step}]
  - name: is quiet on a wait of a sixth
    steps: 5
    series: {profile/input_wait: 0.017, profile/step_time: 0.1}
    expect: []
  - name: cannot tell from one step
    steps: 1
    series: {profile/input_wait: 0.09, profile/step_time: 0.1}
    expect: no_data
  - name: cannot tell from a profile that shows no loader
    steps: 5
    series: {profile/busy: 0.01, profile/step_time: 0.1}
    expect: no_data
  - name: fires on logged times
    steps: 200
    series:
      data_time: if(step < 100, 0.002, 0.15)
      step_time: if(step < 100, 0.2, 0.35)
    expect: [{step: [110, 125], severity: info}]
  - name: fires where the logged step leaves the wait out
    steps: 40
    series: {data_time_ms: 300, step_time_ms: 100}
    expect: [{message: 75% of each step}]
  - name: is quiet on a slow start and on each epoch's first batch
    steps: 600
    series:
      data_time: if(step < 3 or step % 100 == 0, 8, 0.004)
      step_time: if(step < 3 or step % 100 == 0, 8.2, 0.2)
    expect: []
  - name: does not compare milliseconds with seconds
    steps: 100
    series: {data_time_ms: 4, step_time: 0.2}
    expect: no_data
  - name: explains an idle GPU
    rule: [input_bound, low_gpu_utilization]
    steps: 4
    series:
      profile/busy: 0.03
      profile/compute: 0.03
      profile/input_wait: 0.06
      profile/step_time: 0.1
    expect: [input_bound, {rule: low_gpu_utilization, caused_by: input_bound}]
