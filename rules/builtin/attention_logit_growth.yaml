name: attention_logit_growth
description: >
  The largest attention logit is high and growing, which saturates the softmax and often comes before
  a divergence.
needs: >
  Log the largest logit before the softmax, for the model or for each layer, as a scalar such as
  max_attention_logit/<layer>.
look_alikes: >
  Some trained models have heads whose logits are high but level, and soft-capped logits stop at
  their cap. Neither alerts.
params:
  threshold:
    default: 100
    description: Logits are high above this.
  critical_threshold:
    default: 1000
    description: Above this, logits that have grown since the start are critical.
  factor:
    default: 2
    description: The growth that counts.
  window:
    default: 1000 steps or 100
    description: The stretch within which they must have grown.
  tensor_regex:
    default: ['(?i)(attn|attention|qk).*(logit|score)|logit.*(attn|attention)']
    description: The names of the logits.
select:
  regex: $tensor_regex
  mode: train
  except: {regex: '(?i)grad|loss|entropy'}
let:
  level: median(coalesce(value, max), 5, at_least=3)
  before: coalesce(previous(level, window), first(level))
onset: level > threshold / factor
until: level < threshold
show: coalesce(value, max)
for: 3
resolve_after: 10
advice: >-
  Normalise queries and keys (QK-norm), cap the logits, or lower the learning rate and raise the
  weight decay of the query and key projections.
cases:
  - when: level > threshold and level > factor * before
    message: "{name} has grown from {before:.3g} to {level:.3g}"
  - when: level > critical_threshold and level > factor * first(level)
    severity: critical
    message: "{name} has grown from {first(level):.3g} to {level:.4g}"
