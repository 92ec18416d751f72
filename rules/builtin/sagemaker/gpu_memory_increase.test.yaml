rule: sagemaker/gpu_memory_increase
tests:
  - name: fires on a jump of 10%
    steps: 1100
    series:
      memory.used: {value: "if(step < 1050, 1000, 1100)", devices: 1}
    expect: [{step: 1055}]
  - name: is quiet on a jump of 4%, and on a large one at the start
    steps: 1100
    series:
      memory.used: {value: "if(step < 100, 10, if(step < 1050, 1000, 1040))", devices: 1}
    expect: []
