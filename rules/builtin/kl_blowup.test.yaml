rule: kl_blowup
tests:
  - name: fires once on a leap that lasts
    steps: 400
    series:
      objective/kl: if(step < 200, 0.05, 3) * exp(0.2 * noise)
    expect: [{step: 204, resolved: false}]
  - name: is quiet on growth from zero, and on a reset of the reference
    steps: 600
    series:
      objective/kl: 30 * ((step % 300) / 300) ** 2 * exp(0.1 * noise)
    expect: []
  - name: is quiet on lone spikes, and on a leap under the floor
    steps: 400
    series:
      kl: if(step % 40 == 39, 50, 0.02)
      train/approx_kl: if(step < 200, 0.002, 0.3)
    expect: []
