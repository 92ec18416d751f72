# Each rule shows one primitive's values in its message.
packs: []
rules:
  - name: elements
    select: {name: x}
    when: mean(element across elements) >= 0
    message: >-
      {share(element < 30 across elements):.1f} {quantile(element across elements, 0.5):.0f}
      {max(element_high - element_low across elements):.1f} {distinct(element across elements) > 99}
  - name: update
    select: {name: x}
    let: {change: "max(abs(element - previous(element)) across elements)"}
    when: change > 0
    message: "{change}"
  - name: units
    select: {name: x}
    params: {axis: 0}
    when: max(unit_mean(axis) across units) >= 0
    message: >-
      {count(unit_mean(axis) across units)} {max(unit_mean(axis) across units)}
      {sum(unit_share(0, 3, axis) across units)}
  - name: pairs
    select: {name: guess}
    with: {truth: {name: truth, same: [step]}}
    let: {wrong: "if(class != truth.class, sum(truth.pair_count, so_far))"}
    when: max(wrong across pairs) >= 10
    message: >-
      {max(if(wrong >= 10, truth.class) across pairs)} as {max(if(wrong >= 10, class) across pairs)},
      {sum(truth.pair_count across classes)} right, {max(class_count across classes)} alike
  - name: same_step
    select: {name: a}
    with: {b: {name: b, same: [step]}}
    when: value != b.value
  - name: same_layer
    select: {collection: weights}
    with: {gradient: {collection: gradients, same: [layer]}}
    when: gradient.l2 > l2
  - name: top_two
    select: {name: "f*"}
    when: rank(value across layers) == 1
    message: "{name} {sum(if(rank(value across layers) <= 2, value) across layers)}"
  - name: preferring
    select: {collection: losses}
    prefer: {collection: total_loss}
    unless_run_has: {name: reward}
    when: value > 5
  - {name: sticky, select: {name: a}, when: value > 5, until: value < 1}
  - {name: cause, select: {name: a}, when: value > 5, caused_by: [effect]}
  - {name: effect, select: {name: b}, when: value > 5, caused_by: [hint, cause]}
  - {name: hint, select: {name: c}, when: value > 5, severity: info}
  - name: by_parameter
    params: {names: [a], collections: []}
    select: {any_of: [{name: $names}, {collection: $collections}]}
    when: value > 5

tests:
  - name: a small tensor gives all its elements
    rule: elements
    steps: 1
    series: {x: {elements: index, shape: [101]}}
    expect: [{message: 0.3 50 0.0 true}]
  - name: a large tensor's sample covers all of it, and every column
    rule: elements
    steps: 1
    series: {x: {elements: index % 101, shape: [2560, 101]}}
    expect: [{message: 0.3 5}]
  - name: a histogram gives stand-ins and their buckets
    rule: elements
    steps: 1
    series: {x: {elements: index, shape: [101], histogram: true}}
    expect: [{message: 0.3 50 3.3 true}]
  - name: elements keep their place from save to save
    rule: update
    steps: 5
    series: {x: {elements: "index + if(step >= 3, 2, 0)", shape: [500, 500]}}
    expect: [{step: 3, message: "2", resolved: true}]
  - name: a histogram's stand-ins have no history
    rule: update
    steps: 5
    series: {x: {elements: noise, histogram: true}}
    expect: no_data
  - name: units are the last axis
    rule: units
    steps: 1
    series: {x: {elements: index % 5, shape: [2, 3, 5]}}
    expect: [{message: 5 4 4}]
  - name: or the channels of an NCHW image
    rule: units
    steps: 1
    series: {x: {elements: floor(index / 16) % 7, shape: [2, 7, 4, 4]}}
    expect: [{message: 7 6 4}]
  - name: or of an NHWC image
    rule: units
    steps: 1
    series: {x: {elements: index % 7, shape: [2, 4, 4, 7]}}
    expect: [{message: 7 6 4}]
  - name: or the axis that is named
    rule: units
    params: {axis: -3}
    steps: 1
    series: {x: {elements: floor(index / 15), shape: [2, 3, 5]}}
    expect: [{message: 2 1 2}]
  - name: an axis that the tensor lacks is unknown
    rule: units
    params: {axis: 3}
    steps: 1
    series: {x: {elements: index, shape: [2, 3]}}
    expect: no_data
  - name: scores pair with labels that come after them
    rule: pairs
    steps: 9
    series:
      guess: {elements: "if(index % 3 == least(floor(index / 3) % 3, 1), 0.9, 0.05)", shape: [6, 3]}
      truth: {elements: index % 3, shape: [6]}
    expect: [{step: 4, message: "2 as 1, 4 right, 4 alike"}]
  - name: labels of another length pair with nothing
    rule: pairs
    steps: 30
    series: {truth: {elements: 0, shape: [5]}, guess: {elements: 1, shape: [6]}}
    expect: no_data
  - name: a step pairs only with itself
    rule: same_step
    steps: 500
    series: {a: step, b: {value: "if(step == 300, -1, step)", every: 100}}
    expect: [{step: 300, resolved: true}]
  - name: also after a restart
    rule: same_step
    steps: [[0, 50], [20, 60]]
    series: {a: step + attempt, b: step + attempt}
    expect: []
  - name: a weight finds its own gradient
    rule: same_layer
    steps: 1
    series:
      "grad_norm/fc{layer}": {value: layer, layers: 3}
      "fc{layer}.weight": {elements: 1.5, shape: [1], layers: 3}
    expect: [{series: fc2.weight}]
  - name: ranks break ties
    rule: top_two
    series: {f1: [3], f2: [7], f3: [3], f4: [NaN]}
    expect: [{message: f2 10}]
  - name: parts count until a total appears
    rule: preferring
    series: {loss_box: [1, 9, 1, 1, 9], loss: {value: "if(step >= 3, 1)"}, val_loss_box: [1, 1, 1, 1, 9]}
    expect: [{step: 1}, {step: 4, series: val_loss_box}]
  - name: a kind of run switches a rule off
    rule: preferring
    series: {reward: [1], loss: [9, 9]}
    expect: no_data
  - name: until keeps an alert open
    rule: sticky
    series: {a: [9, 3, 9, 0, 9]}
    expect: [{step: 0, resolved: true}, {step: 4, resolved: false}]
  - name: of two rules that name each other, the first to fire is the cause
    rule: [cause, effect, hint]
    series: {c: [9, 9, 9], b: [0, 0, 9], a: [0, 9, 9]}
    expect: [hint, cause, {rule: effect, caused_by: cause}]
  - name: parameters fill selectors, and an empty one fits nothing
    rule: by_parameter
    params: {names: b}
    series: {a: [9], b: [0, 9]}
    expect: [{series: b}]
