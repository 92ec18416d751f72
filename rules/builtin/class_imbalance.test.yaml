rule: class_imbalance
tests:
  - name: gives notice of a class with 2% of the examples
    steps: 30
    series:
      labels: {elements: "if(uniform < 0.02, 1, 0)", shape: [128]}
    expect: [{severity: info, message: class 1 has}]
  - name: warns of a class that is never predicted
    steps: 400
    every: 10
    series:
      predictions: {elements: "if(index % 5 == 4, 0, index % 5)", shape: [100]}
      labels: {elements: index % 5, shape: [100]}
    expect: [{severity: warning, message: 100% of class 4}]
  - name: is quiet on eight to one, and on a model that has learnt nothing yet
    steps: 400
    every: 10
    series:
      labels: {elements: "if(index < 10, 0, if(index < 90, 1, 2))", shape: [150]}
      predictions: {elements: 1, shape: [150]}
    expect: []
  - name: is quiet on many even classes with few examples each
    steps: 50
    series:
      labels: {elements: floor(1000 * uniform), shape: [128]}
    expect: []
