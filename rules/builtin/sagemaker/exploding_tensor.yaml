name: sagemaker/exploding_tensor
description: >
  SageMaker's ExplodingTensor: a tensor holds NaN or an infinity. Its size is not checked.
needs: >
  Save the gradients, the weights or the loss, or the tensors that the parameters name.
look_alikes: >
  It also fires on steps that a loss scaler skips, and on attention masks. non_finite does not.
params:
  collection_names:
    default: [gradients, weights, biases, losses]
    description: The collections to judge.
  tensor_regex: {default: [], description: Names to judge as well.}
  only_nan: {default: false, description: Whether infinities are allowed.}
select:
  any_of: [{collection: $collection_names}, {regex: $tensor_regex}]
when: if(only_nan, has_nan, not finite)
message: '{name} holds {if(coalesce(has_nan, false), "NaN", "values that are not finite")}'
advice: >-
  Resume from a checkpoint before this step, with a lower learning rate or with gradient clipping.
