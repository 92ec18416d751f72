name: precision_overflow
description: >
  Weights or activations are about to outgrow their number type, or a float8 tensor is being clipped.
needs: >
  Save whole weights or activations in the type that they are trained in, in checkpoints or with
  smdebug. Histograms and norms do not tell the type.
look_alikes: >
  Attention masks hold the lowest number of their type, a loss scaler pushes gradients to the limit,
  and float8 tensors are scaled to fill their range. None of these alerts. A tensor that has been
  near the limit from the start is only a notice.
caused_by: [exploding_tensor]
params:
  threshold:
    default: 0.9
    description: The share of the type's largest number that a tensor may reach.
select: {collection: [weights, biases, activations, layers, outputs], kind: tensor}
let:
  is_float8: dtype in ["float8_e4m3fn", "float8_e5m2"]
  is_wide: dtype in ["float16", "bfloat16", "float32", "float64"]
  peak: coalesce(greatest(max, if(min > -0.99 * dtype_max, -min, 0)), abs_max)
  near: peak > threshold * dtype_max
  # Scaling puts only the largest elements at the limit, so the mean stays well below it.
  fill: abs_mean / dtype_max
  clipped: abs_max >= dtype_max and (fill > 0.6 or (fill > 0.35 and fill > 2 * first(fill)))
show: peak
resolve_after: 5
message: >-
  {name} {if(is_float8, "is clipped at", "has reached")} {if(is_float8, abs_max, peak):.5g}, and
  {dtype} ends at {dtype_max:.5g}
advice: >-
  Train in bfloat16, or keep this layer in float32. To stop the growth, add weight decay or a
  normalisation before it. With float8, update the scale more often or give it a margin.
cases:
  - when: if(is_wide, near and peak > 2 * first(peak))
  - when: if(is_float8, clipped, if(is_wide, near))
    severity: info
