rule: metric_regression
tests:
  - name: fires on a lower accuracy
    steps: 100
    series: {val_acc: 0.85}
    baseline: &seeds
      runs: 5
      steps: 100
      series:
        val_acc: 0.9 + 0.002 * (attempt - 3)
        eval/perplexity: 20 + 0.1 * (attempt - 3)
        top1_error: 0.1
        reward: -200 + attempt
        sharpness: 5
    expect: [{series: val_acc, message: "-5.6%"}]
  - name: fires on a higher perplexity
    steps: 100
    series: {eval/perplexity: 23}
    baseline: *seeds
    expect: [{message: "+15.0%"}]
  - name: fires on a more negative reward
    steps: 100
    series: {reward: -260}
    baseline: *seeds
    expect: [{series: reward}]
  - name: is quiet on better ones
    steps: 100
    series: {val_acc: 0.99, eval/perplexity: 10, top1_error: 0.05, reward: -100}
    baseline: *seeds
    expect: []
  - name: does not guess which way is better
    steps: 100
    series: {sharpness: 9}
    baseline: *seeds
    expect: no_data
  - name: can be told
    params: {lower_is_better: [sharp*]}
    steps: 100
    series: {sharpness: 9}
    baseline: *seeds
    expect: [{series: sharpness}]
  - name: knows top-5 accuracy
    steps: 10
    series: {test_acc5: 70}
    baseline: {steps: 10, series: {test_acc5: 90}}
    expect: [{series: test_acc5}]
