rule: sagemaker/io_bottleneck
tests:
  - name: fires on 60% of the time
    steps: 1100
    series: {iowait: 55, gpu_utilization: "if(step % 10 < 6, 5, 90)"}
    expect: [{step: 1000, message: 60%}]
  - name: is quiet on less I/O wait
    steps: 1100
    series: {iowait: 45, gpu_utilization: "if(step % 10 < 6, 5, 90)"}
    expect: []
