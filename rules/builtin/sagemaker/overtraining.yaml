name: sagemaker/overtraining
description: >
  SageMaker's Overtraining: the training or the evaluation loss has stopped improving.
needs: >
  Save the collection "losses" in training and in evaluation, and tell the hook which is which.
look_alikes: >
  Its margin is absolute, so it also fires on small losses that still fall, and on noisy ones.
params:
  patience_train: {default: 5, description: The saves in which the training loss must improve.}
  patience_validation:
    default: 10
    description: The saves in which the evaluation loss must improve.
  delta: {default: 0.01, description: The fall of the lowest loss that counts as improving.}
select: {collection: losses}
let:
  best: min(value, so_far)
show: value
advice: Stop here, or lower the learning rate, and keep the checkpoint with the best evaluation.
cases:
  - select: {mode: train}
    when: previous(best, patience_train) - best <= delta
    message: "{name} has not improved by {delta} in {patience_train} saves"
  - select: {mode: eval}
    when: previous(best, patience_validation) - best <= delta
    message: "{name} has not improved by {delta} in {patience_validation} evaluations"
