rule: feature_importance_overweight
tests:
  - name: fires on a feature with nearly all the gain
    steps: 20
    series:
      feature_importance/total_gain/f{layer}: {value: "if(layer == 3, 0.98, 0.004)", layers: 6}
    expect: [{series: feature_importance/total_gain/f3, severity: info, message: 98%}]
  - name: is quiet on a strong feature that led alone at first
    steps: 40
    series:
      feature_importance/total_gain/f{layer}:
        value: if(layer == 3, 0.9, if(step > 5, 0.02))
        layers: 6
    expect: []
