rule: straggler
tests:
  - name: fires on the one rank of four that the others wait for
    rule: [straggler, exposed_communication]
    steps: 5
    series:
      profile/compute: {value: "if(worker == 2, 0.09, 0.06)", workers: 4}
      profile/communication: {value: "if(worker == 2, 0.005, 0.035)", workers: 4}
      profile/exposed_communication: {value: "if(worker == 2, 0.005, 0.035)", workers: 4}
      profile/step_time: {value: 0.1, workers: 4}
    expect:
      - {rule: exposed_communication, caused_by: straggler}
      - {rule: straggler, worker: rank_2, message: "90.0 ms of a 100.0 ms step, and its peers for 60.0"}
  - name: fires on one of two
    steps: 3
    series:
      profile/compute: {value: "if(worker == 1, 0.09, 0.06)", workers: 2}
      profile/communication: {value: 0.01, workers: 2}
      profile/step_time: {value: 0.1, workers: 2}
    expect: [{worker: rank_1}]
  - name: is quiet when the long batch moves from rank to rank
    steps: 12
    series:
      profile/compute: {value: "if(worker == step % 4, 0.09, 0.06)", workers: 4}
      profile/communication: {value: 0.01, workers: 4}
      profile/step_time: {value: 0.1, workers: 4}
    expect: []
  - name: does not compare jobs that never communicate
    steps: 5
    series:
      profile/compute: {value: "if(worker == 1, 0.09, 0.03)", workers: 2}
      profile/communication: {value: 0, workers: 2}
      profile/step_time: {value: 0.1, workers: 2}
    expect: no_data
