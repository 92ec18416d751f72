name: all_zero
description: >
  A layer's gradient has turned to exact zeros, so it is cut off from the loss. One that has always
  been zero is only noted.
needs: >
  Log each layer's gradient every 50 steps or so: for n, p in model.named_parameters():
  writer.add_histogram(f"gradients/{n}", p.grad, step). A norm for each layer, as the scalar
  grad_norm/<layer>, works too.
look_alikes: >
  Layers behind one that starts at zero have no gradient for the first steps. A model that fits its
  data exactly has none at all. Neither alerts. A branch or an expert that is rarely used can.
caused_by: [non_finite, dead_relu, saturated_activation, loss_zero, precision_underflow]
thin: true
params:
  threshold:
    default: 100
    description: The percentage of elements that must be zero. Under 100, it needs full tensors.
select:
  collection: [gradients, grad_norm]
  mode: train
  except: {regex: '(?i)bias|(^|[/_.])beta\b'}
with:
  loss: {collection: total_loss, mode: train, same: [], otherwise: {collection: losses, mode: train}}
let:
  size: coalesce(l2, abs_max, rms, abs_mean)
  is_zero: coalesce(zero_share >= threshold / 100, size == 0)
  fitted: coalesce(abs(loss.value) <= 0.01 * abs(first(loss.value)), false)
show: size
for: [3, 50 steps or 3]
resolve_after: 3
advice: >-
  Look between this layer and the loss for detach(), .data, no_grad(), a new tensor made from values,
  argmax or rounding, and for ReLUs that have all died. With float16, use a loss scaler. If the
  layer is meant to be frozen, set requires_grad=False.
cases:
  - when: is_zero and not fitted and any(not is_zero, so_far)
    onset: is_zero
    message: "{name} has turned to zeros"
  - select: {kind: [histogram, tensor]}
    when: all(is_zero, so_far) and not fitted
    severity: info
    message: "{name} has never been anything but zeros"
