name: weight_update_ratio
description: >
  Each step changes a weight by a large part of its size, or by next to nothing.
needs: >
  Use trainrules.watch, or save whole weights several times, in checkpoints or with smdebug.
  Histograms do not tell how far each element moved.
look_alikes: >
  Weights that start at zero change by much of their size at first, and frozen ones do not change at
  all. Neither alerts. Updates are tiny at the end of a schedule, so that is only a notice. Between
  distant saves updates partly cancel, so large ones can be missed.
caused_by: [learning_rate_zero, vanishing_gradient]
params:
  large_threshold:
    default: 0.1
    description: The most that a step may change, as mean absolute change over mean absolute weight.
  small_threshold:
    default: 1e-8
    description: The least, other than nothing.
select:
  collection: [weights, update_ratios]
  mode: train
  except: {regex: '(?i)(running|moving)_(mean|var)|^update.ratio.*bias'}
let:
  change: mean(abs(element - previous(element)) across elements)
  steps: step - previous(step)
  ratio: >-
    if(name matches "update?ratio*", value,
       if(steps > 0 and abs_mean > 0, change / abs_mean / steps))
show: ratio
for: [3, 20 steps]
resolve_after: 5
message: >-
  {name}{if(known(value), ": the weight", "")} changes by {ratio:.2g} of its size in each step
cases:
  - when: ratio > large_threshold
    after: 20 steps
    advice: >-
      About 0.001 is usual. Lower the learning rate or lengthen its warm-up, and check the scale of
      this layer's initial weights.
  - when: ratio > 0 and ratio < small_threshold
    severity: info
    advice: >-
      About 0.001 is usual. Raise this layer's learning rate, check that Adam's epsilon is not above
      the gradients, and keep a float32 copy of the weights, as bfloat16 rounds small updates away.
