rule: host_memory_leak
tests:
  - name: gives notice of a leak with hours to go
    steps: 360
    seconds_per_step: 10
    series:
      ram_percent: {value: 30 + step / 20 + 0.1 * noise, has_steps: false}
    expect: [{severity: info}]
  - name: warns when little is left
    steps: 480
    seconds_per_step: 15
    series:
      system/system_memory_usage_percentage: {value: 50 + step / 10, has_steps: false}
    expect: [{severity: info}, {severity: warning, message: is 91%}]
  - name: is quiet on a rise that would take a day
    steps: 720
    seconds_per_step: 10
    series:
      ram_percent: {value: 30 + step / 130, has_steps: false}
    expect: []
  - name: is quiet on a cache that fills, and on peaks
    steps: 720
    seconds_per_step: 10
    series:
      ram_percent:
        value: least(30 + step / 2, 92) + if(step % 60 < 6, 6, 0) + 0.1 * noise
        has_steps: false
    expect: []
  - name: does not pass on ten minutes
    steps: 600
    series:
      ram_percent: {value: 30, has_steps: false}
    expect: no_data
  - name: gives notice of a job's fast leak within two minutes, and warns near its end
    steps: 290
    seconds_per_step: 2
    series:
      loss: 1
      host/memory_left_mib: {value: 30000 - 100 * step, has_steps: false}
      job/memory_mib: {value: 2000 + 100 * step + 20 * noise, has_steps: false}
    expect: [{severity: info, message: about 9 minutes}, {severity: warning}]
  - name: is quiet on a job that loads its data before it trains
    steps: 300
    seconds_per_step: 2
    series:
      loss: if(step > 150, 1)
      host/memory_left_mib: {value: "30000 - 100 * least(step, 160)", has_steps: false}
      job/memory_mib: {value: "2000 + 100 * least(step, 160) + 20 * noise", has_steps: false}
    expect: []
