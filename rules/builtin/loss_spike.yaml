name: loss_spike
description: >
  The training loss jumps far above its recent level and its noise, for several points or by a great
  deal. A single jump, or a lesser one, is only noted.
needs: >
  Log the loss: writer.add_scalar("loss", loss, step).
look_alikes: >
  Tiny batches make the loss noisy, and a loss near zero jumps by large factors that mean nothing.
  Neither alerts. A change of the data mix or a restart of the schedule can.
caused_by: [exploding_gradient, attention_logit_growth, router_collapse, suspected_corruption]
thin: true
params:
  sigmas:
    default: 6
    description: How far above the median a spike is, in robust standard deviations.
  effect:
    default: 0.5
    description: The least rise, as a share of the median.
  undone:
    default: 0.2
    description: The least rise, as a share of all that the loss has fallen.
  window:
    default: 100
    description: The points that give the median and the noise.
select: {collection: losses, kind: scalar, mode: train, except: {collection: auxiliary_losses}}
prefer: {collection: total_loss}
unless_run_has: {collection: [rewards, policy_losses, adversarial_losses]}
let:
  usual: median(previous(value), window, at_least=10)
  rise: if(finite, value - usual)
  progress: greatest(median(value, first 3) - usual, 0)
  # Noise is often a factor rather than a sum, so a spike must stand out both ways.
  score: >-
    least(zscore(value, window, at_least=10),
          coalesce(zscore(log(value), window, at_least=10), inf))
  # Noise that drifts looks small in any short window, so the long run has a say too.
  habit: coalesce(std(previous(value - usual), latest(0.5), at_least=window), 0)
  high: score > sigmas and rise > greatest(effect * abs(usual), undone * progress, sigmas * habit)
  huge: high and score > 2 * sigmas and rise > 9 * abs(usual) and rise > progress
onset: score > sigmas / 2
show: value
resolve_after: [20, 100 steps or 20]
message: "{name} jumped to {value:.4g} from about {usual:.4g}"
advice: >-
  Look at the batches of these steps for corrupt or unusual data. If spikes recur or the loss stays
  high, resume from before, skip those batches, and lower the learning rate or clip gradients harder.
cases:
  - when: if(known(usual), huge or (high and count(high, 5, at_least=1) >= 3))
  - when: high and not huge and not any(previous(high), 4, at_least=1) and score > 1.5 * sigmas
    severity: info
