name: sagemaker/check_input_images
description: >
  SageMaker's CheckInputImages: the mean of a channel of the input images is not near 0.
needs: >
  Save batches of images, with their four axes, and set regex to their name.
look_alikes: >
  It also fires on pixels from 0 to 1, which train well. check_input_images does not.
params:
  threshold_mean: {default: 0.2, description: How far from 0 a channel's mean may be.}
  threshold_samples: {default: 500, description: The images to see first.}
  regex: {default: ['.*hybridsequential0_input_0'], description: The input batches.}
  channel: {default: 1, description: The axis of the channels.}
select: {regex: $regex}
let:
  images: sum(count(unit_mean(-4) across units), so_far)
  offset: max(abs(mean(unit_mean(channel), so_far)) across units)
when: if(images >= threshold_samples, offset > threshold_mean)
show: offset
message: "{name}: a channel's mean is {offset:.3g} away from 0"
advice: Subtract each channel's mean from the images, and divide by its standard deviation.
