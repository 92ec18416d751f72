name: saturated_activation
description: >
  The outputs of a tanh or sigmoid layer sit at its bounds, where almost no gradient passes.
needs: >
  Use trainrules.watch. Or from a forward hook, log activations every 50 steps or so under a name that
  tells their function: writer.add_histogram("activations/relu1", output, step).
look_alikes: >
  A classifier's last sigmoid saturates as it grows confident, and so can gates and a model that has
  fitted its data. None of these alerts while the loss is falling well.
caused_by: [poor_weight_initialization, loss_spike, exploding_gradient]
thin: true
params:
  threshold_slope:
    default: 0.1
    description: The layer is saturated if its slope averages under this share of its steepest.
select: {collection: [activations, layers, inputs, outputs], kind: [tensor, histogram]}
with:
  loss: {collection: total_loss, mode: train, same: [], otherwise: {collection: losses, mode: train}}
let:
  is_sigmoid: name matches "*sigmoid*" or name matches "*Sigmoid*"
  # The slope of either function is 1 - y * y of its steepest, with y scaled to run from -1 to 1.
  from_moments: if(is_sigmoid, 4 * variance + (2 * mean - 1) ** 2, rms ** 2)
  from_outputs: mean(if(is_sigmoid, 2 * element - 1, element) ** 2 across elements)
  from_inputs: mean((1 - 2 / (exp(if(is_sigmoid, 1, 2) * element) + 1)) ** 2 across elements)
  holds_inputs: coalesce(abs_max > 1.001, false) or name matches "*input*"
  slope_left: 1 - if(holds_inputs, from_inputs, coalesce(from_moments, from_outputs))
  saturated: slope_left < threshold_slope
  # Saturation that comes with learning is confidence.
  learning: coalesce(median(loss.value, 5, at_least=1) < 0.5 * first(loss.value), false)
when: saturated and (all(saturated, so_far) or not learning)
onset: saturated
show: slope_left
for: 2
resolve_after: 2
message: "{name} is saturated: its slope averages {slope_left:.1%} of its steepest"
advice: >-
  Normalise the inputs, initialise with Xavier's scale, or put a normalisation layer before this one.
  If it began later, lower the learning rate.
cases:
  - select: {regex: '(?i)tanh|sigmoid'}
  # Whatever its name, an output that fills -1 to 1 exactly is a tanh's.
  - select: {collection: activations, except: {regex: '(?i)tanh|sigmoid|input|sign|mask|bin|quant'}}
    when: >-
      if(min >= -1 and min < -0.99 and max > 0.99 and max <= 1,
         saturated and (all(saturated, so_far) or not learning))
