rule: gpu_throttled
tests:
  - name: fires on the one GPU that is too hot
    steps: 600
    series:
      utilization.gpu [%]: {value: 98, devices: 2, has_steps: false}
      clocks_event_reasons.active:
        value: if(device == 1 and step % 4 > 0, 36, 4)
        devices: 2
        has_steps: false
    expect: [{message: GPU 1 is slowed by heat for 75%}]
  - name: fires on one reason's own column
    steps: 600
    series:
      clocks_throttle_reasons.hw_power_brake_slowdown: {value: 1, devices: 1, has_steps: false}
    expect: [{message: by its hardware}]
  - name: is quiet at the power cap, and on a hot minute
    steps: 900
    series:
      clocks_event_reasons.active:
        value: if(step > 400 and step < 460, 64, 4)
        devices: 1
        has_steps: false
    expect: []
  - name: is quiet on a GPU that is slowed only while it idles
    steps: 900
    series:
      utilization.gpu [%]: {value: "if(step % 100 < 30, 95, 0)", devices: 1, has_steps: false}
      clocks_event_reasons.active: {value: "if(step % 100 < 30, 0, 9)", devices: 1, has_steps: false}
    expect: []
