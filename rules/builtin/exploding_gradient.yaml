name: exploding_gradient
description: >
  The gradient grows to many times its usual size, again and again, and the loss gets worse. If the
  loss does not suffer, that is only noted.
needs: >
  Log the gradient norm from before clipping: writer.add_scalar("grad_norm",
  torch.nn.utils.clip_grad_norm_(model.parameters(), max_norm), step).
look_alikes: >
  Gradients grow as a model leaves its first plateau, and vary widely with tiny batches. Neither
  alerts. A norm from after clipping hides an explosion.
caused_by: [attention_logit_growth, router_collapse, suspected_corruption]
thin: true
params:
  factor:
    default: 10
    description: How many times its usual size the gradient must be.
  sigmas:
    default: 4
    description: How far above the usual it must be, in standard deviations of its logarithm.
select: {collection: [grad_norm, gradients], mode: train}
with:
  loss: {collection: total_loss, mode: train, same: [], otherwise: {collection: losses, mode: train}}
let:
  # A step that a loss scaler skips has an infinite norm, which is for non_finite to judge.
  size: if(coalesce(finite, true), coalesce(l2, rms, abs_mean, abs_max, std))
  best_loss: min(mean(loss.value, latest(0.1), at_least=3), so_far)
  loss_rise: median(loss.value, 5, at_least=1) - best_loss
  loss_noise: min(mean(abs(loss.value - previous(loss.value)), latest(0.25), at_least=2), 20, at_least=1)
  loss_suffers: >-
    loss_rise > greatest(0.1 * abs(best_loss), 0.1 * (first(loss.value) - best_loss), 3 * loss_noise)
show: size
resolve_after: [20, 100 steps or 20]
message: "{name} has grown to {size:.3g} from about {exp(usual):.3g}"
advice: >-
  Clip the gradient norm, and lower the learning rate or lengthen its warm-up. Check that gradients
  are zeroed at each step. Recurrent networks need clipping, or shorter sequences.
cases:
  - select: &whole_model {collection: grad_norm}
    let: &often_high
      # The usual level lags, so that an explosion does not raise its own threshold.
      earlier: previous(log(size), 10)
      usual: mean(earlier, latest(1/2), at_least=5)
      excess: log(size) - usual
      high: excess > log(factor) and excess > sigmas * std(earlier, latest(1/2))
      often: high and count(high, 10, at_least=1) >= 3
    unless_run_has: {collection: [rewards, policy_losses, adversarial_losses]}
    when: if(often, coalesce(loss_suffers, excess > 2 * log(factor)), false)
    onset: excess > log(factor) / 2

  - select: *whole_model
    let: *often_high
    when: if(often, not coalesce(loss_suffers, false) and not coalesce(loss_rise <= 0, false), false)
    onset: excess > log(factor) / 2
    severity: info

  # One layer's gradient varies more than the whole, so it must grow further.
  - select: {collection: gradients}
    unless_run_has: {collection: [grad_norm, rewards, policy_losses, adversarial_losses]}
    let:
      usual: mean(previous(log(size)), so_far, at_least=3)
      excess: log(size) - usual
    when: if(excess > 1.5 * log(factor), coalesce(loss_suffers, excess > 3 * log(factor)), false)
    onset: excess > log(factor) / 2
    for: 2
