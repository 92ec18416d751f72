rule: precision_overflow
tests:
  - name: fires on float16 activations that climb to the limit
    steps: 60
    series:
      mlp_output_0: {elements: "if(index == 7, 1100 * step + 100, noise)", dtype: float16}
    expect: [{step: 54, severity: warning, message: float16 ends at 65504}]
  - name: is quiet on the same in bfloat16, and just under the threshold
    steps: 60
    series:
      mlp_output_0: {elements: "if(index == 7, 1100 * step + 100, noise)", dtype: bfloat16}
      head_output_0: {elements: "if(index == 7, 950 * step + 100, noise)", dtype: float16}
    expect: []
  - name: is quiet on masks, scaled gradients and scaled float8
    steps: 20
    series:
      scores_output_0: {elements: "if(step > 5 and index % 2 == 0, -65504, noise)", dtype: float16}
      gradients/fc.weight: {elements: 65000 * uniform * step / 19, dtype: float16}
      fc.weight: {elements: "if(index == 0, 448, 448 * uniform)", dtype: float8_e4m3fn}
    expect: []
  - name: gives notice of float8 that outgrows its scale
    steps: 20
    series:
      fc.weight: {elements: "least(448, abs(fixed_noise) * (100 + 10 * step))", dtype: float8_e4m3fn}
    expect: [{severity: info, message: is clipped at 448}]
  - name: cannot judge a histogram
    steps: 5
    series:
      fc.weight: {elements: noise, histogram: true}
    expect: no_data
