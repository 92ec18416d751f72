name: sagemaker/feature_importance_overweight
description: >
  SageMaker's FeatureImportanceOverweight: a few features hold most of the importance.
needs: >
  Save the collection "feature_importance" with smdebug's XGBoost hook.
look_alikes: >
  It also fires on the first trees, and on any model with few features.
params:
  threshold: {default: 0.8, description: The share of the total that the largest features may hold.}
  nfeatures: {default: 3, description: How many of the largest to add up.}
  tensor_regex:
    default: ['.*feature_importance/weight']
    description: The importances, one for each feature.
select: {regex: $tensor_regex}
let:
  leads: rank(value across layers) <= nfeatures
  held: sum(if(leads, value) across layers) / sum(value across layers)
when: leads and held > threshold
show: held
message: "The top {nfeatures} of the features, {name} among them, hold {held:.0%} of the total"
advice: >-
  Check that these features are not derived from the label, and lower colsample_bytree.
