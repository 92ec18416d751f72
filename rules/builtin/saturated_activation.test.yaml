rule: saturated_activation
tests:
  - name: fires on the outputs of a tanh
    steps: 600
    every: 50
    series:
      activations/tanh1: {elements: 1 - 2 / (exp(50 * noise) + 1), histogram: true}
    expect: [{step: 50}]
  - name: fires on the outputs of a sigmoid
    steps: 600
    every: 50
    series:
      sigmoid1.output: {elements: 1 / (1 + exp(50 * noise)), histogram: true}
    expect: [{step: 50}]
  - name: fires on the inputs of a tanh
    steps: 600
    every: 50
    series:
      tanh_input_0: {elements: 30 * noise}
    expect: [{step: 50}]
  - name: knows a tanh by its range
    steps: 600
    every: 50
    series:
      activations/hidden: {elements: 1 - 2 / (exp(50 * noise) + 1), histogram: true}
    expect: [{step: 50}]
  - name: fires on a layer that saturates while the loss is high
    steps: 600
    every: 50
    series:
      loss: 2
      activations/tanh1:
        elements: 1 - 2 / (exp(if(step < 200, 1, 80) * noise) + 1)
        histogram: true
    expect: [{step: 250}]
  - name: is quiet on a tanh that uses its range
    steps: 600
    every: 50
    series:
      activations/tanh1: {elements: 1 - 2 / (exp(4 * noise) + 1), histogram: true}
    expect: []
  - name: is quiet on a classifier that grows confident
    steps: 600
    every: 50
    series:
      loss: exp(-step / 100)
      sigmoid_output: {elements: 1 / (1 + exp((0.1 + step / 5) * noise)), histogram: true}
    expect: []
