name: loss_not_decreasing
description: >
  The loss has never fallen, or it has suddenly frozen at a value that is not near zero.
needs: >
  Log the loss: writer.add_scalar("loss", loss, step).
look_alikes: >
  A loss that fell and then levelled off has learned what it can. A log that starts mid-run, a
  learning rate that is still warming up, and the losses of GANs and reinforcement learning show no
  progress either. None of these alerts. A model that leaves a long plateau late does, until then.
caused_by: [non_finite, learning_rate_zero, loss_scale_collapse, dead_relu, saturated_activation,
            vanishing_gradient, all_zero, unchanged_tensor, poor_weight_initialization,
            loss_divergence]
thin: true
params:
  num_steps:
    default: 400
    description: The steps that the loss is given to start falling.
  num_points:
    default: 20
    description: The points that it is given. Where the steps are epochs, only this counts.
  diff_percent:
    default: 1
    description: A smaller fall than this is none.
select: {collection: losses, kind: scalar, except: {collection: auxiliary_losses}}
prefer: {collection: total_loss}
unless_run_has: {collection: [rewards, policy_losses, adversarial_losses]}
with:
  train: {collection: total_loss, mode: train, same: [], otherwise: {collection: losses, mode: train}}
  eval: {collection: total_loss, mode: eval, same: [], otherwise: {collection: losses, mode: eval}}
  rate: {collection: learning_rate, same: []}
let:
  points: count(value, so_far)
  covered: step - first(step)
  recent: mean(value, latest(1/3), at_least=6)
  least_fall: diff_percent / 100 * abs(recent)
  from_the_start: first(step) <= 2 * covered / (points - 1) + 1
  # A job that evaluates at every step counts its steps in epochs.
  in_epochs: name matches "*epoch*" or coalesce(count(eval.value, so_far) > covered / 2, false)
  warming_up: coalesce(rate.value > 1.2 * mean(rate.value, latest(2/3)), false)
  had_time: >-
    from_the_start and points >= num_points and (covered >= num_steps or in_epochs)
    and not warming_up
show: value
resolve_after: 10
advice: >-
  Try to overfit a single batch. If that fails, check that the optimizer holds the model's
  parameters and takes its steps, and try learning rates ten times higher and lower. If it works,
  check that inputs and labels are paired, and that both are normalised.
cases:
  - select: {mode: train}
    let:
      # Successive differences tell the noise whatever the trend.
      noise: sqrt(mean((value - previous(value)) ** 2, so_far) / 2)
      # A fast learner shows in the first few points, and a slow one only in the long run.
      fell: >-
        first(value) - recent > greatest(5 * least_fall, 4 * noise)
        or mean(value, first 3) - recent > greatest(2 * least_fall, 3 * noise / sqrt(3))
        or mean(value, first 10) - recent > greatest(least_fall, 3 * noise * sqrt(0.1 + 3 / points))
        or mean(value, so_far) - recent > greatest(least_fall / 3, 3 * noise * sqrt(2 / points))
      eval_fell: >-
        min(eval.value, so_far) < first(eval.value) - 2 * diff_percent / 100 * abs(first(eval.value))
      # The test is made at each point, so noise alone passes it now and then.
      learned: any(streak(fell) >= greatest(10, points / 4), so_far) or coalesce(eval_fell, false)
      # Evaluations that stand still make up for a noisier training loss.
      would_show: >-
        noise * sqrt(2 / points) < least_fall * if(coalesce(count(eval.value, so_far) >= 5, false), 3, 1)
      stuck: if(learned or fell, false, if(had_time and would_show and recent != 0, true))
    # A part of a loss may stand still while the others fall.
    when: if(stuck, all(coalesce(stuck, false) across layers), false)
    onset: not learned or not known(learned)
    message: >-
      {name} has not fallen: it began at {mean(value, first 10):.4g} and averages {recent:.4g} after
      {covered:d} steps

  # Evaluation has no batch noise, so it can tell what a noisy training loss cannot.
  - select: {mode: eval}
    let:
      train_noise: sqrt(mean((train.value - previous(train.value)) ** 2, so_far) / 2)
      train_fell: mean(train.value, first 3) - mean(train.value, latest(1/3)) > 2 * train_noise
      level: max(value, so_far) - min(value, so_far) < least_fall / 10
    when: if(not level or coalesce(train_fell, false), false, if(had_time, true))
    onset: coalesce(level, true)
    message: "{name} has stayed at {value:.4g} for all {points:d} evaluations"

  - select: {mode: train}
    let:
      change: abs(value - previous(value))
      still: streak(change <= 1e-6 * abs(value))
      last_change: last(if(still == 0, change))
      # A loss that converges slows down first, and a rounded one moves by a power of ten.
      was_abrupt: >-
        last_change > 0.02 * abs(value)
        and abs(log10(last_change) - round(log10(last_change))) > 0.01
      # Some logs repeat a value until the next is worked out.
      longest_pause: max(if(still == 0, coalesce(previous(still), 0)), so_far)
      frozen: >-
        still >= num_points and still > 3 * longest_pause and was_abrupt
        and abs(value) > 0.05 * abs(first(value))
    when: if(points > num_points, frozen)
    onset: still > 0
    message: "{name} has been frozen at {value:.4g} for {still:d} points"
    advice: >-
      The output no longer depends on the weights. Look for dead or saturated units after a large
      update, and resume from before it with a lower learning rate.
