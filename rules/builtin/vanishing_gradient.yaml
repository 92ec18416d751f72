name: vanishing_gradient
description: >
  A layer's gradient is tiny, and far below that of the largest layer, so the layer no longer
  learns. Or every gradient is tiny while the loss is still high.
needs: >
  Use trainrules.watch, or log each layer's gradient every 50 steps or so:
  for n, p in model.named_parameters():
  writer.add_histogram(f"gradients/{n}", p.grad, step). A norm for each layer, as the scalar
  grad_norm/<layer>, works too.
look_alikes: >
  A model that has fitted its data has tiny gradients in all layers. A bias before a normalisation
  or a softmax has none by construction. A branch that starts near zero (LayerScale, LoRA) grows
  out of it. Exact zeros mean a frozen or detached layer. None of these alerts.
caused_by: [dead_relu, saturated_activation, poor_weight_initialization, precision_underflow]
thin: true
params:
  threshold:
    default: 1e-7
    description: >
      A gradient is tiny below this. Its size is the root mean square of its elements, or else the
      nearest statistic that was logged.
  ratio:
    default: 1e-4
    description: A layer lags if its gradient is below this share of the largest layer's.
select:
  collection: [gradients, grad_norm]
  mode: train
  except: {regex: '(?i)bias|(^|[/_.])beta\b'}
with:
  loss:
    collection: total_loss
    mode: train
    same: []
    otherwise: {collection: losses, mode: train}
let:
  size: coalesce(rms, abs_mean, l2, abs_max, std)
  tiny: size > 0 and size < threshold
  largest: max(size across layers)
  fitted: coalesce(abs(loss.value) < 0.01 * abs(first(loss.value)), false)
  waking: step - first(step) < 200 and size > 3 * first(if(size > 0, size))
  lags: size < ratio * largest
when: tiny and not fitted and (largest < threshold or (lags and not coalesce(waking, false)))
show: size
for: [3, 20 steps or 3]
resolve_after: 5
message: >-
  {name} has vanished: its size is {size:.2g}{if(lags, ", while the largest layer's is ",
  ", and the largest is only ")}{largest:.2g}
advice: >-
  Gradients shrink at each saturating layer on their way back. Replace sigmoid or tanh with ReLU or
  GELU, add residual connections or normalisation, and use Xavier or Kaiming initialisation. If all
  layers are affected, check the scale of the loss, and use a loss scaler with float16.
