rule: sagemaker/low_gpu_utilization
tests:
  - name: fires on a GPU at 65%
    steps: 1100
    series: {gpu_utilization: 65}
    expect: [{step: 1000}]
  - name: fires on a GPU that is idle a tenth of the time
    steps: 1100
    series: {gpu_utilization: "if(step % 10 == 0, 0, 95)"}
    expect: [{step: 1000}]
  - name: is quiet at 75% with rare pauses
    steps: 1100
    series: {gpu_utilization: "if(step % 25 == 0, 0, 75)"}
    expect: []
