rule: job_crashed
tests:
  - name: fires on a failure
    series:
      job/exit_status: {value: [134], has_steps: false}
    expect: [{severity: critical, message: status 134}]
  - name: is quiet on a success
    series:
      job/exit_status: {value: [0], has_steps: false}
    expect: []
