rule: tensor_variance
tests:
  - name: fires on activations that grow
    steps: 20
    series:
      activations/fc1: {elements: noise * 2 ** step, histogram: true}
    expect: [{step: [12, 13]}]
  - name: fires on activations that collapse
    steps: 20
    series:
      activations/fc1: {elements: "if(step < 10, noise, 0.5)"}
    expect: [{step: 12}]
  - name: is quiet within the range, and on a branch that starts at zero
    steps: 20
    series:
      activations/fc1: {elements: 800 * noise}
      activations/adapter: {elements: "if(step < 10, 0, noise)"}
    expect: []
