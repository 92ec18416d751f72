rule: loss_regression
tests:
  - name: fires on a loss that ends higher, with the effect
    steps: 1000
    series: {loss: 1.2 * (1 + 4 * exp(-step / 100)) + 0.1 * noise}
    baseline: &seeds
      runs: 5
      steps: 1000
      series: {loss: (1 + 0.01 * (attempt - 3)) * (1 + 4 * exp(-step / 100)) + 0.1 * noise}
    expect: [{step: 999, message: "loss at the end +2"}]
  - name: fires on a loss that gets there more slowly
    steps: 1000
    series: {loss: 1 + 4 * exp(-step / 170) + 0.1 * noise}
    baseline: *seeds
    expect: [{message: along the curve}]
  - name: is quiet on another seed
    steps: 1000
    series: {loss: 1.025 * (1 + 4 * exp(-step / 100)) + 0.1 * noise}
    baseline: *seeds
    expect: []
  - name: is quiet on a better run
    steps: 1000
    series: {loss: 0.7 * (1 + 4 * exp(-step / 100)) + 0.1 * noise}
    baseline: *seeds
    expect: []
  - name: is quiet at a much lower cadence
    steps: 1000
    every: 50
    series: {loss: 1 + 4 * exp(-step / 100) + 0.1 * noise}
    baseline: *seeds
    expect: []
  - name: fires at a lower cadence
    steps: 1000
    every: 20
    series: {loss: 1.4 * (1 + 4 * exp(-step / 100)) + 0.1 * noise}
    baseline: *seeds
    expect: [loss_regression]
  - name: allows as much as the seeds differ
    steps: 1000
    series: {loss: 1.2 + 0.1 * noise}
    baseline: {runs: 5, steps: 1000, series: {loss: 1 + 0.1 * (attempt - 3) + 0.1 * noise}}
    expect: []
  - name: allows for a slow wander in a baseline of one run
    steps: 1000
    series: {loss: "1 + 0.3 * (abs((step + 25) % 300 - 150) / 75 - 1)"}
    baseline: {steps: 1000, series: {loss: "1 - 0.3 * (abs((step + 25) % 300 - 150) / 75 - 1)"}}
    expect: []
  - name: does not pass a loss that the baseline lacks
    steps: 100
    series: {val_loss: 1}
    baseline: *seeds
    expect: no_data
  - name: does not pass without a baseline
    steps: 100
    series: {loss: 1}
    expect: no_data
  - name: does not take the bend of a curve for noise
    steps: 1000
    series: {loss: "(0.4 + 2 * exp(-step / 200) + 0.01 * noise) * if(step < 800, 1.25, 1)"}
    baseline: {steps: 1000, series: {loss: 0.4 + 2 * exp(-step / 200) + 0.01 * noise}}
    expect: [{message: along the curve}]
  - name: compares runs that share no step
    steps: [[1010, 1011]]
    series: {val_loss: 2}
    baseline: {steps: [[1000, 1001]], series: {val_loss: 0.4}}
    expect: [{message: "+400%"}]
