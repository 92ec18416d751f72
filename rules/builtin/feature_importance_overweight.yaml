name: feature_importance_overweight
description: >
  One feature gives nearly all of a booster's gain, as a leaked label does.
needs: >
  Save the collection "feature_importance" with smdebug's XGBoost hook.
look_alikes: >
  Some tasks do hang on one feature, so this is only a notice. The first few trees, which use few
  features, do not alert.
params:
  threshold:
    default: 0.95
    description: The share of the total that the largest features may hold.
  nfeatures:
    default: 1
    description: How many of the largest to add up.
  tensor_regex:
    default: [feature_importance/total_gain/]
    description: The importances, one scalar for each feature.
select: {regex: $tensor_regex, kind: scalar}
let:
  leads: rank(value across layers) <= nfeatures
  held: sum(if(leads, value) across layers) / sum(value across layers)
when: leads and held > threshold
show: held
for: [3, 10 steps]
resolve_after: 3
severity: info
message: "{name} leads, and the top {nfeatures} of the features hold {held:.0%} of the total"
advice: >-
  Check that this feature is known at prediction time and is not derived from the label. Train once
  without it, and lower colsample_bytree so that the others get used.
