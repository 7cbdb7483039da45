# The restricted Pod Security Standard, a read-only root and no API token, for every pod.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: {kind: Deployment|StatefulSet|Job}
    patch: |
      - {op: add, path: /spec/template/spec/automountServiceAccountToken, value: false}
      - {op: add, path: /spec/template/spec/enableServiceLinks, value: false}
      - op: add
        path: /spec/template/spec/containers/0/securityContext
        value:
          runAsNonRoot: true
          readOnlyRootFilesystem: true
          allowPrivilegeEscalation: false
          capabilities: {drop: [ALL]}
          seccompProfile: {type: RuntimeDefault}
