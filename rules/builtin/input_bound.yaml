name: input_bound
description: >
  Much of each step goes to waiting for the data loader, while the device has nothing to do.
needs: >
  A profile of two steps or more, in which batches come from a DataLoader or tf.data. Or log the
  seconds that each step waits for its batch as data_time, and those that it takes as step_time.
look_alikes: >
  The first batch of an epoch is slow, and a wait behind queued kernels costs nothing. In a profile
  neither alerts. A logged data_time cannot tell whether the device was idle, so that is only noted.
thin: true
params:
  threshold:
    default: 0.2
    description: The share of the time that may go to waiting.
  logged_points:
    default: 20
    description: How many values of data_time it takes, of which the first five do not count.
caused_by: [io_bottleneck, cpu_bottleneck]
let:
  # Several loader workers deliver in bursts, which a median would miss. The longest step is left
  # out, as it may be an epoch's first.
  share_waiting: >-
    (sum(waited, 50, at_least=fewest) - max(waited, 50, at_least=fewest))
    / (sum(took, 50, at_least=fewest) - max(took, 50, at_least=fewest))
when: share_waiting > threshold
until: share_waiting < threshold / 2
onset: waited > threshold * took
show: share_waiting
resolve_after: 10
advice: >-
  Raise the loader's num_workers, set pin_memory and persistent_workers, and move decoding and
  augmentation out of the loop or onto the GPU. With tf.data, give map num_parallel_calls=AUTOTUNE
  and end with prefetch. If the CPUs are idle meanwhile, copy the data to a local disk.
cases:
  - select: {name: profile/step_time}
    with:
      wait: {name: profile/input_wait, same: [worker, device, mode]}
      busy: {name: profile/busy, same: [worker, device, mode]}
    let:
      fewest: 2
      waited: if(known(value), wait.value)
      took: if(known(waited), value)
      working: coalesce(busy.value, took - waited)
    blame: {name: profile/top/input}
    message: >-
      {share_waiting:.0%} of each step waits for the data loader: this one took {1000 * took:.1f} ms,
      with {1000 * waited:.1f} ms of waiting and {1000 * working:.1f} ms of
      {if(known(busy.value), "work on the device", "other work")}

  # The two must be in one unit, which only their names tell.
  - select:
      collection: data_time
      mode: train
      except: &in_milliseconds {regex: '(?i)(^|[^a-z])(ms|msec|millis[a-z]*)($|[^a-z])'}
    with:
      whole: {collection: step_time, mode: train, except: *in_milliseconds, same: [worker, step]}
    let: &logged
      fewest: logged_points - 5
      waited: if(count(value, so_far) > 5 and value >= 0 and whole.value > 0, value)
      # A step time that is shorter than the wait does not include it.
      took: if(known(waited), if(whole.value >= value, whole.value, whole.value + value))
    for: 5
    severity: info
    message: &logged_message >-
      {share_waiting:.0%} of each step waits for the data loader: {name} is {waited:.3g}, in a step
      of {took:.3g}

  - select: {collection: data_time, mode: train, any_of: *in_milliseconds}
    with:
      whole: {collection: step_time, mode: train, any_of: *in_milliseconds, same: [worker, step]}
    let: *logged
    for: 5
    severity: info
    message: *logged_message
