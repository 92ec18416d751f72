# Holds the CUPTI library's log (the second file) against what examples/cuda/loops.cu printed (the
# first). Variables: name, least_steps, and least_busy and most_busy as shares of the steps' time.

function field(key) {
  if (!match($0, "\"" key "\":[0-9.]+")) return 0
  return substr($0, RSTART + length(key) + 3, RLENGTH - length(key) - 3) + 0
}

function check(holds, text) {
  print (holds ? "ok    " : "FAILED"), name ": " text
  if (!holds) failed = 1
}

FILENAME == ARGV[1] {
  if ($1 == "step") {
    kernels[$2] = $4
    event_us[$2] = $6
  }
  next
}

/"type":"step"/ && /"step":/ {
  step = field("step")
  steps++
  busy += field("busy_us")
  time += field("time_us")
  events += event_us[step]
  if (field("kernel_count") != kernels[step]) miscounted++
}

/"type":"heartbeat"/ { dropped = field("dropped_records") }

END {
  check(steps >= least_steps && !miscounted && !dropped,
        sprintf("%d steps, %d with a wrong count of kernels; %d records dropped",
                steps, miscounted, dropped))
  if (!events || !time) exit 1
  check(busy > 0.95 * events && busy < 1.05 * events,
        sprintf("busy time is %+.2f%% from CUDA events (limit 5%%)", 100 * (busy / events - 1)))
  check(busy >= least_busy * time && busy <= most_busy * time,
        sprintf("the GPU is busy for %.1f%% of the time", 100 * busy / time))
  exit failed
}
