name: loss_scale_collapse
description: >
  The loss scale of mixed precision keeps halving, so step after step is skipped.
needs: >
  With float16, log the loss scale: writer.add_scalar("loss_scale", scaler.get_scale(), step).
look_alikes: >
  A scaler starts high and comes down in its first steps, and later doubles and halves in a
  sawtooth. Under bfloat16 the scale is a constant 1. None of these alerts.
caused_by: [non_finite]
params:
  halvings:
    default: 8
    description: How often the scale must have halved within the window.
  window:
    default: 100 steps or 100
    description: How far back to look. The point before always counts.
  settling_steps:
    default: 50
    description: The steps that the first descent may take.
select: {collection: loss_scale}
let:
  settled: if(step - first(step) >= settling_steps, value)
  before: greatest(max(settled, window, at_least=1), coalesce(previous(settled), 0))
  fell: value <= before / 2 ** halvings
  # The first descent ends where the gradients fit, and that is never this low.
  hit_the_floor: value <= 1 and value <= max(value, so_far) / 2 ** (halvings + 2)
when: hit_the_floor or coalesce(fell, false)
until: value > 4 * last(if(fell or hit_the_floor, value))
onset: coalesce(value < previous(value) or value < before / 4, false)
show: value
message: "{name} has fallen to {value:.4g} from {coalesce(before, max(value, so_far)):.4g}"
advice: >-
  The gradients are not finite at any scale, so the cause is no mere overflow. Look for an operation
  with no finite gradient, such as sqrt or a norm at 0, or for activations past 65,504. Training in
  bfloat16 avoids the latter.
