name: sagemaker/tensor_variance
description: >
  SageMaker's TensorVariance: a tensor's variance is above or below a threshold.
needs: >
  Set collection_names or tensor_regex, and max_threshold or min_threshold, and save those tensors.
look_alikes: >
  A lower threshold also fires on tensors that start at a constant.
params:
  collection_names: {default: [], description: The collections to judge.}
  tensor_regex: {default: [], description: Names to judge as well.}
  max_threshold: {default: .inf, description: The largest variance allowed.}
  min_threshold: {default: -.inf, description: The smallest variance allowed.}
select:
  any_of: [{collection: $collection_names}, {regex: $tensor_regex}]
when: >-
  if(is_finite(max_threshold) or is_finite(min_threshold),
     variance > max_threshold or variance < min_threshold)
show: variance
message: "{name} has a variance of {variance:.3g}"
advice: >-
  If it is too large, lower the learning rate or normalise before this layer. If it is too small,
  look for dead units or too much weight decay.
