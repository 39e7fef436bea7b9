# Stored by a client-side apply, in the form that kubectl create prints.
apiVersion: apps/v1
kind: Deployment
metadata: {name: worker, creationTimestamp: null}
spec:
  selector: {matchLabels: {app: worker}}
  strategy: {}
  template:
    metadata: {labels: {app: worker}, creationTimestamp: null}
    spec:
      containers: [{name: worker, image: "app:1", resources: {}}]
---
# A later edit is refused, so its copy runs an older revision.
apiVersion: apps/v1
kind: Deployment
metadata: {name: outdated}
spec:
  selector: {matchLabels: {app: outdated}}
  template:
    metadata: {labels: {app: outdated}}
    spec:
      containers: [{name: app, image: "app:1"}]
