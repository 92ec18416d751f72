name: learning_rate_zero
description: >
  The learning rate is zero while steps go on, so nothing is being learned.
needs: >
  Log the learning rate: writer.add_scalar("lr", scheduler.get_last_lr()[0], step).
look_alikes: >
  A warm-up starts at zero and a schedule ends there. One group of parameters can be frozen with a
  rate of zero. A log can round a small rate to zero. None of these alerts.
thin: true
params:
  patience:
    default: 30
    description: The steps that it must stay zero. Five points do, if they are a quarter of the log.
select: {collection: learning_rate}
with:
  loss: {collection: total_loss, mode: train, same: [], otherwise: {collection: losses, mode: train}}
let:
  is_zero: max(value across layers) <= 0
  points: streak(is_zero)
  idle_steps: coalesce(steps_since(not is_zero), step - first(step))
  was_positive: any(value > 0, so_far)
  lasts: >-
    points >= 3 and idle_steps >= patience and idle_steps >= 0.02 * step
    or (was_positive and points >= 5 and points >= count(value, so_far) / 4)
  # A rounded rate comes down in stairs, the last of which is a power of ten.
  stair: last(if(value > 0, value))
  rounded: >-
    coalesce(abs(log10(stair) - round(log10(stair))) < 1e-6
             and abs(last(if(value > 0 and changed(value), previous(value))) / stair - 2) < 1e-3
             and last(if(value > 0, not changed(value))), false)
  loss_now: mean(loss.value, latest(1/3))
  loss_noise: sqrt(mean((loss.value - previous(loss.value)) ** 2, so_far) / 2)
  # A rate that is always rounded to zero shows in a loss that falls all the same.
  learns_anyway: >-
    not was_positive
    and coalesce(mean(loss.value, first 3) - loss_now > greatest(0.02 * abs(loss_now), 2 * loss_noise), false)
  # So a rate that was never above zero is given longer.
  had_time: was_positive or points >= 10 and idle_steps >= 5 * patience
when: if(is_zero, if(lasts and had_time, not rounded and not learns_anyway), false)
onset: is_zero
show: value
message: "{name} has been 0 for {idle_steps:d} steps"
advice: >-
  Check the schedule's total number of steps against the length of the run, and that
  scheduler.step() is called once for each optimizer step, or once an epoch if it was built for that.
