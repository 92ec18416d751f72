rule: confusion
tests:
  - name: fires when most of one class goes to another
    steps: 300
    every: 10
    series:
      labels: {elements: index % 10, shape: [200]}
      predictions: {elements: "if(index % 10 == 3 and index < 160, 8, index % 10)", shape: [200]}
    expect: [{severity: info, message: 80% of class 3 is taken for class 8}]
  - name: is quiet when less than half does
    steps: 300
    every: 10
    series:
      labels: {elements: index % 10, shape: [200]}
      predictions: {elements: "if(index % 10 == 3 and index < 80, 8, index % 10)", shape: [200]}
    expect: []
  - name: is quiet on a model that has learnt nothing yet
    steps: 300
    every: 10
    series:
      labels: {elements: index % 10, shape: [200]}
      predictions: {elements: 2, shape: [200]}
    expect: []
