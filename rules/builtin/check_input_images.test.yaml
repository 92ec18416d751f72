rule: check_input_images
tests:
  - name: gives notice of raw pixels
    steps: 10
    series:
      images: {elements: 255 * uniform, shape: [32, 3, 4, 4]}
    expect: [{severity: info, step: 3}]
  - name: warns when only the training images are normalised
    steps: 10
    series:
      train/images: {elements: noise, shape: [32, 3, 4, 4]}
      val/images: {elements: 0.45 + 0.22 * noise, shape: [32, 3, 4, 4]}
    expect: [{severity: warning, series: val/images}]
  - name: is quiet on pixels from 0 to 1, with augmentation
    steps: 10
    series:
      train/images: {elements: 0.8 * uniform, shape: [32, 4, 4, 3]}
      val/images: {elements: uniform, shape: [32, 4, 4, 3]}
    expect: []
  - name: does not take a table for images
    steps: 10
    series:
      inputs: {elements: 255 * uniform, shape: [64, 10]}
    expect: no_data
