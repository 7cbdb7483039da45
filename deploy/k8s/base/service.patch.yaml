# What the three services share.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: each-service
spec:
  minReadySeconds: 5
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  template:
    spec:
      containers:
        - name: priora
          image: priora
          envFrom: [{configMapRef: {name: priora}}]
          ports: [{name: http, containerPort: 8000}]
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 150
          # The liveness probe ignores the stores, so that an outage restarts no pod.
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 10
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
          volumeMounts: [{name: tmp, mountPath: /tmp}]
      volumes: [{name: tmp, emptyDir: {}}]
