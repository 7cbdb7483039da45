apiVersion: apps/v1
kind: Deployment
metadata:
  name: trainer
  labels: {priora/role: service}
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: trainer}
  template:
    metadata:
      labels: {app.kubernetes.io/name: trainer}
    spec:
      # Time to release its leases, so that another trainer takes the steps.
      terminationGracePeriodSeconds: 45
      containers:
        - name: priora
          args: [python, -m, priora_trainer]
          env:
            - {name: PRIORA_TRAINER_WORKERS, value: "2"}
            - name: PRIORA_DATABASE_URL
              valueFrom: {secretKeyRef: {name: priora, key: DATABASE_URL}}
            - name: PRIORA_BROKER_URL
              valueFrom: {secretKeyRef: {name: priora, key: BROKER_URL}}
          resources:
            requests: {cpu: "2", memory: 2Gi, ephemeral-storage: 1Gi}
            limits: {memory: 8Gi}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: trainer}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: trainer
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: trainer}
  minReplicas: 1
  maxReplicas: 4
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 60}
  behavior:
    scaleDown: {stabilizationWindowSeconds: 900}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: trainer
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: trainer}
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
