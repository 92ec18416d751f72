name: sagemaker/saturated_activation
description: >
  SageMaker's SaturatedActivation: many of a tanh or sigmoid layer's units hardly ever get an input
  within the range where it has a slope.
needs: >
  Save whole inputs of tanh and sigmoid layers, with names that tensor_regex fits.
look_alikes: >
  It also fires on gates and outputs that are meant to be certain.
params:
  collection_names: {default: [], description: Collections to judge as well.}
  tensor_regex:
    default: ['.*tanh_input|.*sigmoid_input']
    description: The inputs. Those without "sigmoid" in their names count as a tanh's.
  threshold_tanh_min: {default: -9.4999, description: The low end of a tanh's range.}
  threshold_tanh_max: {default: 9.4999, description: Its high end.}
  threshold_sigmoid_min: {default: -23, description: The low end of a sigmoid's range.}
  threshold_sigmoid_max: {default: 16.99999, description: Its high end.}
  threshold_inactivity:
    default: 1
    description: A unit is saturated if it is in range less than this percentage of the time.
  threshold_layer:
    default: 50
    description: The percentage of a layer's units that may be saturated.
select:
  any_of: [{collection: $collection_names}, {regex: $tensor_regex}]
let:
  active: >-
    if(name matches "*sigmoid*" or name matches "*Sigmoid*",
       unit_share(threshold_sigmoid_min, threshold_sigmoid_max),
       unit_share(threshold_tanh_min, threshold_tanh_max))
  saturated: 100 * share(100 * active < threshold_inactivity across units)
when: saturated > threshold_layer
message: "{saturated:.0f}% of the units of {name} are saturated"
advice: >-
  Normalise the layer's inputs, use Xavier initialisation, or change to ReLU or GELU.
