rule: tree_depth
tests:
  - name: fires on trees that are one leaf
    steps: 10
    series:
      trees/Node: {elements: index, shape: [1]}
    expect: [{step: 2, severity: info, message: depth of 0}]
  - name: is quiet on stumps
    steps: 10
    series:
      trees/Node: {elements: index, shape: [3]}
    expect: []
