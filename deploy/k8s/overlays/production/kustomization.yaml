# For external PostgreSQL, Redis and S3. Replace each `example`.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: priora
resources:
  - ../../base
  - ../../monitoring
  - network.yaml
images:
  - {name: priora, newName: registry.example.org/priora, newTag: 0.1.0}
configMapGenerator:
  - name: priora
    behavior: merge
    literals:
      - PRIORA_PUBLIC_URL=https://priora.example.org
      - PRIORA_BLOB_URL=s3://example-bucket/priora
      - AWS_DEFAULT_REGION=eu-west-1
      - AWS_EC2_METADATA_DISABLED=true
secretGenerator:
  - name: priora
    envs: [secrets.env]
patches:
  - target: {kind: Ingress}
    patch: |
      - {op: replace, path: /spec/rules/0/host, value: priora.example.org}
      - {op: replace, path: /spec/tls/0/hosts/0, value: priora.example.org}
  - path: s3.patch.yaml
    target: {labelSelector: priora/role=service}
