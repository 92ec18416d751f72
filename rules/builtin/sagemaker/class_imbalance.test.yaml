rule: sagemaker/class_imbalance
tests:
  - name: fires on eleven to one, after 500 labels
    steps: 10
    series:
      labels: {elements: "if(index < 10, 1, 0)", shape: [120]}
    expect: [{step: 4, message: 11 times}]
  - name: fires on a class that is 80% wrong
    steps: 10
    series:
      labels: {elements: index % 2, shape: [100]}
      predictions: {elements: "if(index < 80, 0, index % 2)", shape: [100]}
    expect: [{step: 4, message: 80% of class 1}]
  - name: is quiet on nine to one and 60% wrong
    steps: 10
    series:
      labels: {elements: "if(index < 10, 1, 0)", shape: [100]}
      predictions: {elements: "if(index < 4, 1, 0)", shape: [100]}
    expect: []
