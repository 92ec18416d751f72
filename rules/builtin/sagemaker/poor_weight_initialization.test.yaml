rule: sagemaker/poor_weight_initialization
tests:
  - name: fires on variances 16 times apart
    steps: 3
    series:
      layer{layer}.relu_input_0: {elements: 4 ** layer * noise, layers: 2}
    expect: [{step: 0, series: layer1.relu_input_0}]
  - name: fires on a narrow gradient
    steps: 3
    series:
      gradient/fc.weight: {elements: 2e-4 * noise}
    expect: [{step: 0}]
  - name: fires on a loss that does not fall
    steps: 20
    series: {loss: 2.3}
    expect: [{step: 5}]
  - name: is quiet within the limits, and after the first steps
    steps: 30
    series:
      layer{layer}.relu_input_0: {elements: "if(step < 10, 2, 50) ** layer * noise", layers: 2}
      gradient/fc.weight: {elements: "if(step < 10, 5e-4, 1e-6) * noise"}
      loss: greatest(2 - step / 10, 1)
    expect: []
