# Four workers under Kubeflow's training operator, which sets TF_CONFIG for each.
#   kubectl create secret generic millrace-job --from-literal=secret="$(openssl rand -hex 32)"
#   kubectl apply -f tfjob.yaml
# The image is yours: JDK 25 and the unpacked archive of ./dev package, in /opt/millrace.
apiVersion: kubeflow.org/v1
kind: TFJob
metadata:
  name: millrace
spec:
  runPolicy:
    backoffLimit: 20
  tfReplicaSpecs:
    Worker:
      replicas: 4
      # When one worker dies the others exit too. All restart, and resume from the last checkpoint.
      restartPolicy: OnFailure
      template:
        spec:
          # Time to write a checkpoint after SIGTERM.
          terminationGracePeriodSeconds: 120
          containers:
            - name: tensorflow
              image: example.com/millrace:0.1.0
              command: [/opt/millrace/bin/millrace, train, "gs://my-bucket/train-*", --batch-size, "256", --out, "gs://my-bucket/run"]
              env:
                - name: MILLRACE_JOB_SECRET
                  valueFrom:
                    secretKeyRef: {name: millrace-job, key: secret}
                # Where `millrace index` has put the indexes, so that each worker reads only its share.
                - name: MILLRACE_INDEX_DIR
                  value: gs://my-bucket/indexes
