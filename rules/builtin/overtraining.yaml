name: overtraining
description: >
  The validation loss has not improved for more than half of the run, so training on is likely to
  be wasted. This is only noted.
needs: >
  Log the training and the validation loss, with "val" or "eval" in the latter's name.
look_alikes: >
  A later drop of the learning rate often brings new progress, and some models generalise only long
  after they have fitted their data.
caused_by: [overfit, loss_not_decreasing, loss_divergence, learning_rate_zero]
params:
  patience_validation:
    default: 10
    description: The fewest evaluations without a new best.
  delta:
    default: 0.001
    description: A new best is lower than the old by this share of it.
select: {collection: total_loss, mode: eval}
unless_run_has: {collection: [rewards, policy_losses, adversarial_losses]}
let:
  best: min(value, so_far)
  # A slow fall gains that much over several evaluations, though never in one.
  improved: coalesce(best < previous(best, patience_validation) - delta * abs(best), true)
  waited: streak(not improved) + patience_validation
  points: count(value, so_far)
when: if(points > patience_validation, not improved and waited > points / 2)
onset: not improved
show: value
severity: info
message: "{name} has not improved on {best:.4g} for {waited:d} evaluations"
advice: Lower the learning rate, or stop and keep the best checkpoint.
