rule: suspected_corruption
tests:
  - name: fires on one worker of eight that keeps going wild
    steps: 700
    series:
      grad_norm:
        value: if(worker == 5 and step % 100 == 50, if(step == 250, nan, 80), 1 + 0.1 * noise)
        workers: 8
    expect: [{worker: rank_5, step: 450}]
  - name: is quiet when bad batches go round
    steps: 4000
    series:
      loss: {value: "if(uniform < 0.002, 90, 2 + 0.1 * noise)", workers: 8}
    expect: []
  - name: is quiet when all overflow together, and on a worker that always differs
    steps: 700
    series:
      grad_norm: {value: "if(step % 50 == 0, inf, 1)", workers: 8}
      loss: {value: "if(worker == 7, 50, 1)", workers: 8}
    expect: []
  - name: cannot judge one worker
    steps: 50
    series: {loss: 2}
    expect: no_data
