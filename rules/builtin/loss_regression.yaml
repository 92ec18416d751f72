name: loss_regression
description: >
  A loss ends higher, or falls more slowly, than other seeds of the baseline would.
needs: >
  A loss that the baseline has too.
look_alikes: >
  A change to the data, the batch size or the loss itself moves the curve without harm: make a new
  baseline then. Parts of a loss are left alone where there is a total, and so are adversarial and
  policy losses.
params:
  min_effect:
    default: 0.02
    description: The share by which the loss must be higher, beyond the noise.
  confidence:
    default: 0.98
    description: Of the intervals, for all of the rule's series together.
  assumed_spread:
    default: 0.02
    description: The share by which good runs are taken to differ, while the baseline has under five.
select: {collection: losses, except: {collection: [adversarial_losses, policy_losses, auxiliary_losses]}}
prefer: {collection: total_loss}
at: end
let:
  final: compare("mean", 0.85, 1, confidence, assumed_spread)
  curve: compare("mean", 0.1, 1, confidence, assumed_spread)
  ends_higher: final.low > min_effect
when: ends_higher or curve.low > min_effect
worst: greatest(final.low, curve.low)
show: value
message: >-
  {name} {if(ends_higher, "at the end", "along the curve")}
  {if(ends_higher, final.change, curve.change):+.0%} ({if(ends_higher, final.low, curve.low):.0%} to
  {if(ends_higher, final.high, curve.high):.0%}): {if(ends_higher, final.value, curve.value):.4g}
  against the baseline's {if(ends_higher, final.baseline, curve.baseline):.4g}
advice: >-
  Look at what the change does to the learning rate and its schedule, the labels, the model's layers
  and their initialisation. If the difference is meant, make a new baseline or add a waiver.
caused_by: [non_finite, loss_divergence, learning_rate_zero, vanishing_gradient, all_zero, dead_relu]
