name: gpu_fault
description: >
  The driver has reported an error of a GPU: an Xid, an uncorrected memory error, a memory row that
  must be replaced, or a GPU that no longer answers.
needs: >
  Start the job with `rules exec`, or give `rules watch` an nvml source or a scrape of dcgm-exporter.
look_alikes: >
  Corrected memory errors do no harm, and counts and Xids from before the first reading are not this
  job's. Neither alerts. Xids 13, 31, 32 and 69 usually come from a bug in a kernel, not from the GPU.
cases:
  - &xid
    select: {collection: gpu_xid}
    let:
      # dcgm-exporter repeats the last code.
      is_new: if(known(previous(value)), value != previous(value) and value > 0)
      of_hardware: value in [48, 62, 64, 74, 79, 94, 95, 109, 119, 120, 140, 143]
      is_notice: value in [43, 45, 63, 92, 154]
      meaning: >-
        if(value == 48, "a double-bit memory error", if(value == 74, "an NVLink error",
        if(value == 79, "it has fallen off the bus", if(value in [94, 95], "a memory error",
        if(of_hardware, "a fault of its hardware or firmware",
        if(value == 31, "a kernel used a bad address", if(value in [13, 32, 69], "a kernel has failed",
        if(value == 63, "a memory row was replaced", if(value == 92, "many corrected memory errors",
        if(is_notice, "it follows from another error", "see NVIDIA's catalogue of Xids"))))))))))
    when: if(known(is_new), is_new and of_hardware)
    show: value
    resolve_after: 10m or 600
    severity: critical
    message: "GPU {device} reported Xid {value:d}: {meaning}"
    advice: &resume >-
      Distrust what was computed since, and resume from an earlier checkpoint on another node. Have
      this GPU reset, or the node restarted, and run `dcgmi diag -r 3` before it is used again.
  - <<: *xid
    when: if(known(is_new), is_new and not of_hardware and not is_notice)
    severity: warning
    advice: >-
      Look for an index out of range or a faulty custom kernel: run the step again with
      CUDA_LAUNCH_BLOCKING=1 or under compute-sanitizer. If only this GPU does it, replace it.
  - <<: *xid
    when: if(known(is_new), is_new and is_notice)
    severity: info
    advice: Look in `dmesg` for the Xids around it, and have the GPU tested if they go on.

  - select: {collection: gpu_uncorrected_errors}
    when: value > previous(value)
    show: value
    resolve_after: 10m or 600
    severity: critical
    message: GPU {device} has a new memory error that it could not correct ({value:d} in all)
    advice: *resume
  - select: {collection: gpu_lost}
    when: &is_set if(value > 0 or known(previous(value)), value > 0)  # One reading is no pass.
    show: value
    severity: critical
    message: GPU {device} no longer answers the driver, or must be reset
    advice: *resume
  - select: {collection: gpu_remap_failure}
    when: *is_set
    show: value
    message: GPU {device} has a faulty memory row that it cannot replace
    advice: Move the job to another GPU, and have this one replaced.
  - select: {collection: gpu_remap_pending}
    when: *is_set
    show: value
    severity: info
    message: GPU {device} will replace a faulty memory row when it is next reset
    advice: Have the GPU reset once the job has ended.
