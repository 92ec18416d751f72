name: sagemaker/poor_weight_initialization
description: >
  SageMaker's PoorWeightInitialization: in the first steps, the layers' variances differ widely, a
  gradient's elements lie very close together, or the loss does not fall.
needs: >
  Save the inputs of the activations, the gradients or the loss in the first steps.
look_alikes: >
  It also fires on large layers, whose gradients are small, and during a warm-up.
params:
  activation_inputs_regex: {default: ['.*relu_input'], description: The inputs of the activations.}
  threshold: {default: 10, description: The largest variance of these over the smallest.}
  distribution_range:
    default: 0.001
    description: The least distance between a gradient's 5th and 95th percentiles.
  patience: {default: 5, description: The saves in a row at which the loss may reach no new low.}
  steps: {default: 10, description: The steps to judge.}
let:
  early: step - first(step) < steps
advice: >-
  Use Kaiming initialisation before ReLU and Xavier before tanh or sigmoid, and normalise the inputs.
cases:
  - select: {regex: $activation_inputs_regex, mode: train}
    let:
      ratio: variance / min(variance across layers)
    when: if(early and count(variance across layers) >= 2, ratio > threshold)
    show: ratio
    message: "{name} has {ratio:.3g} times the variance of the narrowest layer"
  - select: {collection: gradients, kind: [tensor, histogram]}
    let:
      range: quantile(element across elements, 0.95) - quantile(element across elements, 0.05)
    when: if(early, range < distribution_range)
    show: range
    message: "Nine tenths of {name} lie within {range:.2g} of each other"
  - select: {collection: losses, mode: train}
    when: if(early, streak(value >= min(previous(value), so_far)) >= patience)
    message: "{name} has reached no new low in {patience} saves"
