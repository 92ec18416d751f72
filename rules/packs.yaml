# Each pack's rules, by version. `default` means the last version and `default@1` the first.
# A released version never changes: add a new one instead.
default:
  1: [non_finite, loss_not_decreasing, loss_spike, loss_divergence, loss_zero, overfit, overtraining,
      exploding_gradient, vanishing_gradient, all_zero, exploding_tensor, unchanged_tensor,
      replica_divergence, dead_relu, saturated_activation, poor_weight_initialization,
      learning_rate_zero, loss_scale_collapse, throughput_drop,
      low_gpu_utilization]
