rule: tfprof/expensive_operation
tests:
  - name: names the share of the largest
    series:
      tfprof/expensive_type: {value: [0.82], collections: [tfprof]}
      tfprof/expensive_scope: {value: [0.6], collections: [tfprof]}
    expect: [{severity: info, message: 82% of the time}]
  - name: is quiet under a threshold
    params: {threshold: 0.5}
    series:
      tfprof/expensive_type: {value: [0.45], collections: [tfprof]}
    expect: []
