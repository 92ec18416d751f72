name: exploding_tensor
description: >
  A weight or an activation has grown to a thousand times its early size, and is large. This often
  comes before a NaN, which non_finite reports.
needs: >
  Log each layer's weights every 50 steps or so, on every rank: writer.add_histogram(f"weights/{n}",
  p, step). Checkpoints work too.
look_alikes: >
  Biases and adapters start at zero and grow by any factor, but stay small. Running variances follow
  the scale of the data. Neither alerts.
caused_by: [exploding_gradient, loss_divergence, loss_spike]
thin: true
params:
  factor:
    default: 1000
    description: How many times its early size the tensor must be.
  threshold:
    default: 1000
    description: The least root mean square, or else the nearest statistic that was logged.
select:
  collection: [weights, weight_norm, activations]
  except: {regex: '(?i)(running|moving).?(mean|var)|num_batches|mask|logit|score'}
let:
  size: coalesce(rms, abs_mean, l2, abs_max)
  early: max(if(size > 0, size), first 2)
when: if(size > threshold, size > factor * early, false)
onset: size > sqrt(factor) * early
show: size
for: 2
resolve_after: 3
message: "{name} has grown to {size:.3g} from {early:.3g}"
advice: >-
  Lower the learning rate, add weight decay, or normalise before this layer. With float16, it will
  overflow at 65,504.
