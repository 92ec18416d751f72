rule: sagemaker/saturated_activation
tests:
  - name: fires on a tanh whose inputs are around 12
    steps: 2
    series:
      tanh_input_0: {elements: 12 + 0.1 * noise, shape: [32, 10]}
    expect: [{step: 0, message: 100%}]
  - name: is quiet on a sigmoid with the same inputs
    steps: 2
    series:
      sigmoid_input_0: {elements: 12 + 0.1 * noise, shape: [32, 10]}
    expect: []
