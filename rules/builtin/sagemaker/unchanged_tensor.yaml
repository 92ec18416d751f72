name: sagemaker/unchanged_tensor
description: >
  SageMaker's UnchangedTensor: a tensor is the same, within a tolerance, in several saves in a row.
needs: >
  Set collection_names or tensor_regex, and save those tensors whole.
look_alikes: >
  It also fires on layers that are frozen on purpose.
params:
  collection_names: {default: [], description: The collections to judge.}
  tensor_regex: {default: [], description: Names to judge as well.}
  num_steps: {default: 3, description: The saves in a row that must be close.}
  rtol: {default: 1e-5, description: "The relative tolerance, as in numpy.allclose."}
  atol: {default: 1e-8, description: The absolute tolerance.}
  equal_nan: {default: false, description: Whether a tensor with NaN can count as unchanged.}
select:
  any_of: [{collection: $collection_names}, {regex: $tensor_regex}]
let:
  sampled: all(abs(element - previous(element)) <= atol + rtol * abs(previous(element)) across elements)
  # What closeness implies for the whole tensor, which shows changes outside the sample.
  whole: abs(l1 - previous(l1)) <= atol * count + rtol * previous(l1)
  close: if(kind == "scalar", whole, if(known(sampled), sampled and whole and (equal_nan or not has_nan)))
when: streak(close) >= greatest(num_steps - 1, 1)
show: l2
message: "{name} has not changed in {num_steps} saves"
advice: >-
  Check that the optimizer was given this parameter, that requires_grad is set, and that the learning
  rate is above 0.
