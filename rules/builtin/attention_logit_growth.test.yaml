rule: attention_logit_growth
tests:
  - name: warns of logits that double and pass 100
    steps: 3000
    every: 20
    series:
      max_attention_logit: 20 * 2 ** (step / 700)
    expect: [{severity: warning, step: [1620, 1760]}]
  - name: is critical past 1000, however slow the growth
    steps: 20000
    every: 100
    series:
      attn/3/max_logit: 20 + step / 15 * step / 20000
    expect: [{severity: critical}]
  - name: is quiet on high but level heads, and on growth that ends under 100
    steps: 3000
    every: 20
    series:
      max_attention_logit/0: 1500 + 50 * noise
      max_attention_logit/1: least(5 + step / 10, 90) + noise
    expect: []
