rule: sagemaker/unchanged_tensor
tests:
  - name: fires at the third save that is close
    params: {collection_names: [weights]}
    steps: 10
    series:
      fc.weight: {elements: "fixed_noise * (1 + 1e-6 * step) + if(step < 4, noise, 0)"}
    expect: [{step: 6}]
  - name: is quiet just outside the tolerance, and on a change outside the sample
    params: {collection_names: [weights]}
    steps: 10
    series:
      fc.weight: {elements: fixed_noise * (1 + 2e-5 * step)}
      embed.weight: {elements: "if(index == 4321, step, 0.01)", shape: [20000]}
    expect: []
