name: kl_blowup
description: >
  The policy's KL divergence, from its reference or from its last version, leaps and stays high.
needs: >
  Log the KL divergence as a scalar with "kl" in its name, such as approx_kl or objective/kl.
look_alikes: >
  The divergence from a reference starts at 0 and grows steadily, falls when the reference is reset,
  and its estimates have lone spikes. None of these alerts.
params:
  factor:
    default: 5
    description: It is high at this many times the 90th percentile of its recent past.
  floor:
    default: 0.5
    description: It is never high below this, in nats.
select:
  regex: '(?i)(^|[^a-z]|approx)kl(div\w*)?([^a-z]|$)'
  kind: scalar
  mode: train
  except: {regex: '(?i)coef|ctl|weight|beta|target|penalty|std|min|max'}
let:
  usual: quantile(previous(abs(value), 10), 0.9, 50, at_least=20)
  high: if(known(usual), value > greatest(floor, factor * usual))
  blown: count(high, 10, at_least=5) >= 5
when: blown
onset: any(high, 5, at_least=1)
until: median(value, 10) < greatest(floor, factor * last(if(streak(blown) == 1, usual)))
show: value
resolve_after: 10
message: "{name} is {value:.3g}, and was mostly under {usual:.3g}"
advice: >-
  Resume from before the leap with a lower learning rate, a larger KL penalty or a target_kl that
  stops an update early. Read some samples for a hacked reward, and check that the sampler and the
  trainer give the same log-probabilities.
