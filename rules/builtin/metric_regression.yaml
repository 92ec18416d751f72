name: metric_regression
description: >
  A metric ends worse than other seeds of the baseline would.
needs: >
  A metric that the baseline has too. Unless its name tells which way is better, as accuracy and
  perplexity do, list it in `higher_is_better` or `lower_is_better`.
look_alikes: >
  A change to the evaluation set moves a metric without harm: make a new baseline then.
params:
  min_effect:
    default: 0.005
    description: The share by which the metric must be worse, beyond the noise.
  confidence:
    default: 0.98
    description: Of the intervals, for all of the rule's series together.
  assumed_spread:
    default: 0.005
    description: The share by which good runs are taken to differ, while the baseline has under five.
  higher_is_better:
    default: []
    description: Patterns of further names.
  lower_is_better:
    default: []
    description: The same. Both lists win over what a name suggests.
select: {kind: scalar}
at: end
let:
  final: compare("mean", 0.85, 1, confidence, assumed_spread)
show: value
message: >-
  {name} at the end {final.change:+.1%} ({final.low:.1%} to {final.high:.1%}): {final.value:.4g}
  against the baseline's {final.baseline:.4g}
advice: >-
  If the losses are as before, look at the evaluation: its data, model.eval() and the metric's code.
  If the difference is meant, make a new baseline or add a waiver.
cases:
  - select:
      any_of:
        - name: $higher_is_better
        - collection: [accuracy, rewards]
        - collection: metrics
          regex: >-
            (?i)(?<![a-z])(acc(uracy)?|precision|recall|specificity|sensitivity|f1|f_?beta|fscore|auc|auroc|roc_?auc|m?ap|m?iou|dice|jaccard|bleu|rouge(l|lsum)?|meteor|psnr|ssim|ndcg|mrr|mcc|kappa|r2|pearsonr?|spearmanr?|top_?\d+)(?![a-z])
      except:
        - name: $lower_is_better
        - regex: (?i)(?<![a-z])(err(or)?|std|min|max|len(gth)?|time)(?![a-z])
          except: {name: $higher_is_better}
    when: final.high < -min_effect
    worst: -final.high
  - select:
      any_of:
        - name: $lower_is_better
        - collection: metrics
          regex: (?i)(?<![a-z])([wc]er|ppl|perplexity|fid|r?mse|mae|mape|m?err(or)?)(?![a-z])
      except: {name: $higher_is_better}
    when: final.low > min_effect
    worst: final.low
caused_by: [non_finite, loss_regression, overfit]
