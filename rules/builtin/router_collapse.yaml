name: router_collapse
description: >
  The router of a mixture of experts sends most tokens to a few experts, and is not recovering.
needs: >
  Log each layer's tokens_per_expert over the whole batch as a tensor, or as the scalars
  <layer>/expert_<n>/tokens, or log the largest load over the mean as <layer>/load_imbalance.
look_alikes: >
  Routers start out uneven and then spread, which does not alert. Counts from one micro-batch, and
  fine-tuning on narrow data, are uneven by nature: raise the threshold for those.
params:
  threshold:
    default: 4
    description: The busiest expert's load over the mean.
  top_k:
    default: 2
    description: The experts for each token. With few experts it lowers the threshold to what can occur.
  unused_share:
    default: 0.25
    description: The share of the experts that may get no tokens.
let:
  limit: least(threshold, greatest(2, 0.8 * experts / top_k))
  level: median(load, 5, at_least=1)
  recovering: level < 0.9 * previous(level, 200 steps or 20)
when: (level > limit or unused > unused_share) and not recovering
show: load
for: [3, 200 steps or 20]
until: level <= limit
resolve_after: [3, 200 steps or 20]
message: "{name}: the busiest expert has {level:.1f} times the mean load, and {unused:.0%} get no tokens"
advice: >-
  Raise the weight of the load-balancing loss or the update rate of the router's bias, check that
  this loss is added to the total, and compute the router in float32 with a z-loss.
cases:
  - select: {kind: tensor, regex: '(?i)tokens?.per.expert|expert.?(load|count|usage|token)'}
    let: {experts: count, load: max / mean, unused: zero_share}
  - select: {kind: scalar, regex: '(?i)load.?imbalance'}
    let: {experts: inf, load: value, unused: 0}
    message: "{name}: the busiest expert has {level:.1f} times the mean load"
  # Every layer routes the same tokens, so the mean over all layers is that of each.
  - select: {kind: scalar, regex: '(?i)expert.?\d+.(tokens|load|count|usage|fraction)'}
    let:
      experts: count(value across layers)
      load: value / mean(value across layers)
      unused: share(value == 0 across layers)
    message: "{name} is {level:.1f} times the mean load, and {unused:.0%} of the experts get no tokens"
