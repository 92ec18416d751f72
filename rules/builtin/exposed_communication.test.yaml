rule: exposed_communication
tests:
  - name: fires when a third of each step is communication alone
    steps: 3
    series:
      profile/busy: 0.09
      profile/compute: 0.057
      profile/exposed_communication: 0.033
      profile/step_time: 0.1
    expect: [{step: 1, severity: info, message: 33% of a 100.0 ms step is communication}]
  - name: is quiet when computing hides most of it
    steps: 5
    series:
      profile/communication: 0.08
      profile/exposed_communication: 0.015
      profile/step_time: 0.1
    expect: []
  - name: is quiet on a first step in which the ranks meet
    steps: 5
    series:
      profile/exposed_communication: if(step == 0, 0.06, 0.005)
      profile/step_time: 0.1
    expect: []
