rule: sagemaker/confusion
tests:
  - name: fires on a class that is 80% right
    steps: 2
    series:
      labels: {elements: "if(index < 20, 1, 0)", shape: [200]}
      predictions: {elements: "if(index < 16, 1, 0)", shape: [200]}
    expect: [{step: 0, message: 80% right}]
  - name: fires on a predicted class of which a fifth is another
    steps: 2
    series:
      labels: {elements: "if(index < 20, 1, 0)", shape: [200]}
      predictions: {elements: "if(index < 25, 1, 0)", shape: [200]}
    expect: [{step: 0, message: up to 20%}]
  - name: is quiet at 95%
    steps: 2
    series:
      labels: {elements: "if(index < 20, 1, 0)", shape: [200]}
      predictions: {elements: "if(index < 19, 1, 0)", shape: [200]}
    expect: []
