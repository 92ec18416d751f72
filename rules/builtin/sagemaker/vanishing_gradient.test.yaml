rule: sagemaker/vanishing_gradient
tests:
  - name: fires at the first tiny gradient
    steps: 5
    series:
      gradient/fc.weight: {elements: "noise * if(step < 3, 1, 1e-7)"}
    expect: [{step: 3}]
  - name: is quiet just above the threshold
    steps: 5
    series:
      gradient/fc.weight: {elements: 2e-7 * noise}
    expect: []
