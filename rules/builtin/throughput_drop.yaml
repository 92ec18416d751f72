name: throughput_drop
description: >
  Training has become much slower than it was, and stays so.
needs: >
  Log the seconds that each step takes as step_time, or a rate such as samples_per_second.
look_alikes: >
  Evaluation, checkpoints and compilation slow single steps, and do not alert. Nor does
  reinforcement learning, which slows down when learning starts. A planned rise in batch size or
  sequence length lengthens the step, so log tokens or samples per second, which are preferred.
caused_by: [input_bound, io_bottleneck, cpu_bottleneck, host_memory_leak]
thin: true
params:
  share:
    default: 0.7
    description: The rate must fall under this share of what it was.
  window:
    default: 20
    description: The points of which three quarters must be that slow.
select: {collection: [throughput, step_time], mode: train}
prefer: {collection: throughput}
unless_run_has: {collection: [rewards, policy_losses]}
let:
  rate: if(value > 0, if(collection == "throughput", value, 1 / value))
  # In a short log, the window would be most of the run.
  short: count(rate, so_far) < 3 * window
  recent: if(short, max(rate, 5), quantile(rate, 0.75, window))
  # The first steps are slow, or else fast because no learning goes on yet.
  earlier: if(count(rate, so_far) > 3, rate)
  usual: median(previous(earlier, 5), 300, at_least=8)
  slow_end: quantile(previous(earlier, 5), 0.25, 300, at_least=8)
  slow: recent < share * usual and recent < usual - 3 * (usual - least(slow_end, usual))
when: slow
# The usual rate follows a lasting drop, so recovery is judged against what it was before.
until: recent > (1 + share) / 2 * last(if(streak(slow) == 1, usual))
onset: rate < (1 + share) / 2 * usual
show: value
for: 3
resolve_after: 10
message: >-
  training runs at {recent / usual:.0%} of its earlier speed: {name} is {value:.4g}, and was about
  {if(collection == "throughput", usual, 1 / usual):.4g}
advice: >-
  Look for a slow data source, a GPU that is throttled or shared, a worker that lags, memory that
  is swapped, or something that grows with each step, such as a list of tensors.
