# How `rules import sagemaker` carries a job's rules over. Parameters keep their names.

# By `rule_to_invoke`.
#   use             The built-in that takes its place.
#   missing         Why there is none.
#   runs            The rules that it stands for. Their parameters are written <Rule>_<parameter>.
#   required        False for the profiler's rules, whose data is not in the job's trial.
#   needs_one_of    Parameters without which it selects nothing.
#   alternatives    Groups of lists. If the job sets one of a group, the others are emptied.
#   parallel_lists  Parameters whose items pair up. Each pair becomes a rule.
rules:
  VanishingGradient: {use: sagemaker/vanishing_gradient}
  ExplodingTensor: {use: sagemaker/exploding_tensor, alternatives: [&series [collection_names, tensor_regex]]}
  AllZero: {use: sagemaker/all_zero, needs_one_of: *series}
  UnchangedTensor: {use: sagemaker/unchanged_tensor, needs_one_of: *series}
  DeadRelu: {use: sagemaker/dead_relu}
  SaturatedActivation: {use: sagemaker/saturated_activation}
  PoorWeightInitialization: {use: sagemaker/poor_weight_initialization}
  WeightUpdateRatio: {use: sagemaker/weight_update_ratio}
  TensorVariance: {use: sagemaker/tensor_variance, needs_one_of: *series}
  LossNotDecreasing: {use: sagemaker/loss_not_decreasing}
  Overfit: {use: sagemaker/overfit, alternatives: [*series]}
  Overtraining: {use: sagemaker/overtraining}
  ClassImbalance: {use: sagemaker/class_imbalance}
  Confusion:
    use: sagemaker/confusion
    alternatives: [[labels, labels_collection], [predictions, predictions_collection]]
  CheckInputImages: {use: sagemaker/check_input_images}
  NLPSequenceRatio:
    use: sagemaker/nlp_sequence_ratio
    parallel_lists: [token_values, token_thresholds_percent]
  TreeDepth: {use: sagemaker/tree_depth}
  FeatureImportanceOverweight: {use: sagemaker/feature_importance_overweight}
  SimilarAcrossRuns: {missing: pass the other trial as --baseline for similar_across_runs}
  StalledTrainingRule: {use: sagemaker/stalled_training, required: false}
  CreateXgboostReport: {missing: that report is not made; --html makes another}

  LowGPUUtilization: {use: sagemaker/low_gpu_utilization, required: false}
  BatchSize: {use: sagemaker/batch_size, required: false}
  CPUBottleneck: {use: sagemaker/cpu_bottleneck, required: false}
  IOBottleneck: {use: sagemaker/io_bottleneck, required: false}
  GPUMemoryIncrease: {use: sagemaker/gpu_memory_increase, required: false}
  LoadBalancing: {use: sagemaker/load_balancing, required: false}
  StepOutlier: {use: sagemaker/step_outlier, required: false}
  MaxInitializationTime: {use: sagemaker/max_initialization_time, required: false}
  Dataloader: {use: sagemaker/dataloader, required: false}
  OverallSystemUsage: {missing: it never fires; `rules profile` shows its percentiles}
  OverallFrameworkMetrics: {missing: it never fires; `rules profile --view scope` shows its phases}
  ProfilerReport:
    runs: [LowGPUUtilization, BatchSize, CPUBottleneck, IOBottleneck, GPUMemoryIncrease, LoadBalancing,
           StepOutlier, MaxInitializationTime, Dataloader, OverallSystemUsage]
    missing: its rules are imported one by one, and --html makes a report

# Parameters that have no use here, and why.
needless_parameters:
  base_trial: the config's source is the trial
  argmax: scores are told from classes by their values
  category_no: the classes are counted from the data
  scan_interval_us: every reading is judged

# Keys of a rule configuration that only name it and rent the machine that evaluates it.
evaluator_keys: [RuleConfigurationName, RuleEvaluatorImage, InstanceType, VolumeSizeInGB]
