name: non_finite
description: >
  A NaN or an infinity in the loss, the weights or the activations, or in the gradients for longer
  than a loss scaler explains.
needs: >
  Log the loss: writer.add_scalar("loss", loss, step). The gradient norm, and histograms or tensors
  of the weights, show where a NaN starts. A TensorFlow debugger dump names the operation, if it is
  made with tensor_debug_mode="FULL_HEALTH".
look_alikes: >
  Mixed precision overflows now and then and skips that step, most of all at the start. Attention
  masks hold -Inf. The score of an empty class, the leaves of an XGBoost tree and missing input
  features are NaN by design. None of these alerts.
caused_by: [loss_divergence, exploding_gradient, exploding_tensor, loss_spike, precision_overflow,
            attention_logit_growth, suspected_corruption]
params:
  gradient_points:
    default: 5
    description: Non-finite gradients in a row that no loss scaler explains.
  skipped_share:
    default: 0.05
    description: The share of the last 200 gradients that may be non-finite.
  settling_steps:
    default: 30
    description: The steps that a loss scaler may take to find its scale at the start.
  mask_ops:
    default: [Const, Fill, Placeholder*, ReadVariableOp, Identity*, StopGradient, Select*, Add*, Sub,
              Mul, Neg, Cast, Reshape, ExpandDims, Squeeze, Transpose, BroadcastTo, Tile, Pack,
              ConcatV2, Pad*, "*Slice", Gather*, MatrixBandPart, Min*, Max*, LogSoftmax]
    description: In a debugger dump, the operations that carry a mask's infinities along.
select:
  collection: [losses, weights, biases, weight_norm, optimizer_variables, learning_rate, gradients,
               grad_norm, activations, layers, outputs, predictions, other, op_outputs]
let:
  what: >-
    if(known(value), if(is_nan(value), "is NaN", "is infinite"),
       if(coalesce(has_nan, false), "holds NaN", "holds infinite values"))
  magnitude: if(finite, coalesce(abs(value), abs_max, l2, abs_mean), coalesce(value, inf))
when: not finite
show: magnitude
resolve_after: 10
severity: critical
message: "{name} {what}"
cases:
  - select: {collection: losses, kind: scalar}
    show: value
    advice: >-
      Resume from a checkpoint before this step. If the values climbed first, lower the learning
      rate or clip gradients. If they jumped, look at this batch for bad inputs, a log, sqrt or
      division at 0, or a float16 overflow. torch.autograd.set_detect_anomaly(True) names the
      operation.

  - select: {collection: [weights, biases, weight_norm, optimizer_variables, learning_rate]}
    advice: >-
      The model's state is spoilt, and so is any checkpoint from here on: resume from an earlier
      one. Lower the learning rate or clip gradients; with float16, use a loss scaler, which skips
      such updates, or train in bfloat16.

  - select: {collection: [gradients, grad_norm]}
    with:
      scale: {collection: loss_scale, same: []}
    let:
      # A scale of 1 has nowhere left to go, so nothing is being skipped on purpose.
      unscaled: coalesce(scale.value <= 1, false)
      settling: >-
        coalesce(step - first(step) < settling_steps, false)
        and (known(scale.value) or not any(finite, so_far))
      bad: if(not settling, not finite)
      in_a_row: streak(bad)
      # Saves that lie far apart are independent, so fewer of them are proof.
      persists: >-
        in_a_row >= gradient_points
        or (in_a_row >= 3 and coalesce(steps_since(finite), step - first(step), 0) >= 100)
      # Only the bad points are kept, since this runs on every layer at every step.
      number: count(if(known(bad), 1), so_far)
      frequent: >-
        coalesce(number >= 200
                 and number - min(if(bad, number), floor(200 * skipped_share) + 1) < 200, false)
    when: not finite and (unscaled or persists or frequent)
    onset: not finite
    message: >-
      {name} {what}{if(unscaled, ", and the loss scale is at its floor",
      if(persists, " at every save since it began", " in too many steps"))}
    advice: >-
      A loss scaler skips these steps, so the model is not learning; without one, they spoil the
      weights. Look for an operation with no finite gradient, such as sqrt, a norm or pow at 0, or
      torch.where over a NaN branch. torch.autograd.set_detect_anomaly(True) names it.

  - select:
      collection: [activations, layers, outputs, predictions, losses, other]
      kind: [tensor, histogram]
    when: has_nan
    advice: >-
      The NaN starts in this layer or in what feeds it. Check the batch for missing values, and the
      layer for a division by zero, a softmax over a fully masked row, or a float16 overflow.

  - select: {collection: op_outputs, except: {label: $mask_ops}}
    let:
      held: if(known(has_nan), if(has_nan, "NaN", "infinite values"), "NaN or infinite values")
    show: nan_count + inf_count
    message: "{name} is the first output to hold {held}"
    advice: >-
      {if(label matches "__*", "The operation lies inside this function, and the dump no longer
      holds it: pass circular_buffer_size=-1 to enable_dump_debug_info.", "Keep this operation's
      inputs in its range: add an epsilon to a divisor, or before a log or sqrt; clip before exp or
      pow; compute in float32.")}

  - select: {collection: op_outputs, label: $mask_ops}
    when: has_nan
    show: nan_count
    message: "{name} is the first output to hold NaN"
    advice: >-
      Look for a NaN in the input data or the saved weights, or for an infinity that is multiplied
      by 0 or subtracted from another.

  - select: {collection: op_outputs, label: $mask_ops}
    when: not finite and not coalesce(has_nan, false)
    show: inf_count
    severity: info
    message: "{name} is not finite, as is normal for a mask"
    advice: If this is no mask, an input is infinite or the operation overflowed.

  # Of a scalar that nothing explains, only a lasting change from numbers to NaN is a fault.
  - select: {collection: other, kind: scalar}
    when: not finite and any(finite, so_far)
    for: 5
    severity: warning
    message: "{name} {what}, and no longer a number as it was before"
    advice: >-
      If this is a loss, list it under `collections: {{losses: [...]}}` to be alerted at once. If NaN
      is normal for it, list it under `metrics`.
