name: class_imbalance
description: >
  One class has far fewer examples than another, or the model gets a class almost always wrong while
  it does well overall.
needs: >
  Save each batch's labels and predictions as tensors of those names, at the same steps. In smdebug,
  include the collections "labels" and "predictions".
look_alikes: >
  Many data sets are uneven by nature, so that alone is only a notice. A model that is still wrong on
  most classes, and classes with few examples so far, do not alert.
params:
  threshold_imbalance:
    default: 10
    description: The largest class may have this many times the examples of the smallest.
  threshold_misprediction:
    default: 0.95
    description: The share of a class's recent examples that may be predicted wrongly.
  samples:
    default: 500
    description: The labels to see before the classes' sizes are compared.
cases:
  - select: {collection: labels, kind: tensor}
    let:
      seen: sum(class_count, so_far)
      largest: max(seen across classes)
      smallest: min(if(seen > 0, seen) across classes)
    # A small count is given the benefit of its sampling error.
    when: >-
      if(sum(seen across classes) >= samples,
         largest > threshold_imbalance * (smallest + 2 * sqrt(smallest) + 2))
    until: largest < threshold_imbalance * smallest
    show: largest / smallest
    for: 3
    severity: info
    message: >-
      {name}: class {min(if(seen == smallest, class) across classes):d} has {smallest:d} examples so
      far, and the largest has {largest:d}
    advice: >-
      Weight the loss by class or sample the rare classes more often, and judge the model by each
      class's recall. If the data set is even, check that it is shuffled.
  - select: {collection: predictions, kind: tensor}
    with:
      truth: {collection: labels, same: [worker, mode, step]}
    let:
      seen: sum(truth.class_count, 50, at_least=1)
      right: sum(truth.pair_count, 50, at_least=1)
      error: if(seen >= 50, 1 - right / seen)
      worst: max(error across classes)
      accuracy: sum(right across classes) / sum(seen across classes)
    when: if(known(worst), worst > threshold_misprediction and accuracy > 0.7)
    show: worst
    for: [10, 200 steps]
    resolve_after: 10
    message: >-
      {name}: {worst:.0%} of class {min(if(error == worst, class) across classes):d} is predicted
      wrongly, while accuracy is {accuracy:.0%}
    advice: >-
      The accuracy hides a class that the model ignores. Weight the loss by class or sample this one
      more often, tune the decision threshold, and check its labels.
