rule: throughput_regression
tests:
  - name: fires on slower steps
    steps: 500
    series: {step_time: 0.112 + 0.005 * noise}
    baseline: &seeds
      runs: 5
      steps: 500
      series:
        step_time: 0.1 + 0.0005 * (attempt - 3) + 0.005 * noise
        tokens_per_second: 9000 + 100 * noise
    expect: [{message: "step time +12% ("}]
  - name: fires on fewer tokens a second
    steps: 500
    series: {tokens_per_second: 8000 + 100 * noise}
    baseline: *seeds
    expect: [{message: "throughput -11%"}]
  - name: is quiet on a slow start and a few pauses
    steps: 500
    series: {step_time: "if(step < 30 or step % 50 == 0, 3, 0.1 + 0.005 * noise)"}
    baseline: *seeds
    expect: []
  - name: goes by the times of the loss where no speed is logged
    steps: 200
    seconds_per_step: 6
    series: {loss: 1}
    baseline: {runs: 5, steps: 200, every: 10, seconds_per_step: 5, series: {loss: 1}}
    expect: [{message: "step time +20%"}]
  - name: is quiet on a machine that is busy for most of the run
    steps: 500
    series: {step_time: "if(step < 400, 0.15, 0.1) + 0.005 * noise"}
    baseline: *seeds
    expect: []
  - name: is not blinded by one seed that ran on a busy machine
    steps: 500
    series: {step_time: 0.115}
    baseline: {runs: 5, steps: 500, series: {step_time: "if(attempt == 2, 0.18, 0.1)"}}
    expect: [{message: "step time +15% ("}]
