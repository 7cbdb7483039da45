apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: api
  annotations:
    nginx.ingress.kubernetes.io/force-ssl-redirect: "true"
    # PRIORA_MAX_UPLOAD_BYTES, plus multipart overhead.
    nginx.ingress.kubernetes.io/proxy-body-size: 1025m
    # Patients' tables stream through, and are not written to the controller's disk.
    nginx.ingress.kubernetes.io/proxy-request-buffering: "off"
    # An upload is parsed in full before the reply.
    nginx.ingress.kubernetes.io/proxy-read-timeout: "600"
    nginx.ingress.kubernetes.io/proxy-send-timeout: "600"
spec:
  ingressClassName: nginx
  tls: [{hosts: [set-by-the-overlay], secretName: priora-tls}]
  rules:
    - host: set-by-the-overlay
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: {name: api, port: {name: http}}
