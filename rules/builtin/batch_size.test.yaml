rule: batch_size
tests:
  - name: fires on a GPU with cores and memory to spare, under the low utilization
    rule: [batch_size, low_gpu_utilization]
    steps: 400
    series:
      memory.total: {value: 80000, devices: 1, has_steps: false}
      memory.used: {value: 8000, devices: 1, has_steps: false}
      utilization.gpu: {value: 35 + 3 * noise, devices: 1, has_steps: false}
    expect:
      - low_gpu_utilization
      - {rule: batch_size, severity: info, message: 10% of its memory, caused_by: low_gpu_utilization}
  - name: is quiet when the memory is over half full
    steps: 400
    series:
      DCGM_FI_DEV_FB_FREE: {value: 35000, devices: 1, has_steps: false}
      DCGM_FI_DEV_FB_USED: {value: 45000, devices: 1, has_steps: false}
      DCGM_FI_DEV_GPU_UTIL: {value: 35, devices: 1, has_steps: false}
    expect: []
  - name: is quiet when the CPUs are busy
    steps: 400
    series:
      cpu_percent: {value: 80, has_steps: false}
      gpu.0.memoryAllocated: {value: 10, devices: 1, has_steps: false}
      utilization.gpu: {value: 35, devices: 1, has_steps: false}
    expect: []
