rule: sagemaker/weight_update_ratio
tests:
  - name: fires on a weight that grows twentyfold
    steps: 1500
    every: 500
    series:
      fc.weight: {elements: "fixed_noise * if(step < 1000, 1 + step / 1000, 30)"}
    expect: [{step: 1000, message: 19 of its size}]
  - name: fires on a weight that stands still
    steps: 3
    series:
      fc.weight: {elements: fixed_noise}
    expect: [{step: 1}]
  - name: is quiet between the thresholds
    steps: 4
    series:
      fast.weight: {elements: fixed_noise * 9 ** step}
      slow.weight: {elements: fixed_noise * (1 + 2e-8 * step)}
    expect: []
