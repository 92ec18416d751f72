# A training Job with the watcher as a native sidecar, for Kubernetes 1.29 or later.
#   kubectl create secret generic trainrules --from-literal=slack-webhook=URL
#   kubectl apply -f kubernetes-job.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: trainrules
data:
  config.yaml: |
    job: "${POD_NAME}"
    sources: [/logs]
    outputs:
      - slack: {url: {file: /secrets/slack-webhook}}
    # To stop the job on a critical alert:
    # actions:
    #   - signal: {pid_file: /logs/trainer.pid}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: train
spec:
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      # A signal action has to see the trainer, and be the same user.
      shareProcessNamespace: true
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
      initContainers:
        - name: rules
          image: trainrules:0.1.0
          # This makes it a sidecar. Any exit restarts it, so it has no --until-done.
          restartPolicy: Always
          args: [watch, /config/config.yaml, --state, /state, --listen, "0.0.0.0:9464"]
          env:
            - name: POD_NAME
              valueFrom: {fieldRef: {fieldPath: metadata.name}}
          ports:
            - {name: metrics, containerPort: 9464}
          # The trainer waits for this probe, so it must not wait for the trainer's data.
          startupProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 1
            failureThreshold: 30
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 30
          resources:
            requests: {cpu: 50m, memory: 128Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: logs, mountPath: /logs, readOnly: true}
            - {name: state, mountPath: /state}
            - {name: config, mountPath: /config, readOnly: true}
            - {name: secrets, mountPath: /secrets, readOnly: true}
      containers:
        - name: trainer
          image: my-trainer:latest
          # Kubernetes turns $$$$ into $$, the shell's pid, which exec hands to the trainer.
          command: [sh, -c, "echo $$$$ >/logs/trainer.pid && exec python train.py --logdir /logs"]
          resources:
            limits: {nvidia.com/gpu: 1}
          volumeMounts:
            - {name: logs, mountPath: /logs}
      volumes:
        - {name: logs, emptyDir: {}}
        - {name: state, emptyDir: {}}
        - {name: config, configMap: {name: trainrules}}
        - {name: secrets, secret: {secretName: trainrules}}
