# `./dev demo` runs this. train.py made the run: the training is real, the GPU log is simulated.
version: 1
sources:
  - path: run
rules:
  # A built-in rule, tuned.
  - use: low_gpu_utilization
    params: {threshold_p95: 60}

  # A rule of your own. This run does not break it.
  - name: gradient_jump
    select: {collection: grad_norm}
    params: {factor: 10}
    let: {usual: "median(previous(value), 100)"}
    when: value > factor * usual
    for: 3
    message: "{name} is {value:.3g}, usually {usual:.3g}"
