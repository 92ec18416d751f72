name: entropy_collapse
description: >
  The policy has all but stopped exploring, and the reward is not rising.
needs: >
  Log the policy's entropy (or Stable-Baselines3's entropy_loss) and the mean reward.
look_alikes: >
  Entropy falls steeply early in most runs, which does not alert while the reward rises. A policy that
  has solved its task is also certain and level, so a collapse after the reward has risen is only a
  notice. The entropy of continuous actions has no floor, and is not judged once it is negative.
params:
  threshold:
    default: 0.1
    description: Entropy has collapsed below this share of its level at the start.
select:
  regex: '(?i)entropy'
  kind: scalar
  mode: train
  except: {regex: '(?i)cross.?entropy|categorical|coef|weight|bonus|target|rout|att(n|ention)|std|min|max'}
with:
  reward:
    regex: '(?i)(^|/)((ep|episod(e|ic)|mean|avg|train)_)?(rew|rewards?|returns?)([_/]mean)?$'
    mode: train
    same: []
    otherwise: {collection: rewards, except: {regex: '(?i)std|var|min|max'}}
let:
  # Some trainers log the entropy's negative as a loss.
  entropy: if(name matches "*loss*" and first(value) < 0, -value, value)
  opening: median(entropy, first 10)
  level: median(entropy, 10)
  collapsed: if(min(level, so_far) >= 0 and opening > 0, level < threshold * opening)
  recent: mean(reward.value, 20)
  # Two standard errors of a difference of means, with the noise from successive differences.
  margin: 0.5 * std(reward.value - previous(reward.value), 100, at_least=19)
  has_learnt: recent > mean(reward.value, first 10) + margin
  rising: >-
    recent > previous(recent, 20) + margin
    or mean(reward.value, latest(1/4)) > mean(reward.value, latest(1/2)) + margin / 2
onset: level < 2 * threshold * opening
until: level > 2 * threshold * opening or rising
show: entropy
for: 20
resolve_after: 20
message: "{name}: entropy fell from {opening:.3g} to {level:.3g}, and the reward stays at {recent:.3g}"
advice: >-
  Resume from before the fall with a larger entropy bonus or KL penalty, a lower learning rate or
  fewer epochs on each batch. For a language model, raise the upper clipping bound or the sampling
  temperature.
cases:
  - when: if(known(rising) and known(collapsed), collapsed and not rising and not has_learnt)
  - when: if(known(rising) and known(collapsed), collapsed and not rising)
    severity: info
