name: replica_divergence
description: >
  A weight that was the same on all workers now differs between them.
needs: >
  Log each layer's weights every 50 steps or so, on every rank: writer.add_histogram(f"weights/{n}",
  p, step). Checkpoints work too.
look_alikes: >
  Shards of a model differ from the start, and running statistics differ by design. Neither alerts.
  Methods that average weights only now and then, such as local SGD, do.
thin: true
params:
  tolerance:
    default: 1e-5
    description: How far the mean or the size may differ, as a share of the size.
select:
  collection: [weights, biases, weight_norm]
  except: {regex: '(?i)(running|moving).?(mean|var)|num_batches'}
let:
  size: coalesce(rms, l2, abs_mean, abs_max)
  gap: >-
    greatest(abs(size - median(size across workers)),
             coalesce(abs(mean - median(mean across workers)), 0))
    / max(size across workers)
  widest: if(count(size across workers) >= 2, max(gap across workers))
  # Shards that start as all zeros or all ones are equal without being replicas.
  is_varied: coalesce(std > 0, max > min, step > first(step))
  is_replica: any(widest <= tolerance / 10 and is_varied, so_far)
when: if(is_replica, gap > tolerance)
show: gap
for: 2
resolve_after: 3
message: "{name} on {worker} differs from its replicas by {gap:.2g} of its size"
advice: >-
  Some update is not the same on all ranks. Check that this layer's gradient is all-reduced (a
  parameter used outside the wrapped module's forward is not), that clipping and the schedule run on
  every rank, and that no rank skips a step on its own.
