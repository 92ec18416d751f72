rule: sagemaker/load_balancing
tests:
  - name: fires on a GPU that differs 60% of the time
    steps: 1100
    series:
      utilization.gpu: {value: "if(device == 2 and step % 10 < 6, 30, 90)", devices: 4}
    expect: [{step: 1000, message: GPU 2 is at a distance of 0.60}]
  - name: is quiet on 40%
    steps: 1100
    series:
      utilization.gpu: {value: "if(device == 2 and step % 10 < 4, 30, 90)", devices: 4}
    expect: []
