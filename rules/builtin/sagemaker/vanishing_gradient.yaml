name: sagemaker/vanishing_gradient
description: >
  SageMaker's VanishingGradient: a gradient's mean absolute value is below a threshold.
needs: >
  Save the collection "gradients", whole or with the reduction abs_mean.
look_alikes: >
  It also fires on a model that has fitted its data, on a bias before a normalisation, and on a
  frozen layer. vanishing_gradient does not.
params:
  threshold: {default: 1e-7, description: The least mean absolute value of each gradient.}
select: {collection: gradients}
when: abs_mean < threshold
message: "{name} has a mean absolute value of {abs_mean:.2g}"
advice: >-
  Replace sigmoid or tanh with ReLU or GELU, add residual connections or normalisation, and use
  Xavier or Kaiming initialisation.
