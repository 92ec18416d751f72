name: sagemaker/tree_depth
description: >
  SageMaker's TreeDepth: a tree is shallow, by the logarithm of its largest node number.
needs: >
  Save the collection "trees" with smdebug's XGBoost hook.
look_alikes: >
  It also fires on any booster whose max_depth is 3 or less.
params:
  depth: {default: 4, description: The least depth.}
select: {collection: trees, name: "*/Node"}
let:
  reached: log2(greatest(max, 1))
when: reached < depth
message: A tree has a depth of {reached:.2g}, under {depth}
advice: >-
  Lower gamma or min_child_weight, or raise max_depth. If later trees are shallow, stop earlier.
