name: tree_depth
description: >
  A booster's new trees are too shallow to add anything. By default that means no split at all.
needs: >
  Save the collection "trees" with smdebug's XGBoost hook.
look_alikes: >
  A booster that has converged under a large gamma also stops splitting, so this is only a notice.
  Stumps, with their one split, do not alert.
params:
  depth:
    default: 1
    description: The least depth, taken as that of a balanced tree with as many nodes.
select: {collection: trees, name: "*/Node"}
let:
  reached: log2(max + 2) - 1  # Nodes are numbered from 0.
when: reached < depth
for: 3
resolve_after: 3
severity: info
message: The new trees have a depth of {reached:.2g}, under {depth}
advice: >-
  If the validation score has stopped improving, use early_stopping_rounds. Otherwise lower gamma,
  min_child_weight or lambda, and check that neither the labels nor the features are constant.
