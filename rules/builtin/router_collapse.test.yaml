rule: router_collapse
tests:
  - name: fires when two of eight experts take nearly all
    steps: 1500
    every: 10
    series:
      layer3/tokens_per_expert: {elements: "if(step < 500, 1000, if(index < 2, 3700, 100))", shape: [8]}
    expect: [{step: [700, 750], message: 3.7 times}]
  - name: fires when experts go unused
    steps: 1000
    every: 10
    series:
      tokens_per_expert: {elements: "if(index < 24, 0, 500 + 10 * noise)", shape: [64]}
    expect: [{message: 38% get no tokens}]
  - name: fires on a logged ratio
    steps: 1000
    every: 10
    series:
      block 02/load imbalance: 1.2 + step / 100
    expect: [router_collapse]
  - name: fires on a scalar for each expert
    steps: 1000
    every: 10
    series:
      moe/expert_{layer}/tokens: {value: "if(layer == 5, 9000, 200)", layers: 16}
    expect: [{series: moe/expert_5/tokens}]
  - name: is quiet on an uneven start, a short lapse and a load under the threshold
    steps: 3000
    every: 10
    series:
      a/load_imbalance: 1.2 + 14 * exp(-step / 400)
      b/load_imbalance: if(step > 1000 and step < 1150, 9, 1.3)
      c/load_imbalance: 3.6 + 0.1 * noise
    expect: []
