# Three workers on plain Kubernetes, with no operator. Make the secret and the image as for tfjob.yaml.
apiVersion: v1
kind: Service
metadata:
  name: millrace
spec:
  # A headless service gives each pod a name, such as millrace-0.millrace.
  clusterIP: None
  publishNotReadyAddresses: true
  selector:
    job-name: millrace
---
apiVersion: batch/v1
kind: Job
metadata:
  name: millrace
spec:
  completionMode: Indexed
  completions: 3
  parallelism: 3
  # One failure restarts all 3 workers, and each restart counts.
  backoffLimit: 60
  template:
    metadata:
      labels:
        sidecar.istio.io/inject: "false"
      annotations:
        linkerd.io/inject: disabled
    spec:
      subdomain: millrace
      restartPolicy: OnFailure
      terminationGracePeriodSeconds: 120
      containers:
        - name: millrace
          image: example.com/millrace:0.3.0
          args: [train, "s3://my-bucket/train-*", --batch-size, "256", --out, "s3://my-bucket/run"]
          env:
            - name: MILLRACE_WORKER_ADDRESSES
              value: millrace-0.millrace:7000,millrace-1.millrace:7000,millrace-2.millrace:7000
            - name: MILLRACE_WORKER_INDEX
              valueFrom:
                fieldRef: {fieldPath: "metadata.annotations['batch.kubernetes.io/job-completion-index']"}
            - name: MILLRACE_BIND_ADDRESS
              valueFrom:
                fieldRef: {fieldPath: status.podIP}
            - name: MILLRACE_JOB_SECRET
              valueFrom:
                secretKeyRef: {name: millrace-job, key: secret}
