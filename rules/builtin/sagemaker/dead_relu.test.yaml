rule: sagemaker/dead_relu
tests:
  - name: fires on 60% dead units
    steps: 2
    series:
      relu_output_0: {elements: "if(index % 10 < 6, 0, greatest(noise, 0))", shape: [32, 10]}
    expect: [{step: 0, message: 60%}]
  - name: is quiet on half
    steps: 2
    series:
      relu_output_0: {elements: "if(index % 10 < 5, 0, greatest(noise, 0))", shape: [32, 10]}
    expect: []
