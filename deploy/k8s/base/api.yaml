apiVersion: apps/v1
kind: Deployment
metadata:
  name: api
  labels: {priora/role: service}
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: api}
  template:
    metadata:
      labels: {app.kubernetes.io/name: api}
    spec:
      # 10 seconds of preStop while its endpoint is removed, then 25 to drain requests.
      terminationGracePeriodSeconds: 45
      containers:
        - name: priora
          args: [python, -m, priora_api]
          env:
            - {name: PRIORA_INFERENCE_URL, value: "http://inference:8000"}
            - name: PRIORA_DATABASE_URL
              valueFrom: {secretKeyRef: {name: priora, key: DATABASE_URL}}
            - name: PRIORA_BROKER_URL
              valueFrom: {secretKeyRef: {name: priora, key: BROKER_URL}}
            - name: PRIORA_INFERENCE_TOKEN
              valueFrom: {secretKeyRef: {name: priora, key: INFERENCE_TOKEN}}
            - name: PRIORA_ADMIN_KEY
              valueFrom: {secretKeyRef: {name: priora, key: ADMIN_KEY}}
            - name: PRIORA_MONITOR_KEY
              valueFrom: {secretKeyRef: {name: priora, key: MONITOR_KEY}}
          resources:
            requests: {cpu: "1", memory: 1Gi, ephemeral-storage: 2Gi}
            limits: {memory: 4Gi}
          lifecycle:
            preStop: {sleep: {seconds: 10}}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: api}
---
apiVersion: v1
kind: Service
metadata:
  name: api
spec:
  selector: {app.kubernetes.io/name: api}
  ports: [{name: http, port: 8000, targetPort: http}]
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: api
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: api}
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
  name: api
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: api}
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
