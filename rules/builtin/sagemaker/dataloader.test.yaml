rule: sagemaker/dataloader
tests:
  - name: fires at half of the cores
    series: {cpu_count: [8], num_workers: [4]}
    expect: [{message: 4 on 8 cores}]
  - name: fires past twice the cores
    series: {num_workers: [17], cpu_count: [8]}
    expect: [{message: 17 on 8 cores}]
  - name: is quiet at twice the cores
    series: {cpu_count: [8], num_workers: [16]}
    expect: []
