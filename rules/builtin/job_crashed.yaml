name: job_crashed
description: >
  The job has failed by itself. The message has the cause, where its output or the machine shows one.
needs: >
  A job that fails under `rules exec`.
look_alikes: >
  A job that a signal or --stop-on has asked to end has not crashed. An error that training went on
  after is not taken for the cause.
caused_by: [gpu_fault, host_memory_leak, non_finite, hang]
select: {collection: job_exit}
when: value != 0
show: value
severity: critical
message: "the job ended with status {value:d}: {label}"
cases:
  - select: {label: "out of GPU memory*"}
    advice: >-
      Use a smaller batch with gradient accumulation, activation checkpointing, or bfloat16. If it
      trained for a while first, look for an unusually long batch, or tensors that outlive their step.
  - select: {label: ["out of host memory*", "*SIGKILL"]}
    advice: >-
      Use fewer loader workers or a lower prefetch_factor, look for a list that grows with each step, or
      ask for more memory. SIGKILL most often comes from a lack of it, and `dmesg` then shows that.
  - select: {label: "NCCL*"}
    advice: >-
      One rank did not join a collective. Look in each rank's output for an earlier error, for a branch
      that only some ranks take, and for data that runs out sooner on one. NCCL_DEBUG=INFO shows faults
      of the network.
  - select: {label: ["Xid*", "GPU fault*"]}
    advice: >-
      `rules explain gpu_fault` tells faults of the GPU from those of a kernel. After the former, resume
      on another node.
  - select: {label: "check_numerics*"}
    advice: >-
      Look at that op's inputs: a logarithm or root of a number that is not positive, a division by
      zero, or an overflow in float16.
  - select:
      except:
        label: ["out of * memory*", "*SIGKILL", "NCCL*", "Xid*", "GPU fault*", "check_numerics*"]
    advice: Read the end of the job's output. With several ranks, the first error is the cause.
