apiVersion: apps/v1
kind: Deployment
metadata:
  name: inference
  labels: {priora/role: service}
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: inference}
  template:
    metadata:
      labels: {app.kubernetes.io/name: inference}
    spec:
      # 10 seconds of preStop while its endpoint is removed, then 25 to drain requests.
      terminationGracePeriodSeconds: 45
      containers:
        - name: priora
          args: [python, -m, priora_inference]
          env:
            - name: PRIORA_DATABASE_URL
              valueFrom: {secretKeyRef: {name: priora, key: DATABASE_URL}}
            - name: PRIORA_INFERENCE_TOKEN
              valueFrom: {secretKeyRef: {name: priora, key: INFERENCE_TOKEN}}
          resources:
            requests: {cpu: "1", memory: 1Gi, ephemeral-storage: 256Mi}
            limits: {memory: 3Gi}
          lifecycle:
            preStop: {sleep: {seconds: 10}}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: inference}
---
apiVersion: v1
kind: Service
metadata:
  name: inference
spec:
  selector: {app.kubernetes.io/name: inference}
  ports: [{name: http, port: 8000, targetPort: http}]
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: inference
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: inference}
  minReplicas: 2
  maxReplicas: 8
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 60}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: inference
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: inference}
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
