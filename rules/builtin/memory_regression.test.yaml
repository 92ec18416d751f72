rule: memory_regression
tests:
  - name: fires on one higher peak
    steps: 2000
    series: {gpu_memory_allocated: "if(step == 777, 1200, 1000)"}
    baseline: &seeds {runs: 5, steps: 2000, series: {gpu_memory_allocated: 1000 + attempt}}
    expect: [{message: "peak memory +20%"}]
  - name: is quiet on a little more
    steps: 2000
    series: {gpu_memory_allocated: 1020}
    baseline: *seeds
    expect: []
  - name: compares GPU logs of different lengths
    steps: 90
    series: {memory.used: {value: 100 * step, devices: 2, has_steps: false}}
    baseline: {steps: 30, series: {memory.used: {value: 6000, devices: 2, has_steps: false}}}
    expect: [{message: "+48%"}]
  - name: fires on the job's own memory
    steps: 10
    series: {job/memory_mib: {value: 400, has_steps: false}}
    baseline: {steps: 10, series: {job/memory_mib: {value: 40, has_steps: false}}}
    expect: [memory_regression]
