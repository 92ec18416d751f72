name: sagemaker/weight_update_ratio
description: >
  SageMaker's WeightUpdateRatio: between two saves, a weight changes by too much or too little of its
  size.
needs: >
  Save the collection "weights" whole, at least twice.
look_alikes: >
  It also fires on frozen layers and on weights that start at zero. weight_update_ratio does not.
params:
  num_steps:
    default: 1
    description: The earlier save is the newest that is at least this many steps back.
  large_threshold:
    default: 10
    description: The largest mean absolute change over the mean absolute weight.
  small_threshold: {default: 1e-8, description: The smallest.}
  epsilon: {default: 1e-9, description: Added to the weight's size.}
select: {collection: weights, mode: train}
let:
  change: mean(abs(element - previous(element, num_steps steps)) across elements)
  ratio: change / (previous(abs_mean, num_steps steps) + epsilon)
when: ratio > large_threshold or ratio < small_threshold
message: "{name} changed by {ratio:.2g} of its size"
advice: >-
  Lower the learning rate if the change is large. If it is small, raise it and check that the layer
  gets gradients.
