name: tensor_variance
description: >
  A tensor's variance stays outside a range. No range suits every model, so this rule is in no pack.
needs: >
  Log the tensors, their histograms or their standard deviations:
  writer.add_histogram("activations/fc1", output, step).
look_alikes: >
  A branch that starts at zero has no variance at first, so the lower limit applies only to tensors
  that have been above it. The residual stream of a large transformer can pass the upper limit.
params:
  max_threshold:
    default: 1e6
    description: The largest variance allowed.
  min_threshold:
    default: 1e-10
    description: The smallest variance allowed.
  collection_names:
    default: [activations]
    description: The collections to judge.
  tensor_regex:
    default: []
    description: Names to judge as well.
select:
  any_of: [{collection: $collection_names}, {regex: $tensor_regex}]
let:
  spread: if(coalesce(count > 1, true), variance)
when: spread > max_threshold or (spread < min_threshold and max(spread, so_far) >= min_threshold)
show: spread
for: 3
resolve_after: 5
message: "{name} has a variance of {spread:.3g}, outside {min_threshold:.3g} to {max_threshold:.3g}"
advice: >-
  If it is too large, lower the learning rate or normalise before this layer. If it is too small, the
  layer gives the same for every input: look for dead units before it, or too much weight decay.
