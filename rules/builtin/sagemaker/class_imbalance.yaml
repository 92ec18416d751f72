name: sagemaker/class_imbalance
description: >
  SageMaker's ClassImbalance: one class has far more examples than another, or a class is mostly
  predicted wrongly.
needs: >
  Save each batch's labels and predictions as tensors of those names, at the same steps. In smdebug,
  include the collections "labels" and "predictions".
look_alikes: >
  It also fires on a model that has only begun to learn. class_imbalance does not.
params:
  threshold_imbalance: {default: 10, description: The largest class's examples over the smallest's.}
  threshold_misprediction:
    default: 0.7
    description: The share of a class that may be predicted wrongly.
  samples: {default: 500, description: The labels to see first.}
  labels_regex: {default: ['.*labels'], description: The labels.}
  predictions_regex:
    default: ['.*predictions']
    description: The predictions, as classes or scores.
let:
  enough: sum(seen across classes) >= samples
advice: Weight the loss by class, or sample the rare classes more often.
cases:
  - select: {regex: $labels_regex}
    let:
      seen: sum(class_count, so_far)
      ratio: max(seen across classes) / min(if(seen > 0, seen) across classes)
    when: if(enough, ratio > threshold_imbalance)
    show: ratio
    message: "{name}: the largest class has {ratio:.3g} times the examples of the smallest"
  - select: {regex: $predictions_regex}
    with:
      truth: {regex: $labels_regex, same: [worker, mode, step]}
    let:
      seen: sum(truth.class_count, so_far)
      error: if(seen > 0, 1 - sum(truth.pair_count, so_far) / seen)
      worst: max(error across classes)
    when: if(enough, worst > threshold_misprediction)
    show: worst
    message: "{name}: {worst:.0%} of class {min(if(error == worst, class) across classes):d} is predicted wrongly"
