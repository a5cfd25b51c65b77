# Four workers under Kubeflow's training operator, which sets TF_CONFIG for each.
#   kubectl create secret generic millrace-job --from-literal=secret="$(openssl rand -hex 32)"
#   kubectl apply -f tfjob.yaml
# Build the image from the Dockerfile. Leave enableDynamicWorker off, since the set of workers is fixed.
apiVersion: kubeflow.org/v1
kind: TFJob
metadata:
  name: millrace
spec:
  runPolicy:
    # One failure restarts all 4 workers, and each restart counts. So this allows about 20 failures.
    backoffLimit: 80
  tfReplicaSpecs:
    Worker:
      replicas: 4
      # When one worker dies the others exit too. All restart, and resume from the last checkpoint.
      restartPolicy: OnFailure
      template:
        metadata:
          # A mesh's sidecar would keep the pod from ending, and would answer for workers that are not there.
          labels:
            sidecar.istio.io/inject: "false"
          annotations:
            sidecar.istio.io/inject: "false"
            linkerd.io/inject: disabled
        spec:
          # Time to write a checkpoint after SIGTERM.
          terminationGracePeriodSeconds: 120
          containers:
            - name: tensorflow
              image: example.com/millrace:0.3.0
              args: [train, "gs://my-bucket/train-*", --batch-size, "256", --out, "gs://my-bucket/run"]
              env:
                - name: MILLRACE_JOB_SECRET
                  valueFrom:
                    secretKeyRef: {name: millrace-job, key: secret}
                # The pod's address is known before its name resolves.
                - name: MILLRACE_BIND_ADDRESS
                  valueFrom:
                    fieldRef: {fieldPath: status.podIP}
                # Where `millrace index` has put the indexes, so that each worker reads only its share.
                - name: MILLRACE_INDEX_DIR
                  value: gs://my-bucket/indexes
