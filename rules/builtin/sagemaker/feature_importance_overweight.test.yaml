rule: sagemaker/feature_importance_overweight
tests:
  - name: fires when three of ten hold 81%
    steps: 2
    series:
      feature_importance/weight/f{layer}: {value: "if(layer < 3, 10, 1)", layers: 10}
    expect: [{step: 0, message: 81%}]
  - name: is quiet on 79%
    steps: 2
    series:
      feature_importance/weight/f{layer}: {value: "if(layer < 3, 9, 1)", layers: 10}
    expect: []
