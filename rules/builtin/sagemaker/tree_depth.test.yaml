rule: sagemaker/tree_depth
tests:
  - name: fires on 15 nodes
    steps: 2
    series:
      trees/Node: {elements: index, shape: [15]}
    expect: [{step: 0}]
  - name: is quiet on 17
    steps: 2
    series:
      trees/Node: {elements: index, shape: [17]}
    expect: []
