rule: sagemaker/check_input_images
tests:
  - name: fires on one channel that is off, after 500 images
    steps: 10
    series:
      hybridsequential0_input_0:
        elements: noise + if(floor(index / 4) % 3 == 2, 0.4, 0)
        shape: [100, 3, 2, 2]
    expect: [{step: 4}]
  - name: is quiet on a mean of 0.1
    steps: 10
    series:
      hybridsequential0_input_0: {elements: noise + 0.1, shape: [100, 3, 2, 2]}
    expect: []
