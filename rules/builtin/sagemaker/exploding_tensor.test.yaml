rule: sagemaker/exploding_tensor
tests:
  - name: fires on one infinite element
    steps: 5
    series:
      gradient/fc.weight: {elements: "if(step == 2 and index == 9, inf, noise)"}
    expect: [{step: 2}]
  - name: waits for a NaN with only_nan
    params: {only_nan: true}
    series:
      loss: [1, inf, 1, nan]
    expect: [{step: 3}]
  - name: is quiet on huge values
    steps: 5
    series:
      gradient/fc.weight: {elements: 1e30 * noise}
    expect: []
