name: sagemaker/dead_relu
description: >
  SageMaker's DeadRelu: many of a layer's units are hardly ever active in a saved batch.
needs: >
  Save whole ReLU outputs, with names that tensor_regex fits.
look_alikes: >
  It also fires on sparse layers that work well, above all in small batches.
params:
  tensor_regex: {default: ['.*relu_output'], description: The ReLU outputs.}
  threshold_inactivity:
    default: 1
    description: A unit is dead if it is active less than this percentage of the time.
  threshold_layer: {default: 50, description: The percentage of a layer's units that may be dead.}
select: {regex: $tensor_regex}
let:
  dead: 100 * share(100 * (1 - unit_share(-inf, 0)) < threshold_inactivity across units)
when: dead > threshold_layer
message: "{dead:.0f}% of the units of {name} are dead"
advice: >-
  Lower the learning rate, use Kaiming initialisation, or change to LeakyReLU or GELU.
