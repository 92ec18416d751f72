name: check_input_images
description: >
  Input images are far from normalised, or are scaled differently in evaluation than in training.
needs: >
  Save batches of images, with their four axes, as a tensor called "inputs" or "images", or set
  tensor_regex to the model's input.
look_alikes: >
  Pixels from 0 to 1 train well and do not alert. A model may rescale raw pixels in its first layer,
  so those are only a notice. Augmentation shifts the training images too little to alert.
params:
  threshold_mean:
    default: 2
    description: How far from 0 a channel's mean may be.
  threshold_samples:
    default: 100
    description: The images to see first.
  channel:
    default: 0
    description: The axis of the channels. With 0, it is told from the shape.
  tensor_regex:
    default: ['(?i)^((train|val|eval|test)\w*/)?(inputs?|images?|pixel_values)([_/:]\w+)?$']
    description: The names of the input batches.
select: {regex: $tensor_regex, kind: tensor}
let:
  enough: sum(count(unit_mean(-4) across units), so_far) >= threshold_samples
cases:
  - let:
      offset: max(abs(mean(unit_mean(channel), so_far)) across units)
    when: if(enough, offset > threshold_mean)
    show: offset
    severity: info
    message: "{name} is not normalised: a channel's mean is {offset:.3g} away from 0"
    advice: >-
      Scale the pixels to the range from 0 to 1, then subtract each channel's mean and divide by its
      standard deviation. A pretrained model needs the figures that it was trained with.
  - select: {mode: eval}
    with:
      train: {regex: $tensor_regex, kind: tensor, mode: train, same: [worker]}
    let:
      centre: mean(mean, so_far)
      spread: mean(std, so_far)
      train_centre: mean(train.mean, so_far)
      train_spread: mean(train.std, so_far)
    when: >-
      if(enough, abs(centre - train_centre) > 1.5 * least(spread, train_spread)
                 or greatest(spread / train_spread, train_spread / spread) > 3)
    show: mean
    for: 2
    message: >-
      {name} has mean {centre:.3g} and deviation {spread:.3g} in evaluation, but {train_centre:.3g}
      and {train_spread:.3g} in training
    advice: Apply the same scaling and normalisation to the evaluation images as to the training ones.
