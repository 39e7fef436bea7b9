# For the provider workspace. Placements select a Location by its own labels,
# and it selects SyncTargets by theirs.
apiVersion: scheduling.kcp.io/v1alpha1
kind: Location
metadata:
  name: east
  labels:
    region: east
spec:
  description: The clusters in the east.
  instanceSelector:
    matchLabels:
      region: east
