rule: sagemaker/nlp_sequence_ratio
tests:
  - name: fires on 60% padding
    steps: 2
    series:
      embedding0_input_0: {elements: "if(index % 10 < 6, 0, index)", shape: [10, 10]}
    expect: [{step: 0, message: 60%}]
  - name: is quiet on half
    steps: 2
    series:
      embedding0_input_0: {elements: "if(index % 10 < 5, 0, index)", shape: [10, 10]}
    expect: []
