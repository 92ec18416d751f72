rule: sagemaker/cpu_bottleneck
tests:
  - name: fires on 60% of the time
    steps: 1100
    series: {cpu_percent: 95, gpu_utilization: "if(step % 10 < 6, 5, 90)"}
    expect: [{step: 1000, message: 60%}]
  - name: is quiet on 40%
    steps: 1100
    series: {cpu_percent: 95, gpu_utilization: "if(step % 10 < 4, 5, 90)"}
    expect: []
