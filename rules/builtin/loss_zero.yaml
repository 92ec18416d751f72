name: loss_zero
description: >
  The training loss is exactly zero without having fallen there gradually, or it drops a
  hundredfold at once.
needs: >
  Log the loss: writer.add_scalar("loss", loss, step).
look_alikes: >
  A model that fits its data reaches a loss that rounds to zero by degrees. Unused parts of a loss
  and policy losses can be zero. None of these alerts.
caused_by: [non_finite]
thin: true
params:
  share:
    default: 0.01
    description: A drop to under this share of the level just before is too good to be true.
select: {collection: total_loss, mode: train}
unless_run_has: {collection: [rewards, policy_losses]}
let:
  # The level before a fall that takes a few points, and the low end of its noise.
  before: median(previous(value, 5), 10, at_least=3)
  low_before: min(previous(value, 5), 10, at_least=3)
  was_high: before > 0.01 * median(value, first 3) and low_before > 0.2 * before
  level: max(abs(value), 3)
show: value
resolve_after: 5
cases:
  - let:
      last_other: last(if(value != 0, median(if(value != 0, abs(value)), 3, at_least=1)))
      abrupt: coalesce(last_other > 0.01 * abs(first(value)) and last_other > 0.002, true)
      # A hinge loss on small batches is zero more and more often.
      zero_before: coalesce(any(previous(value == 0, 3), 50, at_least=1), false)
    when: if(known(level), level == 0 and abrupt and not zero_before)
    until: value != 0
    onset: value == 0
    message: >-
      {name} is exactly 0{if(known(last_other), ", straight from ", " from its first point, ")}{
      coalesce(last_other, first(value)):.3g}
    advice: >-
      Transformers' Trainer logs 0.0 when every loss of an interval is NaN: set
      logging_nan_inf_filter=False to see. Otherwise check whether all labels are masked (-100), or
      the batches are empty.

  # Early on, and between points far apart, a loss can fall this fast by learning.
  - when: >-
      if(count(value, so_far) > 30,
         level > 0 and level < share * before and was_high and step - previous(step, 5) <= 100
         and before > 0.5 * median(previous(value, 15), 10))
    until: level > 0.1 * last(if(level < share * before, before))
    onset: value < 0.1 * before
    message: "{name} dropped from about {before:.3g} to {value:.3g} at once"
    advice: >-
      Check whether the labels leak into the inputs, as through a missing causal mask or a shift of
      the targets, or whether the loader repeats one batch.
