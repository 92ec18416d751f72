rule: sagemaker/tensor_variance
tests:
  - name: fires above the threshold
    params: {collection_names: [weights], max_threshold: 10}
    steps: 6
    series:
      fc.weight: {elements: fixed_noise * step}
    expect: [{step: 4}]
  - name: is quiet between the thresholds
    params: {collection_names: [weights], max_threshold: 1.5, min_threshold: 0.5}
    steps: 6
    series:
      fc.weight: {elements: noise}
    expect: []
  - name: does not pass without a threshold
    params: {collection_names: [weights]}
    steps: 6
    series:
      fc.weight: {elements: noise}
    expect: no_data
