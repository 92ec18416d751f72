rule: gpu_fault
tests:
  - name: fires on a GPU that falls off the bus
    steps: 100
    series:
      xid: {value: "if(step == 50 and device == 1, 79, 0)", devices: 2, has_steps: false}
    expect: [{severity: critical, message: "GPU 1 reported Xid 79: it has fallen off the bus"}]
  - name: warns of a kernel's bad address
    steps: 100
    series:
      xid: {value: "if(step == 50, 31, 0)", devices: 1, has_steps: false}
    expect: [{severity: warning, message: bad address}]
  - name: only notes a replaced row
    steps: 100
    series:
      xid: {value: "if(step == 50, 63, 0)", devices: 1, has_steps: false}
    expect: [{severity: info}]
  - name: fires once on a code that dcgm-exporter repeats
    steps: 2000
    series:
      DCGM_FI_DEV_XID_ERRORS: {value: "if(step < 50, 31, 48)", devices: 1, has_steps: false}
    expect: [{severity: critical, message: Xid 48, resolved: true}]
  - name: fires when uncorrected errors rise
    steps: 100
    series:
      ecc.errors.uncorrected.volatile.total: {value: "if(step < 50, 2, 3)", devices: 1, has_steps: false}
    expect: [{severity: critical, message: 3 in all}]
  - name: fires on a lost GPU
    steps: 100
    series:
      gpu.lost: {value: "if(step < 50, 0, 1)", devices: 1, has_steps: false}
    expect: [{severity: critical, resolved: false}]
  - name: notes a pending row, and warns of one that cannot be replaced
    steps: 100
    series:
      remapped_rows.pending: {value: 1, devices: 1, has_steps: false}
      remapped_rows.failure: {value: "if(step < 50, 0, 1)", devices: 1, has_steps: false}
    expect: [{severity: info}, {severity: warning}]
  - name: is quiet on corrected errors, and on what predates the job
    steps: 100
    series:
      ecc.errors.corrected.volatile.total: {value: step, devices: 1, has_steps: false}
      ecc.errors.uncorrected.volatile.total: {value: 2, devices: 1, has_steps: false}
      DCGM_FI_DEV_XID_ERRORS: {value: 79, devices: 1, has_steps: false}
    expect: []
  - name: does not pass on a single scrape
    series:
      DCGM_FI_DEV_XID_ERRORS: {value: [0], devices: 1, has_steps: false}
      DCGM_FI_DEV_ROW_REMAP_FAILURE: {value: [0], devices: 1, has_steps: false}
    expect: no_data
