name: sagemaker/loss_not_decreasing
description: >
  SageMaker's LossNotDecreasing: between two saves, the loss falls too little or rises too much.
needs: >
  Save the collection "losses" at least twice.
look_alikes: >
  It compares two single points, so it also fires on noise and on a model that has converged.
params:
  collection_names: {default: [], description: Collections to judge as well.}
  tensor_regex: {default: [], description: Names to judge as well.}
  use_losses_collection: {default: true, description: Whether to judge the collection "losses".}
  num_steps:
    default: 10
    description: The steps between checks, and the least between the two saves.
  diff_percent:
    default: 0.1
    description: The percentage by which a loss that does not rise must fall.
  increase_threshold_percent: {default: 5, description: The percentage by which it may rise.}
  mode:
    default: [eval, train]
    description: The modes to judge. Evaluation losses are preferred once there are any.
select: {mode: $mode}
prefer: {mode: eval}
let:
  before: previous(value, num_steps steps)
  fall: 100 * (before - value) / greatest(abs(before), 1e-300)
  stuck: if(every(num_steps steps), if(fall < 0, -fall > increase_threshold_percent, fall < diff_percent))
show: value
message: "{name} went from {before:.5g} to {value:.5g}"
advice: >-
  If the model has converged, stop. Otherwise try another learning rate, and check that the labels
  fit the inputs and that the optimizer steps.
cases:
  - select: {collection: losses}
    when: if(use_losses_collection, stuck)
  - select:
      any_of: [{collection: $collection_names}, {regex: $tensor_regex}]
    when: stuck
