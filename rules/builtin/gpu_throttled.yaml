name: gpu_throttled
description: >
  A busy GPU has lowered its clocks for minutes on end, because it is too hot or its power supply
  has told it to.
needs: >
  Start the job with `rules exec`, or give `rules watch` an nvml source or a scrape of dcgm-exporter.
look_alikes: >
  An idle GPU lowers its clocks too, and one at full load often runs at its power cap. Neither alerts.
  dcgm-exporter gives the reasons only if DCGM_FI_DEV_CLOCK_THROTTLE_REASONS is among its fields.
params:
  threshold:
    default: 50
    description: The percentage of its busy time for which a GPU may be slowed.
  window:
    default: 10m or 600
    description: How far back to look.
  patience:
    default: 3m or 180
    description: How long the GPU must have been watched.
select: {collection: [gpu_clock_reasons, gpu_slowdown]}
with:
  use: {collection: gpu_utilization}
let:
  is_mask: not (name matches "*slowdown")
  # NVML's bits: 1 idle, 8 hardware slowdown, 32 and 64 heat, 128 power brake.
  slowed: if(is_mask, bit_and(value, 8 + 32 + 64 + 128), value) > 0
  busy: coalesce(use.value > 10, not is_mask or bit_and(value, 1) == 0)
  percent: 100 * share(if(busy, slowed), window, at_least=patience)
  hot: if(is_mask, any(bit_and(value, 32 + 64) > 0, window, at_least=1), name matches "*thermal*")
when: percent > threshold and share(busy, window, at_least=patience) >= 0.25
onset: slowed
show: percent
for: 3
resolve_after: 1m or 60
message: >-
  GPU {device} is slowed {if(hot, "by heat", "by its hardware")} for {percent:.0f}% of the time that
  it works
advice: >-
  In data-parallel training, every rank waits for this GPU. Compare its temperature and clocks with
  its neighbours' in `nvidia-smi -q -d TEMPERATURE,PERFORMANCE`, have its cooling and power supply
  checked, or move the job to another node.
