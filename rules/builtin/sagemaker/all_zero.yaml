name: sagemaker/all_zero
description: >
  SageMaker's AllZero: a tensor is all zeros, or a given percentage of it is.
needs: >
  Set collection_names or tensor_regex, and save those tensors whole.
look_alikes: >
  It also fires on biases and adapters that start at zero.
params:
  collection_names: {default: [], description: The collections to judge.}
  tensor_regex: {default: [], description: Names to judge as well.}
  threshold: {default: 100, description: The percentage of zeros at which it fires.}
select:
  any_of: [{collection: $collection_names}, {regex: $tensor_regex}]
when: 100 * zero_count >= threshold * count and count > 0
show: zero_share
message: "{zero_share:.0%} of {name} is zero"
advice: >-
  Look for a detached or unused layer, dead ReLUs before it, or inputs that failed to load.
