# Each pack's rules, by version. `default` means the last version and `default@1` the first.
# Reports say what to log for the first rules that lack data, so the most useful come first.
# A released version never changes: add a new one instead.
default:
  1: [non_finite, vanishing_gradient, all_zero, exploding_gradient, low_gpu_utilization,
      loss_not_decreasing, loss_spike, loss_divergence, loss_zero, overfit, overtraining,
      exploding_tensor, unchanged_tensor, replica_divergence, dead_relu, saturated_activation,
      poor_weight_initialization, learning_rate_zero, loss_scale_collapse, throughput_drop,
      input_bound, exposed_communication, small_kernels, straggler, cpu_bottleneck, io_bottleneck,
      load_balancing, host_memory_leak, gpu_memory_increase, batch_size, step_outlier,
      precision_overflow, dataloader, hang, stalled_training, max_initialization_time,
      tfprof/accelerator_utilization, tfprof/operation, tfprof/expensive_operation,
      gpu_fault, gpu_throttled, job_crashed]
regression:
  1: [incomplete_run, loss_regression, metric_regression, throughput_regression, memory_regression,
      operation_regression, similar_across_runs]
llm:
  1: [attention_logit_growth, precision_underflow, router_collapse, suspected_corruption,
      weight_update_ratio]
rl:
  1: [entropy_collapse, kl_blowup]
xgboost:
  1: [tree_depth, feature_importance_overweight]
data:
  1: [class_imbalance, confusion, check_input_images, nlp_sequence_ratio]
sagemaker:
  1: [sagemaker/vanishing_gradient, sagemaker/exploding_tensor, sagemaker/all_zero,
      sagemaker/unchanged_tensor, sagemaker/dead_relu, sagemaker/saturated_activation,
      sagemaker/poor_weight_initialization, sagemaker/weight_update_ratio,
      sagemaker/tensor_variance, sagemaker/loss_not_decreasing, sagemaker/overfit,
      sagemaker/overtraining, sagemaker/class_imbalance, sagemaker/confusion,
      sagemaker/check_input_images, sagemaker/nlp_sequence_ratio, sagemaker/tree_depth,
      sagemaker/feature_importance_overweight, sagemaker/low_gpu_utilization, sagemaker/batch_size,
      sagemaker/cpu_bottleneck, sagemaker/io_bottleneck, sagemaker/gpu_memory_increase,
      sagemaker/load_balancing, sagemaker/step_outlier, sagemaker/stalled_training,
      sagemaker/max_initialization_time, sagemaker/dataloader]
