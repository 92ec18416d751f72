# The JSON Schema of configs and packs. `rules generate schema` prints it as JSON, and adds the
# definitions named builtin_*. It helps editors; the readers in this folder decide what is valid.
$schema: http://json-schema.org/draft-07/schema#
title: trainrules config
type: [object, "null"]
additionalProperties: false
properties:
  version: {description: The version of this format., const: 1}
  description:
    description: What this config or pack is for.
    # The readers take any scalar as text.
    <<: &text {type: [string, number, boolean]}
  sources:
    description: The data to judge. Paths are relative to this file.
    anyOf:
      - $ref: "#/definitions/source"
      - {type: [array, "null"], items: {$ref: "#/definitions/source"}}
  packs:
    description: Sets of rules, by name or by the path of a YAML file. The default is [default].
    anyOf:
      - $ref: "#/definitions/pack"
      - {type: array, items: {$ref: "#/definitions/pack"}}
  fail_on:
    description: The least severity that gives exit status 1.
    enum: [info, warning, critical, never]
  collections:
    description: For each collection, patterns of the names that belong in it.
    type: [object, "null"]
    propertyNames: {$ref: "#/definitions/collection"}
    additionalProperties: &texts {type: [string, number, boolean, array], items: *text}
  rules:
    description: Built-in rules to tune, and rules of your own.
    anyOf:
      - $ref: "#/definitions/rule"
      - {type: [array, "null"], items: {$ref: "#/definitions/rule"}}
  baseline:
    <<: *texts
    description: Known-good runs to compare with, or the file that `rules baseline` made of them.
  waivers:
    description: Alerts that fail nothing and are sent nowhere, for a while.
    anyOf:
      - $ref: "#/definitions/waiver"
      - {type: [array, "null"], items: {$ref: "#/definitions/waiver"}}
  job:
    description: Names the job in what is sent.
    # Text in which ${NAME} stands for a variable, or the content of a file.
    <<: &setting
      type: [string, number, boolean, object]
      properties:
        file: {<<: *text, description: A file that holds the value.}
      required: [file]
      additionalProperties: false
  outputs:
    description: Where alerts go.
    anyOf:
      - $ref: "#/definitions/output"
      - {type: [array, "null"], items: {$ref: "#/definitions/output"}}
  actions:
    description: What a watcher does about alerts.
    anyOf:
      - $ref: "#/definitions/action"
      - {type: [array, "null"], items: {$ref: "#/definitions/action"}}

definitions:
  boolean:
    anyOf: [{type: boolean}, {type: string, pattern: "^(yes|no|on|off)$"}]
  pack:
    anyOf: [{$ref: "#/definitions/builtin_pack"}, {type: string, pattern: '\.[yY][aA]?[mM][lL]$'}]
  collection:
    anyOf: [{$ref: "#/definitions/builtin_collection"}, *text]
  rule_name:
    anyOf: [{$ref: "#/definitions/builtin_rule"}, *text]
  rule_names:
    anyOf:
      - $ref: "#/definitions/rule_name"
      - {type: array, items: {$ref: "#/definitions/rule_name"}}
  parameter_use: {type: string, pattern: '^\$[A-Za-z]'}

  source:
    anyOf:
      - {type: [string, number], description: A file or folder.}
      - type: object
        required: [prometheus]
        additionalProperties: false
        properties:
          prometheus:
            description: Range queries, such as for a cluster's DCGM metrics.
            type: object
            required: [url, query]
            additionalProperties: false
            properties:
              url: {<<: *setting, description: "Such as http://prometheus:9090."}
              query:
                description: "PromQL: one, a list, or a mapping from each series' name to its query."
                type: [string, array, object]
                items: *text
                additionalProperties: *text
              start: {<<: *text, description: "A time, or -2h. The default is that of the first step."}
              end: {<<: *text, description: "A time, or -2h. The default is that of the last step."}
              every: {<<: *text, description: The time between points. The default is 15s.}
              headers: {type: object, additionalProperties: *setting, description: Sent with each request.}
              ca_file: {<<: *setting, description: Certificates to trust in place of the system's.}
              run: {<<: *text, description: The run that the series join.}
              worker: {<<: *text, description: The worker of series whose labels name none.}
      - type: object
        required: [path]
        additionalProperties: false
        properties:
          path: {<<: *text, description: A file or folder. Formats are told by content.}
          run: {<<: *text, description: Makes all that is below one run of this name.}
          worker: {<<: *text, description: The worker of samples that do not record one.}
          step: {<<: *text, description: The column or key that holds the step.}
          pattern: {<<: *text, description: A regular expression whose named groups read lines.}
          include: {<<: *texts, description: "Globs of paths to read, as if they were named."}
          exclude: {<<: *texts, description: Globs of paths to skip.}
      - type: object
        required: [nvml]
        additionalProperties: false
        properties:
          nvml:
            description: Live readings of the job's GPUs, from NVIDIA's driver.
            type: [object, "null"]
            additionalProperties: false
            properties:
              <<: &of_machine
                <<: &live
                  every: {<<: *text, description: "How often to read it, from 50ms to 1h."}
                  log: {<<: *text, description: "A file for the readings, which run judges too."}
                  worker: {<<: *text, description: The default is the host's name.}
                pid_file: {<<: *text, description: Holds the pid of the job's first process.}
                proc: {<<: *text, description: Where /proc is mounted.}
              devices: {<<: *texts, description: Indexes or UUIDs. The default is the job's own.}
      - type: object
        required: [host]
        additionalProperties: false
        properties:
          host:
            description: Live readings of the job's CPUs, disks and memory.
            type: [object, "null"]
            additionalProperties: false
            properties:
              <<: *of_machine
              cgroup: {<<: *text, description: Where /sys/fs/cgroup is mounted.}
      - type: object
        required: [scrape]
        additionalProperties: false
        properties:
          scrape:
            description: Live readings from dcgm-exporter, or any Prometheus text endpoint.
            type: [string, object]
            required: [url]
            additionalProperties: false
            properties:
              <<: *live
              url: {type: string, description: "Such as http://localhost:9400/metrics."}
              names: {<<: *texts, description: Globs of the metrics to keep.}
              labels: {type: object, additionalProperties: *text, description: A glob for each label.}
              headers: {type: object, additionalProperties: *text, description: Sent with each request.}

  selector:
    type: object
    additionalProperties: false
    properties: &selector_keys
      collection:
        description: What the series means.
        anyOf:
          - $ref: "#/definitions/collection"
          - {type: array, items: {$ref: "#/definitions/collection"}}
      name: {<<: *texts, description: "Patterns, in which * matches anything and ? one character."}
      regex: {<<: *texts, description: "Perl regular expressions, searched in the name."}
      worker: {<<: *texts, description: Patterns of workers.}
      device: {<<: *texts, description: Patterns of devices.}
      label: {<<: *texts, description: Patterns of labels.}
      mode:
        description: train also takes series that tell no mode.
        anyOf:
          - &mode {anyOf: [{enum: [train, eval, predict, global]}, {$ref: "#/definitions/parameter_use"}]}
          - {type: array, items: *mode}
      kind:
        description: What each point is.
        anyOf:
          - &kind {anyOf: [{enum: [scalar, histogram, tensor]}, {$ref: "#/definitions/parameter_use"}]}
          - {type: array, items: *kind}
      except:
        description: Series to leave out.
        <<: &selectors {allOf: [{$ref: "#/definitions/selectors"}]}
      any_of: {<<: *selectors, description: A series must fit one of these.}
  selectors:
    anyOf:
      - $ref: "#/definitions/selector"
      - {type: [array, "null"], items: {$ref: "#/definitions/selector"}}

  join:
    type: object
    additionalProperties: false
    properties:
      <<: *selector_keys
      same:
        description: What the other series must share with the selected one.
        anyOf:
          - &shared {enum: [name, worker, device, label, layer, mode, step]}
          - {type: [array, "null"], items: *shared}
      otherwise: {<<: *selectors, description: "What to read if no series fits, in this order."}

  rule:
    anyOf: [{$ref: "#/definitions/tuned_rule"}, {$ref: "#/definitions/new_rule"}]

  tuned_rule:
    type: object
    required: [use]
    additionalProperties: false
    allOf: [{$ref: "#/definitions/builtin_params"}]
    properties:
      use:
        description: A built-in rule, or a rule of one of your packs.
        allOf: [{$ref: "#/definitions/rule_name"}]
      <<:
        - &rule_keys
          name:
            description: It replaces a built-in of the same name.
            type: [string, number]
            pattern: "^[A-Za-z0-9_./-]{1,100}$"
          params:
            description: Constants that the rule's expressions use.
            type: [object, "null"]
            additionalProperties:
              type: [string, number, boolean, array, object]
              items: *text
              required: [default]
              additionalProperties: false
              properties:
                default: {<<: *texts, description: The value.}
                description: {<<: *text, description: What it means.}
          description: {<<: *text, description: What the rule finds.}
          needs: {<<: *text, description: What to log. It is shown when the rule has no data.}
          look_alikes: {<<: *text, description: Healthy things that resemble the fault.}
          caused_by:
            description: Rules whose alerts can explain this one's, the likeliest first.
            allOf: [{$ref: "#/definitions/rule_names"}]
          required:
            description: Without data for this rule, the exit status is 3.
            <<: &boolean {allOf: [{$ref: "#/definitions/boolean"}]}
          enabled: {<<: *boolean, description: false switches the rule off.}
        - &policy_keys
          select:
            description: The series to judge, each on its own.
            <<: &selector {allOf: [{$ref: "#/definitions/selector"}]}
          unless_run_has: {<<: *selectors, description: The rule is off in a run with such a series.}
          thin: {<<: *boolean, description: "Judges a share of the points of a long, steady scalar."}
          for: {<<: *texts, description: "How long the condition must hold: 3, 200 steps or 30s."}
          after: {<<: *texts, description: How long each series is left alone at its start.}
          resolve_after: {<<: *texts, description: How long the condition must be false to end an alert.}
          severity:
            description: The default is warning.
            <<: &severity {enum: [info, warning, critical]}
          message: {<<: *text, description: "What happened, with {placeholders}."}
          advice: {<<: *text, description: "What to try, with {placeholders}."}

  case:
    type: object
    additionalProperties: false
    properties: &case_keys
      <<: *policy_keys
      when: {<<: *text, description: The condition.}
      until: {<<: *text, description: What must also be true for the alert to end.}
      onset: {<<: *text, description: A looser condition that dates the start of the trouble.}
      show: {<<: *text, description: The expression whose last values the alert shows.}
      at: {description: "end judges each series once, at its last point.", const: end}
      worst: {<<: *text, description: "With at: the offender with the most of this comes first."}
      let: {description: Names for expressions., type: [object, "null"], additionalProperties: *text}
      with:
        description: Other series to read, by the names that expressions use.
        type: [object, "null"]
        additionalProperties: {$ref: "#/definitions/join"}
      prefer: {<<: *selector, description: "Once a selected series fits this, only such are judged."}
      blame: {<<: *selector, description: Shares of a whole. The message names the three largest.}

  new_rule:
    type: object
    required: [name]
    anyOf: [{required: [select, when]}, {required: [cases]}]
    additionalProperties: false
    properties:
      <<: [*rule_keys, *case_keys]
      cases:
        description: Several ways to fire. Each inherits the rule's own keys.
        anyOf: [{$ref: "#/definitions/case"}, {type: array, items: {$ref: "#/definitions/case"}}]

  waiver:
    type: object
    required: [rule, reason, expires]
    additionalProperties: false
    properties:
      rule: {description: The rule whose alerts are accepted., allOf: [{$ref: "#/definitions/rule_name"}]}
      series: {<<: *texts, description: "Patterns of names or labels, which each offender must fit."}
      runs: {<<: *texts, description: Patterns of the runs.}
      reason: {<<: *text, description: Why these alerts are accepted.}
      expires:
        description: The last day on which it holds, in UTC.
        type: string
        pattern: "^[0-9]{4}-[0-9]{2}-[0-9]{2}$"

  # `KIND: VALUE` is short for the kind's first key.
  output:
    type: object
    minProperties: 1
    maxProperties: 1
    additionalProperties: false
    properties:
      file:
        description: Appends a line of JSON for each change.
        <<: &short {type: [string, number, object], additionalProperties: false}
        required: [path]
        properties:
          path: {<<: *setting, description: The file.}
          <<: &output_keys
            name: &item_name {<<: *text, description: "For logs, metrics and the state folder."}
            severity: {<<: *severity, description: The least that is sent.}
            send_resolved: {<<: *boolean, description: Also tell when an alert ends.}
      slack:
        <<: *short
        description: Sends text through an incoming webhook.
        required: [url]
        properties: &service_keys
          <<: *output_keys
          url: {<<: *setting, description: "The address. ${NAME} stands for a variable."}
          timeout:
            description: Of one request, such as 10s.
            <<: &duration {type: [string, number]}
          per_minute: {description: The most requests. 0 is no limit., type: integer, minimum: 0}
          ca_file: {<<: *setting, description: Certificates to trust in place of the system's.}
      webhook:
        <<: *short
        description: Posts the alert's JSON.
        required: [url]
        properties:
          <<: *service_keys
          headers: &headers {description: Of each request., type: object, additionalProperties: *setting}
      alertmanager:
        <<: *short
        description: Sends alerts to Prometheus Alertmanager.
        required: [url]
        properties:
          <<: *service_keys
          headers: *headers
          resend: {<<: *duration, description: How often a firing alert is sent again.}
      pagerduty:
        <<: *short
        description: Triggers and resolves incidents.
        required: [routing_key]
        properties:
          <<: *service_keys
          routing_key: {<<: *setting, description: The key of an Events v2 integration.}
      email:
        description: Sends plain text through an SMTP server.
        type: object
        additionalProperties: false
        required: [url, from, to]
        properties:
          <<: *service_keys
          from: {<<: *setting, description: The sender.}
          to: {description: The recipients., anyOf: [*setting, {type: array, items: *setting}]}
          username: {<<: *setting, description: For the login.}
          password: {<<: *setting, description: For the login.}
          tls: {description: "required with a login, else optional.", enum: [required, optional, "off"]}

  signal:
    anyOf:
      - enum: [USR1, USR2, TERM, INT, HUP, QUIT, ABRT, ALRM, KILL]
      - type: [string, integer]

  action:
    type: object
    minProperties: 1
    maxProperties: 1
    additionalProperties: false
    properties:
      stop_file:
        <<: *short
        description: Writes the alert to a file that the training loop looks for.
        required: [path]
        properties:
          path: {<<: *setting, description: The file.}
          <<: &action_keys
            name: *item_name
            severity: {<<: *severity, description: The least that sets it off.}
            rules:
              description: Names or patterns of the rules that set it off.
              allOf: [{$ref: "#/definitions/rule_names"}]
      signal:
        description: Stops a process, after asking it for a checkpoint.
        type: object
        additionalProperties: false
        oneOf: [{required: [pid]}, {required: [pid_file]}]
        properties:
          <<: *action_keys
          pid: {<<: *setting, description: The process.}
          pid_file: {<<: *setting, description: A file that holds its id.}
          checkpoint_signal:
            description: Is sent first.
            <<: &signal {allOf: [{$ref: "#/definitions/signal"}]}
          grace: {<<: *duration, description: The time between that and the stop signal.}
          stop_signal: {<<: *signal, description: The default is TERM.}
          kill_after: {<<: *duration, description: "The time until SIGKILL, or never."}
      control:
        <<: *short
        description: Sends a request to the Python hook.
        required: [path]
        properties:
          <<: *action_keys
          path: {<<: *setting, description: The hook's folder.}
          ask: {description: What the hook should do., enum: [tensors, profile, stop]}
          steps: {description: For how many steps., type: integer, minimum: 1, maximum: 1000}
      command:
        description: Runs a program with no shell, and the alert's JSON on its input.
        type: [array, object]
        items: *setting
        required: [args]
        additionalProperties: false
        properties:
          <<: *action_keys
          args: {description: The program and its arguments., type: array, items: *setting, minItems: 1}
          timeout: {<<: *duration, description: When it is killed.}
