name: unchanged_tensor
description: >
  A weight gets gradients but does not change, so the optimizer is not updating it. Without
  gradients to tell, a model in which nothing at all changes is only noted.
needs: >
  Log each layer's weights every 50 steps or so, on every rank: writer.add_histogram(f"weights/{n}",
  p, step). Checkpoints work too.
look_alikes: >
  A frozen layer has no gradient. Accumulated gradients leave all weights as they are for some
  steps. Tiny updates are lost to rounding, most of all in bfloat16. None of these alerts. A fixed
  network, such as a teacher, does if it still has requires_grad.
caused_by: [non_finite, learning_rate_zero, loss_scale_collapse]
thin: true
params:
  num_steps:
    default: 3
    description: The saves in a row that must be the same. They must cover 50 steps too.
select: {collection: [weights, biases], mode: train}
with:
  gradient: {collection: gradients, mode: train, same: [worker, layer]}
  rate: {collection: learning_rate, same: []}
let:
  still: if(step > previous(step), not changed(digest))
  relative_gradient: coalesce(gradient.rms / rms, gradient.l2 / l2, gradient.abs_mean / abs_mean)
  # A layer that is frozen later on stops logging gradients, and its last one is stale.
  pushed: relative_gradient > 1e-4 and gradient.step >= previous(step)
  has_rate: coalesce(rate.value > 1e-3 * max(rate.value, so_far), true)
  rounded: coalesce(dtype == "bfloat16" and std < 0.1 * abs(mean), min == 1 and max == 1, false)
  others_move: any(not still across layers)
  stalled: steps_since(others_move or not known(previous(step))) >= 500
  long_enough: streak(still) >= num_steps - 1 and steps_since(not coalesce(still, false)) >= 50
onset: still
show: coalesce(l2, abs_mean, abs_max, value)
resolve_after: 2
cases:
  - when: >-
      if(not still, false,
         if(long_enough and pushed and has_rate and not rounded and (others_move or stalled), true))
    message: "{name} gets gradients but has not changed for {streak(still) + 1:d} saves"
    advice: >-
      Check that this parameter is in the optimizer: one that is created, replaced or moved to
      another device after the optimizer was built is not. If no weight changes, check that
      optimizer.step() is called.
  - when: if(long_enough and stalled and has_rate and not known(relative_gradient), true, if(not still, false))
    severity: info
    message: "no weight has changed for {streak(still) + 1:d} saves, {name} among them"
    advice: Check that optimizer.step() is called, and that the model that is saved is the one that is trained.
