rule: operation_regression
tests:
  - name: fires on a kernel that slows the step, and names it before the total
    steps: 1
    series: {profile/kernel_time_total: 0.15, profile/kernel_time: 0.09}
    baseline:
      steps: 1
      series: {profile/kernel_time_total: 0.1, profile/kernel_time: 0.04}
    expect: [{series: profile/kernel_time, message: "+125%"}]
  - name: is quiet on a small kernel that takes twice as long
    steps: 1
    series: {profile/kernel_time_total: 0.101, profile/kernel_time: 0.002}
    baseline:
      steps: 1
      series: {profile/kernel_time_total: 0.1, profile/kernel_time: 0.001}
    expect: []
