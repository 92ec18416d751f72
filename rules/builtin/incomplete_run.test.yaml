rule: incomplete_run
tests:
  - name: fires on a run that is cut short
    steps: 600
    series: {loss: 1, val_acc: 1}
    baseline: &seeds {runs: 2, steps: 1000, series: {loss: 1, val_acc: 1}}
    expect: [{message: "ends at step 599, and in the baseline at 999"}]
  - name: fires on a series that is gone
    steps: 1000
    series: {loss: 1}
    baseline: *seeds
    expect: [{series: val_acc, message: the baseline has val_acc}]
  - name: is quiet at a lower cadence, and on a new series
    steps: 1000
    every: 250
    series: {loss: 1, val_acc: 1, lr: 1}
    baseline: *seeds
    expect: []
  - name: fires on a metric that has turned into NaN
    steps: 1000
    series: {loss: 1, val_acc: "if(step > 800, nan, 1)"}
    baseline: *seeds
    expect: [{message: val_acc ends in NaN}]
  - name: fires on one that was never a number
    steps: 1000
    series: {loss: 1, val_acc: nan}
    baseline: *seeds
    expect: [{series: val_acc}]
  - name: is quiet where the baseline has no number either, and without the host's readings
    steps: 1000
    series: {loss: 1, val_acc: nan}
    baseline: {steps: 1000, series: {loss: 1, val_acc: nan, cpu_percent: 50}}
    expect: []
