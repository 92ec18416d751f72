rule: sagemaker/all_zero
tests:
  - name: fires on a tensor that turns to zeros
    params: {collection_names: [activations]}
    steps: 5
    series:
      fc_output_0: {elements: "if(step < 2, noise, 0)"}
    expect: [{step: 2}]
  - name: is quiet while one element is left
    params: {tensor_regex: ['.*output']}
    steps: 5
    series:
      fc_output_0: {elements: "if(index == 0, 1, 0)"}
    expect: []
  - name: selects nothing by default
    steps: 5
    series:
      fc_output_0: {elements: 0}
    expect: no_data
