rule: gpu_memory_increase
tests:
  - name: fires on a steady rise
    steps: 300
    seconds_per_step: 10
    series:
      memory.used: {value: 20000 + 20 * floor(step / 2), devices: 1, has_steps: false}
    expect: [{severity: info}]
  - name: fires on what the trainer logs, in any unit
    steps: 3000
    series:
      gpu_memory_gb: 10 + step / 1000
    expect: [gpu_memory_increase]
  - name: is quiet on a slight rise
    steps: 600
    seconds_per_step: 10
    series:
      memory.used: {value: 20000 + 4 * step, devices: 1, has_steps: false}
    expect: []
  - name: is quiet on an allocator that grows in a few jumps
    steps: 600
    seconds_per_step: 10
    series:
      memory.used: {value: 500 + 4000 * floor(log2(step + 1)), devices: 1, has_steps: false}
    expect: []
