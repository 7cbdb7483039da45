apiVersion: batch/v1
kind: Job
metadata:
  name: migrate
spec:
  backoffLimit: 8
  # A Job is immutable, so it must be gone before the next release.
  ttlSecondsAfterFinished: 300
  template:
    metadata:
      labels: {app.kubernetes.io/name: migrate}
    spec:
      restartPolicy: Never
      containers:
        - name: priora
          image: priora
          args: [priora, migrate]
          env:
            - name: PRIORA_DATABASE_URL
              valueFrom: {secretKeyRef: {name: priora, key: DATABASE_URL}}
          resources:
            requests: {cpu: 100m, memory: 256Mi}
            limits: {memory: 512Mi}
          volumeMounts: [{name: tmp, mountPath: /tmp}]
      volumes: [{name: tmp, emptyDir: {}}]
