rule: dead_relu
tests:
  - name: fires on dead units
    steps: 600
    every: 50
    series:
      activations/relu1:
        elements: greatest(noise - if(step >= 200 and index % 64 > 2, 9, 0), 0)
        shape: [32, 64]
    expect: [{step: [250, 350], message: "95% of the units"}]
  - name: fires on dead channels
    steps: 600
    every: 50
    series:
      activations/relu1:
        elements: if(floor(index / 16) % 20 == 0, abs(noise), 0)
        shape: [8, 20, 4, 4]
    expect: [{step: 50}]
  - name: fires on a histogram of zeros
    steps: 600
    every: 50
    series:
      relu1.output: {elements: "if(step < 200, greatest(noise, 0), 0)", histogram: true}
    expect: [{step: 250}]
  - name: fires on a histogram that collapses
    steps: 600
    every: 50
    series:
      relu1.output:
        elements: if(step < 200 or index % 20 == 0, greatest(noise, 0), 0)
        histogram: true
        shape: [4000]
    expect: [{step: 250, resolved: false}]
  - name: only notes a layer that is mostly dead
    steps: 600
    every: 50
    series:
      activations/relu1: {elements: "if(index % 64 < 20, abs(noise), 0)", shape: [32, 64]}
    expect: [{severity: info}]
  - name: is quiet on sparse units that all take turns
    steps: 600
    every: 50
    series:
      activations/relu1: {elements: "greatest(noise - 1.8, 0)", shape: [256, 64]}
    expect: []
  - name: is quiet on a histogram that grows sparse by degrees
    steps: 600
    every: 50
    series:
      relu1.output: {elements: "greatest(noise - step / 300, 0)", histogram: true, shape: [4000]}
    expect: []
  - name: is quiet on a histogram with an outlier
    steps: 600
    every: 50
    series:
      relu1.output:
        elements: if(step > 200 and index == 0, 150, greatest(noise, 0))
        histogram: true
        shape: [40000]
    expect: []
  - name: knows Keras's name for a ReLU that never gave anything
    steps: 600
    every: 50
    series:
      activations/re_lu_1: {elements: 0, shape: [32, 64]}
    expect: [dead_relu]
