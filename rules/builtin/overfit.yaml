name: overfit
description: >
  The validation loss has risen well above its best while the training loss went on falling.
needs: >
  Log the training and the validation loss, with "val" or "eval" in the latter's name.
look_alikes: >
  A gap between the two losses means nothing by itself, and does not alert. A classifier that grows
  overconfident has a rising loss at a steady accuracy: that is only noted, until the rise is large.
thin: true
params:
  ratio_threshold:
    default: 0.1
    description: The least rise, as a share of the best validation loss.
  undone:
    default: 0.1
    description: The least rise, as a share of all that the validation loss had fallen.
  patience:
    default: 3
    description: The evaluations in a row that must be that high.
  start_step:
    default: 0
    description: Earlier steps are not judged.
select: {collection: losses, kind: scalar, mode: eval, except: {collection: auxiliary_losses}}
prefer: {collection: total_loss}
unless_run_has: {collection: [rewards, policy_losses, adversarial_losses]}
with:
  train: {collection: total_loss, mode: train, otherwise: {collection: losses, mode: train}}
  accuracy: {collection: accuracy, mode: eval}
let:
  smooth: median(value, 3)
  best: min(smooth, so_far)
  best_step: last(if(smooth == best, previous(step)))
  # A steady rise or fall cancels in second differences, which leaves the noise.
  noise: 0.6 * median(abs(value - 2 * previous(value) + previous(value, 2)), 30, at_least=3)
  # Among many evaluations, a few high ones in a row come by chance.
  rise: least(min(value, patience), min(value, latest(0.05))) - best
  # The first evaluation may be of an untrained model, far above all others.
  progress: greatest(median(value, first 3) - best, 0)
  margin: greatest(ratio_threshold * abs(best), undone * progress, 4 * noise)
  # The training loss since the last evaluation, however often each is logged.
  training: >-
    (sum(train.value, so_far) - coalesce(previous(train_sum), 0))
    / (count(train.value, so_far) - coalesce(previous(train_count), 0))
  train_sum: if(known(step), sum(train.value, so_far))
  train_count: if(known(step), count(train.value, so_far))
  train_now: median(training, 3, at_least=1)
  train_then: last(if(smooth == best, train_now))
  rising: >-
    if(step >= start_step and known(rise - margin) and known(train_then),
       rise > margin and train_now < train_then - 0.05 * abs(train_then))
  # A loss that has fallen close to zero can double and still be close to zero.
  matters: rise > 0.02 * abs(median(train.value, first 3))
  holds_up: >-
    coalesce(mean(accuracy.value, 3) >= 0.99 * max(mean(accuracy.value, 3), so_far), false)
    and rise < 0.5 * abs(best)
onset: value - best > margin / 2
until: rise < margin / 2
show: value
resolve_after: 3
message: >-
  {name} has risen to {value:.4g} from {best:.4g} at step {best_step:d}, while the training loss fell
  from {train_then:.4g} to {train_now:.4g}
advice: >-
  Stop here and keep the checkpoint from around step {best_step:d}. To get further, add data or
  augmentation, raise weight decay or dropout, or use a smaller model.
cases:
  - select: {collection: total_loss}
    when: if(rising, matters and not holds_up, false)
  # Without a total, most parts must agree.
  - select: {except: {collection: total_loss}}
    when: >-
      if(rising, share(coalesce(rising and matters and not holds_up, false) across layers) > 0.5,
         false)
  - when: if(rising, holds_up or not matters, false)
    severity: info
