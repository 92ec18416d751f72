name: loss_divergence
description: >
  The training loss has risen well above its best level, and stays there.
needs: >
  Log the loss: writer.add_scalar("loss", loss, step).
look_alikes: >
  A loss near zero wanders by large factors, and a restart of the schedule raises it for a while.
  Neither alerts unless much of the progress is undone. A curriculum that gets harder can.
caused_by: [loss_spike, exploding_gradient, dead_relu, attention_logit_growth, router_collapse,
            suspected_corruption]
thin: true
params:
  effect:
    default: 0.5
    description: The least rise, as a share of the best level. Early in a log, more is needed.
  undone:
    default: 0.3
    description: The least rise, as a share of all that the loss had fallen.
  sigmas:
    default: 5
    description: The least rise, in standard deviations of the noise as it was before.
  patience:
    default: 30
    description: The points that it must last. Five do, if they cover 100 steps or a tenth of the run.
select: {collection: losses, kind: scalar, mode: train, except: {collection: auxiliary_losses}}
prefer: {collection: total_loss}
unless_run_has: {collection: [rewards, policy_losses, adversarial_losses]}
let:
  smooth: median(value, 9, at_least=3)
  # Of a stretch that grows with the run, or else luck alone would keep lowering it.
  best: min(mean(smooth, latest(0.1)), so_far)
  # Noise from one point to the next, and noise that drifts.
  jitter: >-
    greatest(mean(abs(value - previous(value)), 30, at_least=2), std(smooth, latest(0.25)))
  # The noise grows with the fault, so it is taken from before.
  calm: greatest(value, smooth) - best <= effect / 2 * abs(best)
  noise: last(if(calm, jitter))
  # A short history says little of how far the loss wanders, so it asks for a larger rise.
  doubt: 1 + 8 / sqrt(last(if(calm, count(value, so_far))))
  progress: greatest(median(value, first 3) - best, 0)
  level: median(value, 3)
  rise: level - best
  margin: greatest(doubt * effect * abs(best), undone * progress, sigmas * noise)
  above: streak(rise > margin)
  lasts: >-
    above >= patience
    or (above >= 5 and (above > count(value, so_far) / 10 or steps_since(above == 0) >= 100))
when: if(count(value, so_far) >= 10, rise > margin and lasts)
until: smooth - best < margin / 2
onset: rise > margin / 2
show: value
resolve_after: 10
message: "{name} has risen to {level:.4g} from its best of {best:.4g}"
advice: >-
  Resume from before the rise with a lower learning rate, a longer warm-up or gradient clipping.
  Check that the schedule does what you meant, and that gradients are zeroed at each step.
