name: dead_relu
description: >
  Nearly all units of a ReLU layer give zero for every input. If most do, that is only noted.
needs: >
  Use trainrules.watch. Or from a forward hook, log activations every 50 steps or so under a name that
  tells their function: writer.add_histogram("activations/relu1", output, step).
look_alikes: >
  Healthy ReLU layers are sparse, and in large networks over 95% of outputs can be zero, though
  different ones for each input. Full tensors tell the two apart. A histogram cannot, so from one the
  rule asks for 99.5% zeros, or for 90% that came suddenly.
caused_by: [loss_spike, exploding_gradient]
params:
  threshold_inactivity:
    default: 1
    description: A unit is dead if it is active for under this percentage of inputs.
  threshold_layer:
    default: 90
    description: The percentage of a layer's units that must be dead.
  axis:
    default: 0
    description: The axis of the units. 0 picks it by the shape.
select:
  collection: [activations, layers, outputs]
  kind: [tensor, histogram]
  # Other functions have outputs near zero too.
  except: {regex: '(?i)leaky|prelu|sigmoid|softmax|attn|attention|prob|mask|gate|input|pre.?act'}
let:
  is_relu: >-
    min == 0 and (name matches "*relu*" or name matches "*ReLU*" or name matches "*re_lu*"
                  or any(max > 1, so_far))
  active: mean(1 - unit_share(-inf, 0, axis), 3, at_least=1)
  dead: share(active < threshold_inactivity / 100 across units)
  # An outlier puts everything into the first bucket, but then the moments show activity.
  silent: >-
    coalesce(zero_share,
             least(share(element_low <= 0 across elements),
                   coalesce(if(rms > 0, 1 - (mean / rms) ** 2, 1), 1)))
  was_lively: 1 - silent < 0.2 * max(previous(1 - silent), 5, at_least=1)
  collapsed: silent > threshold_layer / 100 and coalesce(was_lively, false)
  is_dead: coalesce(dead > threshold_layer / 100, silent > 0.995 or collapsed)
show: coalesce(dead, silent)
for: 2
resolve_after: 2
message: >-
  {coalesce(dead, silent):.0%} of the {if(known(dead), "units", "outputs")} of {name} are
  {if(known(dead), "dead", "zero")}
advice: >-
  A large update, or a large negative bias, pushes units below zero, where they get no gradient to
  return by. Resume from before with a lower learning rate or a warm-up, normalise the inputs, or use
  LeakyReLU or GELU.
cases:
  - when: if(is_relu, is_dead)
    until: coalesce(dead, silent) < 0.8
  - when: if(is_relu, dead > 0.5 and not is_dead)
    severity: info
