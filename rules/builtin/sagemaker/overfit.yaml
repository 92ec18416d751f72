name: sagemaker/overfit
description: >
  SageMaker's Overfit: the mean evaluation loss is too far above the mean training loss.
needs: >
  Save the collection "losses" in training and in evaluation, and tell the hook which is which.
look_alikes: >
  It also fires on any gap that is steady, and when the two losses are computed differently.
params:
  collection_names: {default: [losses], description: The collections that hold the losses.}
  tensor_regex: {default: [], description: Names to judge as well.}
  start_step: {default: 0, description: The first step to judge.}
  patience:
    default: 1
    description: The evaluation points in a row at which the gap must be too large.
  ratio_threshold: {default: 0.1, description: "The gap allowed, as a share of the training loss."}
select:
  any_of: &losses [{collection: $collection_names}, {regex: $tensor_regex}]
  mode: eval
with:
  namesake: {any_of: *losses, mode: train, same: [worker, name]}
  other: {any_of: *losses, mode: train, same: [worker]}
let:
  training: coalesce(mean(namesake.value, 10, at_least=1), mean(other.value, 10, at_least=1))
  evaluation: mean(value, 10, at_least=1)
  gap: (evaluation - training) / abs(training)
when: if(step >= start_step, streak(gap > ratio_threshold) >= greatest(patience, 1))
show: gap
message: "{name} averages {evaluation:.4g} in evaluation and {training:.4g} in training"
advice: >-
  Stop at the best evaluation, or add data, augmentation, dropout or weight decay.
