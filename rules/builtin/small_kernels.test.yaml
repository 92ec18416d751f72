rule: small_kernels
tests:
  - name: fires on thousands of short kernels with gaps between them
    steps: 3
    series:
      profile/busy: 0.02
      profile/kernel_count: 4000
      profile/kernel_median: 4e-6
      profile/step_time: 0.06
    expect: [{step: 1, severity: info, message: 4000 kernels runs for 4.0 µs}]
  - name: is quiet when they keep the GPU busy
    steps: 3
    series:
      profile/busy: 0.05
      profile/kernel_count: 4000
      profile/kernel_median: 4e-6
      profile/step_time: 0.06
    expect: []
  - name: is quiet when the loader explains the gaps
    steps: 3
    series:
      profile/busy: 0.03
      profile/input_wait: 0.025
      profile/kernel_count: 4000
      profile/kernel_median: 4e-6
      profile/step_time: 0.06
    expect: []
  - name: cannot tell from a profile of the CPU
    steps: 3
    series: {profile/input_wait: 0.05, profile/step_time: 0.06}
    expect: no_data
