# A gate on regressions. Make the baseline from five seeds, commit it, and judge each change:
#   rules baseline runs/seed_* -o baseline.json
#   rules run --config configs/gate.yaml runs/new --baseline baseline.json
version: 1
packs: [default@1, regression@1]  # Pinned, so that an upgrade cannot add a rule and fail the build.
rules:
  # A job that logs no loss ends in exit status 3, and does not pass unseen.
  - use: loss_regression
    required: true

  # A floor that holds whatever the baseline is.
  - name: final_accuracy
    select: {collection: accuracy, mode: eval}
    at: end
    when: value < 0.9
    message: "{name} ended at {value:.3f}, below 0.9"
