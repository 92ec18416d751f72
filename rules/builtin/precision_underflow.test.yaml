rule: precision_underflow
tests:
  - name: gives notice of subnormal gradients
    steps: 10
    series:
      gradients/fc.weight: {elements: 1e-4 * noise, dtype: float16}
    expect: [{severity: info, step: 2}]
  - name: warns when they turn into zeros
    steps: 30
    series:
      gradients/fc.weight: {elements: "6e-8 * round(noise * 1e6 / 2 ** step)", dtype: float16}
    expect: [{severity: info}, {severity: warning, step: [19, 23]}]
  - name: is quiet on few of them, on bfloat16 and on a sparse gradient
    steps: 20
    series:
      gradients/fc1.weight: {elements: 2e-3 * noise, dtype: float16}
      gradients/fc2.weight: {elements: 1e-7 * noise, dtype: bfloat16}
      gradients/embed.weight: {elements: "if(uniform < step / 25, 0, noise)", dtype: float16}
    expect: []
