apiVersion: v1
kind: Namespace
metadata:
  name: landfall-system
  labels:
    pod-security.kubernetes.io/enforce: restricted
