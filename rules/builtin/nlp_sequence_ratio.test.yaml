rule: nlp_sequence_ratio
tests:
  - name: fires on batches that are three quarters padding, whatever its id
    steps: 10
    series:
      input_ids: {elements: "if(index % 64 < 16, floor(1e5 * uniform), 128001)", shape: [8, 64]}
    expect: [{severity: info, message: token 128001 makes up 75%}]
  - name: is quiet on half, and on an odd batch
    steps: 30
    series:
      input_ids:
        elements: if(index % 64 < if(step == 12, 2, 32), 1 + floor(1e4 * uniform), 0)
        shape: [8, 64]
    expect: []
