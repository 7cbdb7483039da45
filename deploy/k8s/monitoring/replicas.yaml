# Headless services list every replica, ready or not, so Prometheus needs no Kubernetes API access.
apiVersion: v1
kind: Service
metadata:
  name: api-replicas
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {app.kubernetes.io/name: api}
  ports: [{name: http, port: 8000, targetPort: http}]
---
apiVersion: v1
kind: Service
metadata:
  name: inference-replicas
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {app.kubernetes.io/name: inference}
  ports: [{name: http, port: 8000, targetPort: http}]
---
apiVersion: v1
kind: Service
metadata:
  name: trainer-replicas
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {app.kubernetes.io/name: trainer}
  ports: [{name: http, port: 8000, targetPort: http}]
