rule: dataloader
tests:
  - name: fires on four processes for each core
    series: {num_workers: [32], cpu_count: [8]}
    expect: [{severity: info, message: "32 on 8 cores, where they compete"}]
  - name: fires on two processes that steps wait for
    steps: 10
    series: {cpu_count: 32, num_workers: 2, data_time: 0.4, step_time: 1}
    expect: [{message: steps wait for data}]
  - name: is quiet on two processes that keep up
    steps: 10
    series: {cpu_count: 32, num_workers: 2, data_time: 0.01, step_time: 1}
    expect: []
  - name: is quiet when steps wait and the cores are in use
    steps: 10
    series: {cpu_count: 32, num_workers: 32, data_time: 0.4, step_time: 1}
    expect: []
  - name: cannot tell without the cores
    series: {num_workers: [32]}
    expect: no_data
