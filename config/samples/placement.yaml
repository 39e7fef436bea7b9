# For a tenant's workspace: run the namespaces labelled stage=production on one
# target of a Location labelled region=east.
apiVersion: scheduling.kcp.io/v1alpha1
kind: Placement
metadata:
  name: production
spec:
  locationSelectors:
  - matchLabels:
      region: east
  namespaceSelector:
    matchLabels:
      stage: production
