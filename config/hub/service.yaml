apiVersion: v1
kind: Service
metadata:
  name: hub-metrics
spec:
  # Headless, since each replica is scraped by itself.
  clusterIP: None
  ports:
  - name: metrics
    port: 8080
    targetPort: http
---
# kcp calls this once "landfall install --admission-url" names it. Every replica answers.
apiVersion: v1
kind: Service
metadata:
  name: hub-admission
spec:
  ports:
  - name: https
    port: 443
    targetPort: admission
