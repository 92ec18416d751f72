name: sagemaker/confusion
description: >
  SageMaker's Confusion: in a save's confusion matrix, a diagonal cell is too small or another cell
  too large.
needs: >
  Save each batch's labels and predictions as tensors of those names, at the same steps. In smdebug,
  include the collections "labels" and "predictions".
look_alikes: >
  It also fires on every model until it is over 90% right in each class. confusion does not.
params:
  labels: {default: [labels], description: The name of the labels.}
  labels_collection: {default: [labels], description: Or their collection.}
  predictions: {default: [predictions], description: The name of the predictions.}
  predictions_collection: {default: [predictions], description: Or their collection.}
  min_diag:
    default: 0.9
    description: The least share of each class that must be predicted rightly.
  max_off_diag:
    default: 0.1
    description: The largest share of a predicted class that may come from one other.
select:
  any_of: [{name: $predictions}, {collection: $predictions_collection}]
with:
  truth:
    any_of: [{name: $labels}, {collection: $labels_collection}]
    same: [worker, mode, step]
let:
  diagonal: min(if(truth.class_count > 0, truth.pair_count / truth.class_count) across classes)
  off_diagonal: max(if(class != truth.class and class_count > 0, truth.pair_count / class_count) across pairs)
when: diagonal < min_diag or off_diagonal > max_off_diag
message: >-
  {name}: the worst class is {diagonal:.0%} right, and up to {off_diagonal:.0%} of a predicted class
  comes from one other
advice: >-
  Train for longer, and look at the classes that are mixed up for wrong labels or too few examples.
