# What series mean, by their names.
#
# Patterns are Perl regular expressions, searched in the name written as lower-case words:
# "Loss/train" is "loss train", "fc1.weight/grad" is "fc1 weight grad", "MSELoss" is "mse loss".
# A line break after `|` is dropped.

# The first entry that fits wins. It fits if every `match` is found and no `unless`.
# `of` is scalar, tensor (histograms too), device (a reading of one GPU) or any.
series:
  - {collections: [hyperparameters], of: any, match: '^(hyperparameters|hparams?|hp|config) '}
  - {collections: [job_exit, telemetry], of: scalar, match: '^job exit status\b'}
  - {collections: [clock], of: scalar, match: '^clock (seconds (without|before)|longest pause|has evaluated|steps behind|learning rate share)\b'}
  - {collections: [end_of_training, summaries], of: scalar, match: '^(train )?train runtime$'}
  - {collections: [op_outputs], of: tensor, match: '(?!)'}  # No name fits: debugger dumps give it.
  - {collections: [tfprof], of: scalar, match: '^tfprof '}
  - {collections: [operation_time, profile], of: scalar, match: '^profile (operation|kernel) time\b'}
  - {collections: [profile], of: scalar, match: '^profile (top |duration$)'}  # Readers mark the rest.
  - {collections: [update_ratios], of: scalar, match: '^update ratios? '}
  - {collections: [unit_shares], of: scalar, match: '^(dead|saturated) units '}
  - {collections: [trees], of: any, match: '^trees '}
  - {collections: [feature_importance], of: any, match: '^(feature importance|(average|full) shap) '}

  # The machine
  - collections: [gpu_utilization, telemetry]  # Percent.
    of: scalar
    match: '^(utilization gpu|sm|dcgm fi dev gpu util|(system )?gpu \d+ gpu)$|\bgpu ?(\d+ )?util(i[sz]ation)?\b'
    unless: '\bmem(ory)?\b'
  - collections: [gpu_memory_used, telemetry]  # MiB.
    of: device
    match: '^(memory used( mi ?b)?|fb|dcgm fi dev fb used)$'
  - {collections: [gpu_memory_total, telemetry], of: device, match: '^memory total( mi ?b)?$'}
  - {collections: [gpu_memory_free, telemetry], of: device, match: '^(memory free( mi ?b)?|dcgm fi dev fb free)$'}
  - collections: [gpu_memory_percent, telemetry]  # How full it is. "utilization.memory" is traffic.
    of: device
    match: '\bgpu \d+ memory (allocated|usage percentage)$'
  - {collections: [gpu_memory_traffic, telemetry], of: device, match: '^(utilization memory|mem|dcgm fi dev mem copy util)$'}
  - collections: [gpu_power, telemetry]  # Watts, as is the limit.
    of: device
    match: '^(power draw( average| instant)?( w)?|pwr|dcgm fi dev power usage)$'
  - collections: [gpu_power_limit, telemetry]
    of: device
    match: '^((enforced )?power limit( w)?|dcgm fi dev (power mgmt|enforced power) limit)$'
  - collections: [gpu_clock_reasons, telemetry]  # NVML's mask.
    of: device
    match: '^(dcgm fi dev )?clocks? (event|throttle) reasons( active)?$'
  - collections: [gpu_slowdown, telemetry]  # 0 or 1, for one of those reasons.
    of: device
    match: '^clocks (event|throttle) reasons (hw|[hs]w thermal|hw power brake) slowdown$'
  - {collections: [gpu_xid, telemetry], of: device, match: '^(xid|dcgm fi dev xid errors)$'}  # The last code, or 0.
  - collections: [gpu_uncorrected_errors, telemetry]  # A count so far.
    of: device
    match: '^(ecc errors uncorrected (volatile|aggregate) total|dbecc|dcgm fi dev (ecc dbe (vol|agg) total|uncorrectable remapped rows))$'
  - {collections: [gpu_remap_failure, telemetry], of: device, match: '^(remapped rows|dcgm fi dev row remap) failure$'}
  - {collections: [gpu_remap_pending, telemetry], of: device, match: '^(remapped rows|dcgm fi dev row remap) pending$'}
  - {collections: [gpu_lost, telemetry], of: device, match: '^gpu lost$'}
  - {collections: [telemetry], of: device}
  - {collections: [job_memory, telemetry], of: scalar, match: '^job memory mib$'}
  - {collections: [host_memory_left, telemetry], of: scalar, match: '^host memory left mib$'}
  - collections: [io_wait, telemetry]  # Percent of all cores.
    of: scalar
    match: '\bio ?wait( (percent(age)?|pct))?$'
  - collections: [cpu_utilization, telemetry]  # Percent of all cores. W&B's is "cpu", labelled "system".
    of: scalar
    match: '\bcpu (util(i[sz]ation)?|usage|percent(age)?|pct)( (percent(age)?|pct))?$|^(cpu system|system cpu)$'
    unless: '\b(cpu|core) \d+\b|\bproc(ess)?\b'
  - collections: [host_memory_percent, telemetry]
    of: scalar
    match: >-
      (\b(ram|cpu vm|(host|sys(tem)?|cpu|virtual) mem(ory)?)|^mem(ory)?)(
      (used|usage|util(i[sz]ation)?))? (percent(age)?|pct)( system)?$|^memory system$
  - collections: [gpu_memory_allocated, telemetry]  # As a trainer logs it, in any unit.
    of: scalar
    match: '\b((gpu|cuda) ?mem(ory)?|vram|mem(ory)? (max )?(allocated|active|reserved))\b'
    unless: '\b(free|total|available|util\w*|loss)\b'
  - {collections: [cpu_count], of: scalar, match: '\b(cpu count|num (cpus|cores))$'}
  - {collections: [loader_processes], of: scalar, match: '\b(num workers|(data ?)?loader (processes|workers))$'}
  - {collections: [telemetry], of: scalar, match: '^(system|sys) '}
  - {collections: [telemetry], of: scalar, match: '^((train|max) )?(mem(ory)?|gb free)$'}

  # Scalars
  - collections: [loss_scale]
    of: scalar
    match: '\b(loss|grad|gradient|amp) ?scal(e|er|ing)\b|\bscaler\b'
  - collections: [learning_rate]
    of: scalar
    match: '\b(lr\d*|learning ?rates?)\b'
    unless: '\b(loss|psnr)\b'
  - collections: [grad_norm]  # Of all parameters together, so no word names a layer.
    of: scalar
    match:
      - '\b(grad(ient)?s? ?(l?2 (0 )?)?norms?|gnorm|global norm|norms? grad(ient)?s?)\b|^norm$'
      - >-
        ^((grad(ient)?s?|(g|grad)?norms?|l?2|0|total|global|all|overall|model|train(ing)?|optim(izer)?|
        (pre|post|before|after|un) ?(clip(ped|ping)?)?|clip(ped|ping)?|raw|step|epoch|batch|scalar|
        metrics?|stats|charts|loss(es)?|debug|vs|samples|tokens)( |$))+$
  - collections: [gradients]
    of: scalar
    match: &gradient_word '\b(grad(ient)?s?|gradnorm|gnorm)\b'
    unless: &not_a_tensor_statistic >-
      \b(loss|penalty|accum\w*|clip\w*|steps?|ratio|noise|count|num|overflow|skip\w*|time|decay|coef\w*|
      zeros?|sparsity|nans?|infs?|frac\w*|percent|cos\w*|sim\w*|snr|updates?|change|lambda)\b
    is_statistic: true
  - collections: [weight_norm]
    of: scalar
    match: '^((train|total|global|model|optim) )*(weights?|params?|parameters?) ?norm$|^pnorm$'
  - collections: [weights]
    of: scalar
    match:
      - '\b(weights?|kernel|bias|params?|parameters?)\b'
      - '\b(norms?|l2|rms|mean|std|stddev|min|max)\b'
    unless: *not_a_tensor_statistic
    is_statistic: true
  - collections: [hyperparameters]
    of: scalar
    match: '\bloss (weight|coef\w*|lambda|factor|multiplier)\b|\b(weight decay|momentum|batch size)\b'
  - collections: [summaries]  # Figures about a whole run, and no curve.
    of: scalar
    match: '\b(best|lowest|min(imum)? (val|valid|loss))\b|^train (train \w+|total flos)'
  - {collections: [metrics], of: scalar, match: '\bloss ppl\b'}  # Megatron's perplexity.
  - collections: [counters]  # Totals so far, and sizes.
    of: scalar
    match: '\b(since restore|time (total s|elapsed)|(elapsed|remaining|total) time|n parameters)$'
  - collections: [total_loss, losses]  # Nothing in the name says that it is a part.
    of: scalar
    match:
      - &loss_word '\b(\w*loss\d*|trl|tel|nll|xent|cross ?entropy)\b'
      - >-
        ^((loss(es)?|logloss|trl|tel|total|global|avg|average|mean|running|lm|train(ing)?|val(id(ation)?)?|reduced|
        eval(uation)?|test|step|epoch|batch|iter(ations?)?|scalar|metrics|vs|samples|tokens)( |$))+$|
        loss output \d+$|^lm loss value\b
  - collections: [total_loss, losses]
    of: scalar
    match: '^((train(ing)?|val(id(ation)?)?|eval|test) )?(cost|objective|b?ce|nll|xent|cross ?entropy)( (train|val|test))?$'
  - collections: [adversarial_losses, losses]  # Of two networks that play against each other.
    of: scalar
    match:
      - '\b(\w*loss(es)?|err ?[dg]|cost)\b'
      - '\b([dg]|(loss|err)[dg]|[dg]loss|gan|adv(ersarial)?|gen(erator)?|dis[ck]?|discrim(inator)?|fake)\b'
  - collections: [policy_losses, losses]  # Of reinforcement learning, where the target moves.
    of: scalar
    match: [*loss_word, '\b(policy|actor|critic|value|pg|vf|pi|qf?\d?|td|bellman|surrogate|ppo|dqn)\b']
  - collections: [auxiliary_losses, losses]  # Terms that may rise as the main one falls.
    of: scalar
    match:
      - *loss_word
      - >-
        \b(kld?|reg|regulari[sz]\w+|penalty|decay|aux(iliary)?|z|zloss|commit(ment)?|vq|codebook|router|
        balanc\w+|sparsity|diversity|consistency|unsup\w*|tv|std|var|max|min)\b|(?<!cross )\bentropy\b
  - {collections: [losses], of: scalar, match: *loss_word, unless: '\b(time|count|num|spikes?)\b'}
  - collections: [throughput]
    of: scalar
    match: '\b(per (second|sec|s)|(step|samples|tok(en)?|images|it)s? (sec|s)|throughput|fps|tps|wps|ups|sps|tflops|mfu)\b'
  - {collections: [data_time], of: scalar, match: '\bdata ?(time|load(ing|er))\b'}
  - collections: [step_time]
    of: scalar
    match: '\b((step|iter(ation)?|batch) tim(e|ing)|time (per|this) (step|iter(ation)?|batch)|step avg|end to end)\b|^(time|dt)$'
  - {collections: [rewards, metrics], of: scalar, match: '\b(rewards?|rew|returns?)\b'}
  - {collections: [accuracy, metrics], of: scalar, match: '\b(acc(uracy)?1?|top ?1)\b', unless: '\btop ?[2-9]|\berr(or)?\b'}
  - collections: [metrics]  # Scores are NaN for an empty class, which is no fault.
    of: scalar
    match: >-
      \b(acc(uracy)?\d*|top ?\d+|precision|recall|specificity|sensitivity|f1|f ?beta|fscore|scores?|
      (roc ?|pr ?)?auc\w*|auroc|m? ?a[pr](\d+|[sml])?|m? ?iou|io u|dice|jaccard|[wc]er|bleu\w*|rouge\w*|
      meteor|ppl|perplexity|psnr|ssim|fid|ndcg|mrr|mcc|kappa|r2|r?mse|ma[ep]|mape|err(or)?|corr\w*|
      pearson\w*|spearman\w*|entropy|kl|explained variance|false (posi|nega)tives?|class(es)?|metrics?|
      bbox|segm|rollout|episodes?|episodic)\b
  - {collections: [losses], of: scalar, match: '\blosses\b'}
  - collections: [counters]
    of: scalar
    match: '\b(epochs?|steps?|batch|iter(ations?)?|updates|timesteps|tokens|samples|runtime|eta( seconds)?|wall|v num)$'
    unless: '\w \w+ (epoch|step)$|\bvs\b'

  # Tensors. Those of a checkpoint have words of its file's name after their own.
  - collections: [bookkeeping]  # What a checkpoint holds beside the model. Infinity is normal here.
    of: tensor
    match: >-
      ^(callbacks|loops|hyper parameters) |^best (\w+ )?(loss|score|metric|acc\w*|fitness)\b|
      \b((rng|random) states?|(grad ?|loss ?)?scaler|schedulers?|num batches tracked|state \d+ step)\b
    unless: '\b(weight|bias|exp avg)\b'
  - collections: [other]  # Masks and empty ranges hold infinities, so only NaN is a fault.
    of: tensor
    match: >-
      \b(masks?\b(?!.* (weight|kernel|bias|grad(ient)?s?)\b)|(min|max) vals?\b|
      (masked|(?<!\bc )attn|attention|causal|alibi) bias\b(?!.* (weight|grad(ient)?s?)\b))
    unless: '^grad(ient)?s? |\b(weight|kernel|bias) (.* )?mask (r ?cnn|former)\b'
  - {collections: [optimizer_variables], of: tensor, match: '^(optim\w* (states \d+ )?)?state \d+ (?!weight|bias)\w'}
  - collections: [gradients]
    of: tensor
    match: '\b(grad(ient)?s?|gradnorm|gnorm)\b(?! (accum|clip|checkpointing|penalty))|^grad(ient)?s? '
  - collections: [optimizer_variables]
    of: any
    match: '\b(exp avg|momentum buffer)\b|^(optimizer|optimizer states|adam\w*|sgd|rmsprop) '
  - collections: [activations]
    of: tensor
    match: '\b(activations?|acts?|logits)\b(?! (weight|kernel|bias))|\w (out|outputs?|inputs?)( \d+)?( histogram)?$'
    unless: '^(weights?|params?|parameters?) '
  - {collections: [biases], of: tensor, match: '\bbias(es)?\b'}
  - collections: [weights]
    of: tensor
    match: '\b(weights?|kernel|params?|parameters?|embeddings?|(class|cls) token|gamma|beta|running (mean|var)|moving (mean|variance))\b'
  - {collections: [labels], of: tensor, match: '\b(labels?|targets?)\b'}
  - {collections: [predictions], of: tensor, match: '\b(predictions?|preds?)\b'}
  - {collections: [inputs], of: tensor, match: '^inputs?\b'}
  - {collections: [losses], of: tensor, match: *loss_word}
  - {collections: [metrics], of: tensor, match: '\b(class(es)?|scores?|iou|acc(uracy)?|precision|recall|ap)\b'}

# Which statistic an `is_statistic` scalar is. The first that is found wins, and "norm" comes last
# because layers have it in their names. With none, the scalar counts as a tensor of one element.
statistics:
  abs_mean: '\b(abs ?mean|mean ?abs|abs avg|avg abs|mean magnitude)\b'
  abs_max: '\b(abs ?max|max ?abs|amax|linf)\b'
  rms: '\brms\b(?! norm)'
  std: '\b(std|stddev|stdev)\b'
  variance: '\b(var|variance)\b'
  mean: '\b(mean|avg)\b(?!.* norm$)'
  min: '\bmin\b'
  max: '\bmax\b(?!.* norm$)'
  l1: '\bl1\b'
  l2: '\b(norms?|l2|gradnorm|gnorm)\b'

# Modes, where the files record none. The first that is found wins.
scalar_modes:
  eval: '\b(val|valid|validation|eval|evaluation|test|tel)\b|^dev '
  predict: '\b(predict|inference)\b'
  train: '\b(train|training|learn|trl)\b'
# A layer may be called "val" or "test", so for tensors only the first word counts.
tensor_modes:
  eval: '^(val|valid|validation|eval|evaluation|test) '
  train: '^(train|training) '

# Folders that are parts of their parent's run.
mode_folders:
  train: '^(train|training|learn)$'
  eval: '^(val|valid|validation|eval|evaluation|test)$'
  predict: '^predict$'
worker_folders:
  - '^((global|local) )?(rank|worker|node|host|replica|process|proc|algo) ?\d+$'

# Words that say what is measured rather than where. A name without them is its `layer`, which is
# the same for "weights/fc1.weight", "fc1.weight/grad" and "grad_norm/fc1".
measure_words: [grad, grads, gradient, gradients, gradnorm, gnorm, weight, weights, param, params,
                parameter, parameters, norm, norms, l2, rms, abs, mean, std, data, value, values,
                hist, histogram, histograms, train]
